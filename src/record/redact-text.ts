// Literals in text that is not known to be SQL: messages, facts, table cells and tools' output.
import { sqlWithoutLiterals } from './redact-sql';
import type { Terms } from './redact-terms';
import type { Place } from './redact-walk';

const SQL_LABEL =
  /\b(?:cond(?:ition)?|filter|keys?|^output|(?:^|function )call|query(?: text)?|sql|statement|param(?:eter)?s|order by|window|sampling|seed)$/;
const FIGURE_LABEL = /\b(?:removed|per)\b/;

const VERBS = String.raw`select\s+\S|insert\s+into\s|update\s+\S+\s+(?:\w+\s+)?set\s|delete\s+from\s|merge\s+into\s|with\s+\w+\s+as\s*\(|(?:create|alter)\s+(?:unique\s+)?(?:index|table|role|user)\b`;
/** "Select the query" and "a SELECT of the rows" are English. */
const STATEMENT_START = new RegExp(
  String.raw`(?<![\w-]|\b(?:a|the|or|to|and) )(?!select (?:the|a|its|one) )(?:${VERBS})`,
  'i',
);
/** In a tool's output, a line that starts with a time or a figure is no longer part of a statement. */
const NEXT_ENTRY = /(?<=\n)(?=\[ *\d+\.\d+\] |\d{4}-\d\d-\d\d[ T]\d| *\d+ +[^\s,)]+ )/;
const CODE_SPAN = /(`[^`]*`)/;
/** As EXPLAIN writes a condition, or a cast. */
const CONDITION = /^\(.*\s(?:[<>=~@&|!]+|IS)\s|'::/s;
const QUOTED = /(?<![\p{L}\p{N}])E?'(?!(?<=[`)›]')s\b)(?:[^']+|''){0,999}(?:'|$)/gu;
/** As in a remedy's `cpu: '1'`, which most statements would match by chance. */
const ONE_DIGIT = /^'\d'$/;
const COMPARED_NUMBER = /(?<=[<>=] ?\(*-?)\d+(?:\.\d+)?(?![\w.]*\w)/g;
/** How PostgreSQL's errors repeat a value or a row. */
const VALUE_IN_ERROR = /(?<=: )".*"|(?<=\b(?:value|near|token) )"[^"]*"|(?<=\)=|row contains )\(.*\)/gi;

export function isSql({ label }: Place): boolean {
  return SQL_LABEL.test(label) && !FIGURE_LABEL.test(label);
}

export function collectToolQuotes(text: string, terms: Terms): void {
  for (const [quoted] of text.matchAll(/'[\w .-]{1,30}'/g)) terms.toolQuotes.add(quoted);
}

/** A statement has no end mark, so it is taken to last to the end of its code span or text. */
function withoutStatements(text: string): string {
  const start = text.search(STATEMENT_START);
  return start < 0 ? text : text.slice(0, start) + sqlWithoutLiterals(text.slice(start));
}

export function textWithoutLiterals(text: string, { voice }: Place, terms: Terms): string {
  const withoutKnownNumbers = (part: string): string =>
    part.replace(COMPARED_NUMBER, (number) => (terms.isLiteral(number) ? '…' : number));
  if (voice === 'tool') return text.split(NEXT_ENTRY).map(withoutStatements).join('');

  const parts = text.split(CODE_SPAN).map((part, index) => {
    if (index % 2 === 0)
      return CONDITION.test(part) && part === text ? sqlWithoutLiterals(part) : withoutStatements(part);
    const code = part.slice(1, -1);
    return `\`${CONDITION.test(code) ? sqlWithoutLiterals(code) : withoutKnownNumbers(withoutStatements(code))}\``;
  });
  const isHarmless = (quoted: string): boolean =>
    (voice === 'manual' && ONE_DIGIT.test(quoted)) ||
    (!terms.isLiteral(quoted.slice(1, -1)) && (voice === 'manual' || terms.toolQuotes.has(quoted)));
  const rest = parts.join('').replace(QUOTED, (quoted) => (isHarmless(quoted) ? quoted : "'…'"));
  return voice === 'manual' ? rest : withoutKnownNumbers(rest).replace(VALUE_IN_ERROR, '"…"');
}

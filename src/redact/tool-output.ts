// Commands, and what they printed. Their figures are the evidence, so here patterns find what must go.
import { sqlWithoutLiterals } from './sql';
import { GAP, type Terms } from './terms';

const VERBS = String.raw`select\s+\S|insert\s+into\s|update\s+\S+\s+(?:\w+\s+)?set\s|delete\s+from\s|merge\s+into\s|call\s+[\w.]+\(|with\s+\w+\s+as\s*\(|(?:create|alter)\s+(?:unique\s+)?(?:index|table|role|user)\b`;
/** "Select the query" and "a SELECT of the rows" are English. */
const STATEMENT_START = new RegExp(
  String.raw`(?<![\w-]|\b(?:a|the|or|to|and) )(?!select (?:the|a|its|one) )(?:${VERBS})`,
  'i',
);
/** A line that starts with a time or a figure is no longer part of a statement. */
const NEXT_ENTRY = /(?<=\n)(?=\[ *\d+\.\d+\] |\d{4}-\d\d-\d\d[ T]\d| *\d+ +[^\s,)]+ )/;
/** In every language, a server's log puts two spaces after `ERROR:` and the like. */
const SERVER_LOG = /(?<=(?:^|\s)[\p{Lu}\p{Lo}\p{Lm}]{2,20} ?: {2}(?! |\d+\s))[^]*[^\n]/u;

/** A statement has no end mark, so it is taken to last to the end of the text. */
export function withoutStatements(text: string, terms: Terms): string {
  const start = text.search(STATEMENT_START);
  return start < 0 ? text : text.slice(0, start) + sqlWithoutLiterals(text.slice(start), terms);
}

export function toolTextWithoutValues(text: string, terms: Terms): string {
  const withoutLog = (entry: string): string =>
    entry.includes(':  ') ? entry.replace(SERVER_LOG, GAP) : entry;
  return text
    .split(NEXT_ENTRY)
    .map((entry) => withoutStatements(withoutLog(entry), terms))
    .join('');
}

export function collectToolQuotes(text: string, terms: Terms): void {
  for (const [quoted] of text.matchAll(/'[\w .-]{1,30}'/g)) terms.toolQuotes.add(quoted);
  if (!text.includes('\n')) terms.toolQuotes.add(`"${text}"`);
}

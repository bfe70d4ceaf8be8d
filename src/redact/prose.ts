// pgplumb's own sentences, which may quote a condition, a value or a server.
import { codeSpan, phrasesOf } from '../record/prose';
import { codeWithoutValues, setsServer } from './code';
import { sqlWithoutLiterals } from './sql';
import { GAP, type Terms } from './terms';
import { withoutStatements } from './tool-output';

/** As EXPLAIN writes a condition, or a cast. */
const CONDITION = /^\(.*\s(?:[<>=~@&|!]+|IS)\s|'::/s;
const QUOTED = /(?<![\p{L}\p{N}])E?'(?!(?<=[)›]'|^')s\b)(?:[^']+|''){0,999}(?:'|$)/gu;
const DOUBLE_QUOTED = /"[^"]*(?:"|$)/g;
/** With a unit it is a measurement. */
const COMPARED_NUMBER = /(?<=[<>=] ?\(*-?)\d+(?:\.\d+)?(?![\w.]*\w|%| (?:[mµn]?s|[kMGT]B)\b)/g;
const SERVER_SAID = 'PostgreSQL said: ';
/** A server that refused the connection is named nowhere else in the record. */
const OWN_WORDS_END = /:\s|PostgreSQL (?:could not be reached )?at /;
const SQLSTATE = /\(SQLSTATE [\dA-Z]{5}\)/g;

function plainWithoutValues(text: string, terms: Terms): string {
  const isHarmless = (quoted: string): boolean =>
    terms.isIdentifier(quoted.slice(1, -1)) ||
    (terms.toolQuotes.has(quoted) && !terms.isValue(quoted.slice(1, -1)));
  return withoutStatements(text, terms)
    .replace(QUOTED, (quoted) => (isHarmless(quoted) ? quoted : `'${GAP}'`))
    .replace(DOUBLE_QUOTED, (quoted) => (isHarmless(quoted) ? quoted : `"${GAP}"`))
    .replace(COMPARED_NUMBER, (number, at: number, whole: string) =>
      setsServer(`${/\w* ?= ?$/.exec(whole.slice(Math.max(0, at - 60), at))?.[0]}${number}`) ? number : GAP,
    );
}

/** For a server's text that the record has nowhere else, and so is no known copy. */
function withoutServerText(prose: string): string {
  const said = prose.indexOf(SERVER_SAID);
  if (said >= 0) return prose.slice(0, said) + ownWordsOf(prose.slice(said));
  const last = [...prose.matchAll(SQLSTATE)].at(-1);
  const end = last ? last.index + last[0].length : 0;
  const colon = prose.slice(0, end).indexOf(': ');
  if (colon < 0) return prose;
  // The code may stand inside a quoted condition, whose other half could then not be read.
  const rest = prose.slice(colon, end).includes('`') ? '' : prose.slice(end);
  return `${prose.slice(0, colon)}: ${GAP}${sqlStateIn(prose)}${rest}`;
}

export function proseWithoutValues(prose: string, terms: Terms): string {
  const text = withoutServerText(prose);
  if (!text.includes('`') && CONDITION.test(text)) return sqlWithoutLiterals(text, terms);
  let result = '';
  for (const phrase of phrasesOf(text)) {
    const { text: written, code } = phrase;
    result += code ? codeSpan(codeWithoutValues(written, terms)) : plainWithoutValues(written, terms);
    // A backtick inside a string may have ended the span, and then the rest is that string.
    const isOpen = code && written.split("'").length % 2 === 0 && !written.endsWith(GAP);
    if (isOpen && !terms.isIdentifier(written)) break;
  }
  return result;
}

export function sqlStateIn(message: string): string {
  const found = message.match(SQLSTATE)?.at(-1);
  return found ? ` ${found}` : '';
}

/**
 * An error's message gives pgplumb's words, a colon, and then somebody else's, in any language. Unless it was
 * marked where it was made, nothing says where those end, so all of the rest goes.
 */
export function ownWordsOf(message: string): string {
  const end = OWN_WORDS_END.exec(message);
  return end ? `${message.slice(0, end.index)}${end[0].trimEnd()} ${GAP}${sqlStateIn(message)}` : message;
}

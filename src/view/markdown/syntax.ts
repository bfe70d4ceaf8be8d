// Markdown in which a record's text stays text.
import { codeSpan, fenceFor, paragraphsOf, phrasesOf } from '../../record/prose';
import { oneLine } from '../../printable';

/** Markdown's blocks, which blank lines will part. */
export type Parts = (string | false | undefined)[];

/** An underscore inside a word marks nothing, and `work\_mem` would read badly unrendered. */
const INLINE_MARKUP = /[\\`*[\]<>#|~&$]|(?<![a-z\d])_|_(?![a-z\d])/gi;
/** What trackers turn into links by themselves. */
const BARE_LINK = /(?<=[a-z]):(?=\/\/)|(?<=www)\.|@/gi;

function escaped(text: string): string {
  return text.replace(INLINE_MARKUP, '\\$&').replace(BARE_LINK, '\\$&');
}

/** One line, safe at the start of a block too. */
export function inline(text: string): string {
  return phrasesOf(oneLine(text))
    .map((phrase) => (phrase.code ? codeSpan(phrase.text) : escaped(phrase.text)))
    .join('')
    .replace(/^[-+=]/, '\\$&')
    .replace(/^(\d+)([.)])(?=\s|$)/, '$1\\$2');
}

export function prose(text: string | undefined): string[] {
  return paragraphsOf(text ?? '').map(inline);
}

export function fenced(text: string, language = 'text'): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

export function list(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

export function table(columns: { label: string; right: boolean }[], rows: string[][]): string {
  // A table splits its cells before it looks for code, so here backticks are text too.
  const line = (cells: string[]): string => `| ${cells.map((cell) => escaped(oneLine(cell))).join(' | ')} |`;
  const rule = `| ${columns.map(({ right }) => (right ? '--:' : '---')).join(' | ')} |`;
  return [line(columns.map(({ label }) => label)), rule, ...rows.map(line)].join('\n');
}

// A result grid that psql, a GUI or a driver exported as JSON or HTML:
//
//   [{"QUERY PLAN": "Seq Scan on users …"}, …]
//   <td align="left">&nbsp;&nbsp;-&gt;  Seq Scan on users …</td>
import { type Line, mapLines } from './lines';

const CELL = /["']QUERY PLAN["']: ?(["'])/g;
/** A plan that a program printed as one string, with its line breaks escaped. */
const ESCAPED = /\d\)\\[rn]|\\"Node Type\\"/;

function unescaped(text: string): string {
  return text.replace(/\\(u[\da-fA-F]{4}|.)/g, (_, code: string) => {
    if (code.length > 1) return String.fromCharCode(parseInt(code.slice(1), 16));
    return { n: '\n', t: '\t', r: '' }[code] ?? code;
  });
}

/** The string that starts at `start`, up to its closing quote, without its escapes. */
export function stringAt(text: string, start: number, quote: string): string {
  let end = start;
  while (end < text.length && text[end] !== quote) end += text[end] === '\\' ? 2 : 1;
  return unescaped(text.slice(start, end));
}

const ENTITIES: Record<string, string> = { nbsp: ' ', lt: '<', gt: '>', quot: '"', amp: '&', '#39': "'" };

function withoutMarkup(text: string): string {
  return text
    .replace(/^.{0,99}<td[^<>]{0,99}>|<[^<>]{1,99}>/g, '')
    .replace(/&(nbsp|lt|gt|quot|amp|#39);/g, (_, name: string) => ENTITIES[name] ?? '');
}

function cellsIn(text: string): string[] {
  const named = [...text.matchAll(CELL)];
  const cells = named.length === 0 && ESCAPED.test(text) ? text.matchAll(/^ {0,9}(["'])/g) : named;
  return [...cells].map((cell) => stringAt(text, cell.index + cell[0].length, cell[1] ?? '"'));
}

/** The cells' own lines, or the lines as they are when they are no such export. */
export function withoutGrid(lines: Line[]): Line[] {
  if (lines.some(({ text }) => /^\s{0,99}<td[ >]/.test(text))) {
    return mapLines(
      lines.filter(({ text }) => !/^\s{0,99}<(?!td)/.test(text)),
      withoutMarkup,
    );
  }
  const candidates = lines.filter(({ text }) => text.includes('QUERY PLAN') || text.includes('\\'));
  const cells = candidates.flatMap(({ number, text }) =>
    cellsIn(text).flatMap((cell) => cell.split('\n').map((line) => ({ number, text: line }))),
  );
  return cells.length > 0 ? cells : lines;
}

// A result grid that a GUI or a driver exported as JSON: [{"QUERY PLAN": "Seq Scan on users …"}, …]
import type { Line } from './frames';

const CELL = /["']QUERY PLAN["']: ?(["'])/g;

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

/** The cells' own lines, or the lines as they are when they are no such export. */
export function withoutGrid(lines: Line[]): Line[] {
  const cells = lines.flatMap(({ number, text }) =>
    [...text.matchAll(CELL)].flatMap((cell) =>
      stringAt(text, cell.index + cell[0].length, cell[1] ?? '"')
        .split('\n')
        .map((line) => ({ number, text: line })),
    ),
  );
  return cells.length > 0 ? cells : lines;
}

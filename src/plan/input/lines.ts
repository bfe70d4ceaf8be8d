// Pasted text as numbered lines, so that a message can say where the trouble is.
import { commonest } from '../commonest';
import { failAt, LIMITS } from '../explain';

export interface Line {
  number: number;
  text: string;
}

const COLOUR_CODE = new RegExp(String.raw`${String.fromCharCode(27)}\[[\d;]{0,20}[mK]`, 'g');

export function linesOf(text: string): Line[] {
  const lines = text
    .replace(/^\ufeff/, '')
    .replace(COLOUR_CODE, '')
    .replace(/[\u00a0\u2007\u202f]/g, ' ')
    .split(/\r\n|\r|\n/, LIMITS.lines + 1);
  if (lines.length > LIMITS.lines) {
    failAt(
      lines.length,
      `the text has more than ${LIMITS.lines.toLocaleString('en-US')} lines, which is the limit.`,
    );
  }
  return lines.map((line, index) => ({ number: index + 1, text: line }));
}

export function mapLines(lines: readonly Line[], change: (text: string) => string): Line[] {
  return lines.map(({ number, text }) => ({ number, text: change(text) }));
}

export function indentOf(text: string): number {
  return text.length - text.trimStart().length;
}

/** A terminal breaks every line at one width, even inside a word. A mail program drops a space instead. */
export function terminalWidthOf(broken: readonly Line[]): number | undefined {
  const widths = broken.map(({ text }) => text.length);
  const width = commonest(widths);
  return widths.filter((other) => other === width).length > 0.6 * widths.length ? width : undefined;
}

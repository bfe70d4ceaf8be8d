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

export interface Source {
  text: string;
  lineAt: (offset: number) => number;
}

/** The lines as one text that still knows their numbers. Past its end is the last line that is not blank. */
export function joined(lines: readonly Line[], glue: string): Source {
  const filled = lines.slice(0, lines.findLastIndex(({ text }) => text.trim() !== '') + 1);
  let length = 0;
  const ends = filled.map(({ text }) => (length += text.length + glue.length));
  let at = 0;
  return {
    text: filled.map(({ text }) => text).join(glue),
    // Readers move forward, so each search starts where the last ended.
    lineAt: (offset) => {
      while (at > 0 && (ends[at - 1] ?? 0) > offset) at--;
      while (at < ends.length - 1 && (ends[at] ?? 0) <= offset) at++;
      return filled[at]?.number ?? 1;
    },
  };
}

// Lines that fit a terminal: wrapping, colour, bars and columns. Text is measured first and painted last.
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { sum } from '../../statistics';
import { oneLine } from '../../printable';
import { paragraphsOf } from '../../record/prose';

export interface TextOptions {
  color: boolean;
  width: number;
}

const SGR = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, cyan: 36 };
export type Style = keyof typeof SGR;

export interface Cell {
  text: string;
  style?: Style;
  right?: boolean;
  indent?: number;
  /** Stands before the first line, so that a wrapped cell is not taken for two. */
  bullet?: string;
}

const NARROWEST = 12;
const GAP = '  ';
const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];

/** Both libraries use Intl.Segmenter, whose time grows with the square of a text's length. */
function piecesOf(text: string): string[] {
  return text.match(/.{1,2000}(?:(?<= )|$)|.{1,2000}/gsu) ?? [''];
}

const widthOf = (text: string): number => sum(piecesOf(text).map((piece) => stringWidth(piece)));

/** Keeps every space, and breaks at one where it can. */
export function slices(text: string, width: number): string[] {
  return piecesOf(text).flatMap((piece) => wrapAnsi(piece, width, { hard: true, trim: false }).split('\n'));
}

function wrapWords(text: string, width: number): string[] {
  return piecesOf(oneLine(text)).flatMap((piece) => wrapAnsi(piece, width, { hard: true }).split('\n'));
}

export function bar(percent: number, width: number): string {
  const eighths = percent > 0 ? Math.max(1, Math.round((Math.min(percent, 100) * width * 8) / 100)) : 0;
  return '█'.repeat(Math.floor(eighths / 8)) + EIGHTHS[eighths % 8];
}

/** Groups of lines, with a blank line between those that are not empty. */
export function spaced(groups: (string[] | false | undefined)[]): string[] {
  return groups.flatMap((group) => (group && group.length > 0 ? ['', ...group] : [])).slice(1);
}

export class Terminal {
  readonly width: number;
  private readonly color: boolean;

  constructor({ color, width }: TextOptions) {
    this.color = color;
    this.width = Math.max(NARROWEST, Math.floor(width));
  }

  paint(text: string, style?: Style): string {
    return this.color && style && text ? `\u001b[${SGR[style]}m${text}\u001b[0m` : text;
  }

  wrap(text: string | false | undefined, style?: Style): string[] {
    return text ? wrapWords(text, this.width).map((line) => this.paint(line, style)) : [];
  }

  prose(text: string | undefined, style?: Style): string[] {
    return spaced(paragraphsOf(text ?? '').map((paragraph) => this.wrap(paragraph, style)));
  }

  /** Never wrapped, so that it can be pasted. */
  code(text: string): string[] {
    return text
      .trimEnd()
      .split('\n')
      .map((line) => this.paint(line, 'cyan'));
  }

  /** Draws in what is left of the width after `marker`, which stands before the first line. */
  hang(marker: string, draw: (inner: Terminal) => string[], style?: Style): string[] {
    const inner = new Terminal({ color: this.color, width: this.width - widthOf(marker) });
    const margin = ' '.repeat(widthOf(marker));
    return draw(inner).map((line, index) =>
      index === 0 ? this.paint(marker, style) + line : line && margin + line,
    );
  }

  /** Aligned columns. Where they do not fit, the widest wraps. */
  columns(rows: Cell[][]): string[] {
    const natural: number[] = [];
    for (const row of rows) {
      row.forEach(({ text, indent = 0, bullet = '' }, column) => {
        natural[column] = Math.min(
          this.width,
          Math.max(natural[column] ?? 0, indent + widthOf(bullet + oneLine(text))),
        );
      });
    }
    const widths = fitted(natural, this.width - GAP.length * (natural.filter(Boolean).length - 1));
    return rows.flatMap((row) => this.row(row, widths));
  }

  private row(cells: Cell[], widths: number[]): string[] {
    const columns = cells.flatMap(({ text, style, right, indent: wanted = 0, bullet = '' }, column) => {
      const width = widths[column];
      if (!width) return [];
      const indent = Math.min(wanted, Math.floor(width / 2));
      const lines = wrapWords(text, Math.max(1, width - indent - bullet.length)).map((words, index) => {
        const line = (index === 0 ? bullet : ' '.repeat(bullet.length)) + words;
        const [painted, room] = [
          this.paint(line, style),
          ' '.repeat(Math.max(0, width - indent - widthOf(line))),
        ];
        return ' '.repeat(indent) + (right ? room + painted : painted + room);
      });
      return { lines, blank: ' '.repeat(width) };
    });
    const height = Math.max(0, ...columns.map(({ lines }) => lines.length));
    return Array.from({ length: height }, (_, line) =>
      columns
        .map(({ lines, blank }) => lines[line] ?? blank)
        .join(GAP)
        .trimEnd(),
    );
  }
}

function fitted(natural: number[], room: number): number[] {
  let limit = Math.max(1, ...natural);
  const limited = (): number[] => natural.map((width) => Math.min(width, limit));
  while (limit > 1 && sum(limited()) > room) limit -= 1;
  return limited();
}

// A result that a program printed or a GUI exported, with each row, or the whole plan, as a string literal:
//
//   [('Sort  (cost=1.00..2.00 rows=1 width=4)',), ('  Sort Key: a',), …]
//   [{"QUERY PLAN"=>"Sort  (cost=1.00..2.00 rows=1 width=4)"}, …]
//   "Sort  (cost=1.00..2.00 rows=1 width=4)\n  Sort Key: a\n…"
import { FIGURES_START, isKnownHeading } from './heading';
import { joined, type Line, type Source } from './lines';
import { endOfString, unescaped } from './strings';

const NAMED = /(?:QUERY PLAN["']\s{0,9}(?::|=>)|\('QUERY PLAN',|QUERY PLAN=)\s{0,99}u?(?=["'`])/g;
const PLAN_MARK = /\(cost=|\(actual |Node[ -]Type|Scan on |-> /;
const OPENING = /(?:([[(]\s{0,99}|\d => |│ )|^ {0,9}|[:=] ?)u?(?=["'`][A-Z[{<-])/gm;
/** A whole plan in one string, with its line breaks or its quotes escaped. */
const ESCAPED = /\d\)\\[rn]|\\"Node Type\\"|(?:[[{>]|Plan: )(?:\\r)?\\n +(?:"?Node|<Node)|\\n +-> /;
const BETWEEN_ROWS = /(?:[\s\d,()[\]=>\u2500-\u257f]|array){0,999}u?(?=["'`])/y;
/** A long string is printed in pieces, and SQL doubles a quote. */
const NEXT_PIECE = /(\s{0,999}\+?\s{0,999})(?=["'`])/y;
const LEFT_OUT = /[\s,}\]│]{0,99}(\.\.\. \d+ more items?)/y;
const SEARCHED = 2000;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The literal whose opening quote is at `start`, with its escapes still in it. */
function literalAt(text: string, start: number): { raw: string; end: number } {
  let [raw, end] = ['', start];
  for (;;) {
    const quote = text.charAt(end);
    const closing = endOfString(text, end + 1, quote);
    raw += text.slice(end + 1, closing);
    const gap = matchAt(NEXT_PIECE, text, closing + 1)?.[1];
    end = closing + 1 + (gap?.length ?? 0);
    if (gap === undefined) return { raw, end };
    if (gap === '') raw += quote;
  }
}

function firstRowIn(text: string): number | undefined {
  const mark = text.search(PLAN_MARK);
  const from = Math.max(0, mark - SEARCHED);
  const near = text.slice(from, mark + SEARCHED);
  for (const opening of mark < 0 ? [] : near.matchAll(OPENING)) {
    const start = opening.index + opening[0].length;
    if (from + start > mark) break;
    const { raw, end } = literalAt(near, start);
    const isRoot =
      FIGURES_START.test(raw) ||
      (isKnownHeading(raw) && (from + end > mark || /^\W{1,99}["'] {2}/.test(near.slice(end))));
    if (ESCAPED.test(raw) || (opening[1] && isRoot && !/^[[{<]/.test(raw))) return from + start;
  }
  return undefined;
}

function rowsFrom(
  { text, lineAt }: Source,
  first: number,
  nextAfter: (end: number) => number | undefined,
): Line[] {
  const rows: Line[] = [];
  for (let start: number | undefined = first; start !== undefined;) {
    const { raw, end } = literalAt(text, start);
    // A line break in a literal is a terminal's, unless the literal is a whole plan that escapes none.
    const isWrapped = raw.includes('\\n') || !/\n +(?:-> |"?Node|<Node)/.test(raw);
    const number = lineAt(start);
    for (const row of unescaped(isWrapped ? raw.replaceAll('\n', '') : raw).split(/\r?\n/)) {
      rows.push({ number, text: row });
    }
    const omission = matchAt(LEFT_OUT, text, end)?.[1];
    if (omission) rows.push({ number: lineAt(end), text: omission });
    start = nextAfter(end);
  }
  return rows;
}

/** The rows' own lines. Undefined when the text is no such print. */
export function printedRows(lines: readonly Line[]): Line[] | undefined {
  const source = joined(lines, '\n');
  const after = (pattern: RegExp) => (at: number) =>
    matchAt(pattern, source.text, at) ? pattern.lastIndex : undefined;
  const named = after(NAMED)(0);
  if (named !== undefined) return rowsFrom(source, named, after(NAMED));
  const first = firstRowIn(source.text);
  return first === undefined ? undefined : rowsFrom(source, first, after(BETWEEN_ROWS));
}

// psql's wrapped format ends a broken line with a mark and, where a border leaves room, starts the rest with one:
//
//    Limit  (cost=880.96..880.97 rows=5 wid.
//   .th=21)
import { commonest } from '../commonest';
import type { Line } from './lines';

/** A sentence near the plan, such as psql's `Expanded display is on.`, ends with a dot of its own. */
const PROSE = /^[A-Z][a-z]{0,20}(?: [a-z]{1,20}){2}/;

const NEW_LINE = /^ *(?:-> |[A-Z][\w /-]{0,30}:|CTE |SubPlan |InitPlan |$)/;

interface Wrapping {
  mark: string;
  width: number;
  bothEnds: boolean;
}

function wrappingOf(all: readonly Line[]): Wrapping | undefined {
  const lines = all.filter(({ text }) => !PROSE.test(text));
  const mark = lines.some(({ text }) => text.endsWith('…')) ? '…' : '.';
  const width = commonest(lines.filter(({ text }) => text.endsWith(mark)).map(({ text }) => text.length));
  if (width === undefined) return undefined;
  const full = lines.flatMap(({ text }, at) =>
    text.length === width ? { end: text.slice(-1), rest: lines[at + 1]?.text ?? '' } : [],
  );
  const bothEnds = full.every(({ end, rest }) => end !== mark || rest.startsWith(mark));
  // A terminal too may break a line after a dot, but then it breaks others elsewhere.
  const marked = full.filter(({ end }) => end === mark || end === '+').length;
  const unmarked = full.filter(({ end }) => end !== ' ').length - marked;
  // A grid that shortens its cells ends them with dots too, but the next line is then a new one.
  const ends = full.filter(({ end }) => end === mark);
  if (!bothEnds && ends.every(({ rest }) => NEW_LINE.test(rest))) return undefined;
  const byPsql = mark === '…' || (marked >= 2 * unmarked && (bothEnds || marked >= 3));
  return byPsql ? { mark, width, bothEnds } : undefined;
}

export function joinMarkedWraps(lines: Line[]): Line[] {
  const wrapping = wrappingOf(lines);
  if (!wrapping) return lines;
  const { mark, width, bothEnds } = wrapping;
  // Wide characters fill a line with fewer of them, so the width counts only where a lone dot must be judged.
  const isBroken = (at: number): boolean => {
    const [text = '', rest = ''] = [lines[at]?.text, lines[at + 1]?.text];
    return text.endsWith(mark) && (bothEnds ? rest.startsWith(mark) : mark === '…' || text.length === width);
  };
  const joined: Line[] = [];
  lines.forEach(({ number, text }, at) => {
    const start = isBroken(at - 1) ? joined.at(-1) : undefined;
    const piece = text.slice(start && bothEnds ? 1 : 0, isBroken(at) ? -1 : undefined);
    if (start) start.text += piece;
    else joined.push({ number, text: piece });
  });
  return joined;
}

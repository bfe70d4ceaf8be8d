// Finds a text plan among other text, and joins the lines that a terminal or a mail program broke.
import { LIMITS } from '../explain';
import { REMOTE_WORK } from './citus';
import { FIGURES_START, isKnownHeading } from './heading';
import { ANY_LABEL, ARROW, KNOWN_LABEL, SUBPLAN, SUMMARY, TARGET_TABLE } from './labels';
import { indentOf, type Line, terminalWidthOf } from './lines';
import { findBareRoot, findRoot, isRoot } from './root';

const LITERAL_LINES = 200;
/** More than the deepest node's indentation. */
const ENDS = 4000;
const LAST_LINE = /^(?:Execution [Tt]ime|Total runtime):/;
/** In any language. */
const ROW_COUNT = /^\((?:\d+ ?\p{L}[\p{L} ]{0,12}|\p{L}{1,12}: \d+)\)$/u;
/** psql's timing, prompts and headers, a code fence, or a line of a log. */
const AFTER_PLAN =
  /^(?:Time: \d|\S{0,64}[=-][*!]?[#>](?: |$)|QUERY PLAN$|```|~~~|\d{4}-\d\d-\d\d \d\d:|(?:ROLLBACK|COMMIT|EXPLAIN)$)/;
const OMISSION = /^[[(<]?(?:\.\.\.|…|snip|truncated)/;

export function isUnclosed(text: string): boolean {
  const bare = text.replace(/'[^']*'|"[^"]*"/g, '');
  return bare.includes("'") || bare.split('(').length > bare.split(')').length;
}

/** Whether `text` can be the rest of the line before it, which it cannot if that one is whole. */
function continues(pieces: readonly Line[], text: string): boolean {
  const last = pieces.at(-1)?.text.trim() ?? '';
  if (OMISSION.test(text) || OMISSION.test(last) || /(?:loops=\d{1,20}|never executed)\)$/.test(last))
    return false;
  if (/width=\d{1,20}\)$/.test(last)) return text.startsWith('(');
  if (pieces.length > 1) return true;
  if (/^Rows Removed [\w ]{1,30}: \d+$/.test(last)) return /^\d/.test(text);
  const isCondition = /^[\w -]{0,20}(?:Cond|Filter): \(/.test(last) && last.endsWith(')');
  return !isCondition || isUnclosed(last) || /^[.:]/.test(text);
}

function join(pieces: readonly (readonly Line[])[]): Line[] {
  const broken = pieces.flatMap((lines) => lines.slice(0, -1));
  const width = terminalWidthOf(broken) ?? 0;
  // A line or two can be of one length by chance. Mail is narrower than a terminal.
  const hardWidth =
    width >= 80 || broken.filter(({ text }) => text.length === width).length > 2 ? width : undefined;
  return pieces.map((lines) => ({
    number: lines[0]?.number ?? 1,
    text: lines
      .map(({ text }) => (text.length === hardWidth || text.endsWith(' ') ? text : `${text} `))
      .join('')
      .trimEnd(),
  }));
}

/** EXPLAIN prints a literal's line breaks as they are. Gives the line that closes those opened at `start`. */
function endOfLiterals(lines: readonly Line[], start: number): number {
  const isOpen = (text: string): boolean => text.replace(/'[^']*'|"[^"]*"/g, '').includes("'");
  let [end, open] = [start, isOpen(lines[start]?.text ?? '')];
  for (let at = start + 1; open && at < start + LITERAL_LINES; at++) {
    const text = lines[at]?.text.replaceAll("''", '') ?? '';
    const quote = text.indexOf("'");
    if (quote < 0) continue;
    // A literal's type follows it. Any other quote shows that this one was cut short instead.
    if (!text.startsWith('::', quote + 1)) break;
    [end, open] = [at, isOpen(text.slice(quote + 1))];
  }
  return end;
}

/** Whether a line at the margin is a detail that lost its indentation, and not the rest of a wrapped one. */
function isDedented(text: string, before: string, margin: number, afterBlank: boolean): boolean {
  const followsWholeLine = /[:)]|^ *-> /.test(before) && !/(?:Average|Peak|Maximum)$/.test(before);
  if (KNOWN_LABEL.test(text) || SUBPLAN.test(text)) return followsWholeLine || indentOf(before) < margin;
  return (
    (ANY_LABEL.test(text) || TARGET_TABLE.test(text)) &&
    indentOf(before) < margin &&
    !afterBlank &&
    !AFTER_PLAN.test(text)
  );
}

export interface PlanLines {
  lines: Line[];
  /** Whether psql's count of rows follows. */
  closed: boolean;
  /** The line of a further plan. */
  more?: number;
}

function planFrom(all: readonly Line[], start: number): PlanLines | undefined {
  const root = all[start];
  if (!root) return undefined;
  const isFragment = ARROW.test(root.text.trim());
  const margin = (isFragment ? 0 : indentOf(root.text)) + 2;
  const heading =
    isFragment && SUBPLAN.test(all[start - 1]?.text.trim() ?? '') ? all.slice(start - 1, start) : [];
  const pieces: Line[][] = [...heading.map((line) => [line]), [root]];
  const arrows = new Set([root.text.trim()]);
  let [at, nodes, tasks, afterBlank, resumesAt, isFlat] = [start + 1, 1, 0, false, -1, true];

  for (let line = all[at]; line; line = all[++at]) {
    const text = line.text.trim();
    const current = pieces.at(-1) ?? [];
    if (text === '') {
      afterBlank = true;
      continue;
    }
    // Their ends say enough, and a long line may be asked about once for each of its pieces.
    const [before = '', last = ''] = [current[0]?.text.slice(0, ENDS), current.at(-1)?.text.slice(-ENDS)];
    if (LAST_LINE.test(before.trim()) && last.includes('ms')) {
      // Each task of Citus ends with times of its own.
      if (tasks === 0 || (indentOf(before) < margin && !isFlat)) break;
      tasks--;
    }
    const indented = indentOf(line.text) >= margin;
    isFlat &&= !indented;
    const isNew =
      ARROW.test(text) ||
      SUMMARY.test(text) ||
      (indented
        ? /^(?:[A-Z]|-$)/.test(text)
        : /^[A-Z]/.test(text) && isDedented(text, before + last, margin, afterBlank));
    const unfinished =
      pieces.length === 1 && current.length < 9 && !current.some((piece) => piece.text.includes(')'));
    const interrupts =
      !isNew && (AFTER_PLAN.test(text) || ROW_COUNT.test(text) || (afterBlank && !unfinished));
    if (interrupts && at > resumesAt) {
      resumesAt = ROW_COUNT.test(text) ? -1 : findRoot(all, at);
      // A question often quotes one of the plan's nodes again.
      const next = all[resumesAt]?.text.trim() ?? '';
      if (!ARROW.test(next) || arrows.has(next)) break;
    }
    const awaitsFigures = current.length === 1 && /^ *->[^(]*$/.test(before);
    const mayBeRoot = !indented && !isNew && !awaitsFigures;
    if (mayBeRoot && isKnownHeading(text.split(FIGURES_START)[0]?.trim() ?? '') && isRoot(all, at)) break;
    const end = isNew ? endOfLiterals(all, at) : at;
    if (!isNew && !interrupts && continues(current, text)) current.push(line);
    else pieces.push(all.slice(at, end + 1).filter((piece) => piece.text.trim() !== ''));
    at = end;
    afterBlank = false;
    if (!ARROW.test(text)) continue;
    arrows.add(text);
    if (REMOTE_WORK.test(text.slice(2).trim())) tasks++;
    // One too many is enough for the parser to refuse it.
    if (++nodes > LIMITS.nodes) return { lines: join(pieces), closed: false };
  }

  const next = all[findRoot(all, at)];
  const more =
    next && !(ARROW.test(next.text.trim()) && arrows.has(next.text.trim())) ? next.number : undefined;
  return { lines: join(pieces), closed: ROW_COUNT.test(all[at]?.text.trim() ?? ''), more };
}

export function planLinesOf(all: readonly Line[]): PlanLines | undefined {
  const found = findRoot(all);
  const first = planFrom(all, found >= 0 ? found : findBareRoot(all));
  const { lines = [], more } = first ?? {};
  if (more === undefined || lines.some(({ text }) => SUMMARY.test(text.trim()))) return first;
  // A question may quote the slow node, and then give the plan that it is from.
  const quote = lines[0]?.text.trim().replace(ARROW, '') ?? '';
  const second = planFrom(
    all,
    findRoot(
      all,
      all.findIndex(({ number }) => number === more),
    ),
  );
  return second && second.lines.length > lines.length && second.lines.some(({ text }) => text.endsWith(quote))
    ? second
    : first;
}

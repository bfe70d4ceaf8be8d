// Finds a text plan among other text, and joins the lines that a terminal or a mail program broke.
import { failAt, LIMITS } from '../explain';
import { indentOf, type Line, terminalWidthOf } from './lines';
import { FIGURES_START, isKnownHeading } from './heading';

export const ARROW = /^->(?: {1,2}(?=[A-Z])| *$)/;
export const SUBPLAN = /^(?:(?:InitPlan|SubPlan)(?: \w+)?(?: \(returns [$\d,]+\))?|CTE [^:]{1,200})$/;
export const SUMMARY =
  /^(?:(?:Planning|Execution) [Tt]ime|Total runtime|Planning|JIT|Settings|Serialization|Query Identifier|Trigger .{1,300}):/;
const LITERAL_LINES = 200;
const LAST_LINE = /^(?:Execution [Tt]ime|Total runtime):/;
/** psql's row count in any language, its timing, prompts and headers, a code fence, or a line of a log. */
const AFTER_PLAN =
  /^(?:\((?:\d+ ?\p{L}[\p{L} ]{0,12}|\p{L}{1,12}: \d+)\)$|Time: \d|\S{0,64}[=-][*!]?[#>](?: |$)|QUERY PLAN$|```|~~~|\d{4}-\d\d-\d\d \d\d:|(?:ROLLBACK|COMMIT|EXPLAIN)$)/u;

function isRoot(lines: readonly Line[], at: number): boolean {
  const text = lines[at]?.text.trim() ?? '';
  if (!/^(?:-> {1,2})?[A-Z]/.test(text)) return false;
  const ownFigures = text.search(FIGURES_START);
  if (ownFigures >= 0) {
    const label = text.slice(0, ownFigures).trim();
    return (
      isKnownHeading(label) ||
      (!label.includes(':') && /^\((?:cost|actual (?:time|rows))=\d/.test(text.slice(ownFigures)))
    );
  }
  // A long first line may be broken before its figures.
  const rest = lines.slice(at + 1, at + 3).map((line) => line.text);
  const next = rest[0]?.split('(')[0]?.trim() ?? '';
  if (!rest[0]?.trim() || [text, ...rest].some(({ length }) => length > 1000) || isKnownHeading(next))
    return false;
  return ['', ' '].some((glue) => {
    const joined = [text, ...rest].join(glue);
    const figures = joined.search(FIGURES_START);
    return figures > 0 && isKnownHeading(joined.slice(0, figures).trim());
  });
}

export function findRoot(lines: readonly Line[], from = 0): number {
  for (let at = from; at < lines.length; at++) if (isRoot(lines, at)) return at;
  return -1;
}

/** With COSTS OFF a word such as `Result` could be prose, so a lone one needs a plan's other lines about it. */
function findBareRoot(lines: readonly Line[]): number {
  return lines.findIndex(({ text }, at) => {
    if (!isKnownHeading(text.trim())) return false;
    const next = lines[at + 1]?.text ?? '';
    const headed = lines[at - 2]?.text.includes('QUERY PLAN') === true;
    return headed || text.includes('Scan ') || /^ +(?:->|[A-Z][\w -]{0,40}:|CTE |InitPlan )/.test(next);
  });
}

function join(pieces: readonly (readonly Line[])[]): Line[] {
  const hardWidth = terminalWidthOf(pieces.flatMap((lines) => lines.slice(0, -1)));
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

export interface PlanLines {
  lines: Line[];
  /** The line of a further plan. */
  more?: number;
}

export function planLinesOf(all: readonly Line[]): PlanLines | undefined {
  const found = findRoot(all);
  const start = found >= 0 ? found : findBareRoot(all);
  const root = all[start];
  if (!root) return undefined;
  if (ARROW.test(root.text.trim())) {
    failAt(root.number, 'the plan starts in the middle, with `->`. Copy it again, from its first node.');
  }

  const rootIndent = indentOf(root.text);
  const pieces: Line[][] = [[root]];
  let [at, arrows, afterBlank] = [start + 1, 0, false];
  for (let line = all[at]; line; line = all[++at]) {
    const text = line.text.trim();
    const current = pieces.at(-1) ?? [];
    if (text === '') {
      afterBlank = true;
      continue;
    }
    if (LAST_LINE.test(current[0]?.text.trim() ?? '') && current.at(-1)?.text.includes('ms')) break;
    const indented = indentOf(line.text) >= rootIndent + 2;
    const isNew = ARROW.test(text) || SUMMARY.test(text) || (indented && /^(?:[A-Z]|-$)/.test(text));
    const unfinished =
      current.length < 9 && !current.some((piece) => piece.text.includes(')')) && pieces.length === 1;
    if (!isNew && (AFTER_PLAN.test(text) || (afterBlank && !unfinished))) break;
    const awaitsFigures = current.length === 1 && /^ *->[^(]*$/.test(current[0]?.text ?? '');
    const mayBeRoot = !indented && !isNew && !awaitsFigures;
    if (mayBeRoot && isKnownHeading(text.split(FIGURES_START)[0]?.trim() ?? '') && isRoot(all, at)) break;
    const end = isNew ? endOfLiterals(all, at) : at;
    if (isNew) pieces.push(all.slice(at, end + 1).filter((piece) => piece.text.trim() !== ''));
    else current.push(line);
    at = end;
    afterBlank = false;
    // One too many is enough for the parser to refuse it.
    if (ARROW.test(text) && ++arrows > LIMITS.nodes) return { lines: join(pieces) };
  }

  const next = all[findRoot(all, at)];
  if (next && ARROW.test(next.text.trim())) {
    failAt(
      all[at]?.number ?? next.number,
      'this line interrupts the plan. Take it out, or copy the plan again.',
    );
  }
  return { lines: join(pieces), more: next?.number };
}

// How the lines of a text plan begin, for when its indentation or its line breaks are lost.
import { FIGURES_START, isKnownHeading } from './heading';
import type { Line } from './lines';

const SUMMARY_LABELS =
  '(?:Planning|Execution) [Tt]ime|Total runtime|Planning|JIT|Settings|Serialization|Query Identifier';
const DETAIL_LABELS = [
  '(?:Join |One-Time |Conflict )?Filter|(?:Index|Recheck|Hash|Merge|TID) Cond|Run Condition|Order By',
  'Rows Removed by [A-Z][A-Za-z ]{1,20}|(?:Sort|Presorted|Group|Hash|Cache) Key|Sort Method|Cache Mode|Hits',
  'Output|Buffers|I/O Timings|WAL|Buckets|Batches|Planned Partitions|Storage|Heap (?:Blocks|Fetches)|Index Searches',
  'Workers (?:Planned|Launched)|Worker \\d+|Single Copy|Params Evaluated|Inner Unique|Subplans Removed',
  '(?:Table )?Function Call|Remote SQL|Sampling|Window|Disabled|(?:Full-sort|Pre-sorted) Groups',
  'Conflict (?:Resolution|Arbiter Indexes)|Tuples Inserted|Conflicting Tuples|Functions|Options|Timing',
].join('|');
const SUBPLAN_NAME = String.raw`(?:InitPlan|SubPlan)(?: \w+)?(?: \(returns [$\d,]+\))?`;

export const ARROW = /^->(?: {1,2}(?=[A-Z])| *$)/;
export const SUBPLAN = new RegExp(`^(?:${SUBPLAN_NAME}|CTE [^:]{1,200})$`);
export const SUMMARY = new RegExp(`^(?:${SUMMARY_LABELS}|Trigger .{1,300}):`);
/** A label that PostgreSQL puts only at the start of a line. */
export const KNOWN_LABEL = new RegExp(`^(?:${DETAIL_LABELS}):(?: |$)`);
export const ANY_LABEL = /^[A-Z][\w /-]{0,60}:/;
/** Under a write, each partition that it changes. */
export const TARGET_TABLE = /^(?:Foreign )?(?:Insert|Update|Delete|Merge) on (?!.*\((?:cost=|actual ))/;

const LINE_START = new RegExp(
  String.raw`'[^']*'|"[^"]*"|(?<=\S)(?<!Worker \d{1,4}:|(?:Groups|Buckets|Partitions): \d{1,12}|originally \d{1,12}\)|Maximum) +` +
    String.raw`(?:-> {1,2}[A-Z]|(?:${SUBPLAN_NAME}|CTE [^ :]{1,200})(?= +-> )|Trigger [^:]{1,200}: time=|` +
    String.raw`(?<!Foreign )(?:Foreign )?(?:Update|Delete|Merge) on |(?:${DETAIL_LABELS}|${SUMMARY_LABELS}):(?= |$))`,
  'g',
);

function piecesOf(text: string): string[] {
  return text
    .replace(LINE_START, (match) => (match.startsWith(' ') ? `\n${match.slice(1)}` : match))
    .split('\n');
}

/** A web page or a chat joins a plan's lines into one, as `sample` shows. Any spaces it kept are the indentation. */
export function withLineBreaks(lines: Line[], sample: string): Line[] {
  const [first = '', second] = piecesOf(sample.slice(0, 2000));
  if (second === undefined || !isKnownHeading(first.split(FIGURES_START)[0]?.trim() ?? '')) return lines;
  return lines.flatMap(({ number, text }) => piecesOf(text).map((piece) => ({ number, text: piece })));
}

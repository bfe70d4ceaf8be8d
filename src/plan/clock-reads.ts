// A timed node reads the clock as each call to it begins and ends. The cost of one read falls between the
// two, in the node's own time, and the cost of the other in the time of the node that called it.
import type { Plan } from '../record/plan';
import { sum } from '../statistics';
import { formatFigure } from '../units';
import { type Explain, type ExplainNode, groupsIn, numberIn } from './explain';
import { inputsOf, loopsOf, mayStopEarly, overLoops, stopsAtFirstMatch, totalRows } from './nodes';
import type { SubplanUsers } from './self-amounts';

/** These hand over a whole hash table or bitmap in one call. */
const CALLED_ONCE = new Set(['Hash', 'Bitmap Index Scan', 'BitmapAnd', 'BitmapOr']);
const FAST_READ_NS = 25;
const SLOW_READ_NS = 1200;

export interface ClockReads {
  total: number;
  /** By node index: the reads whose cost lands in the node's self time, over all processes. */
  byNode: number[];
  /** The reads whose cost lands around the plan. */
  executor: number;
}

/** Once for each row, and once more in each loop that runs dry. */
function callsTo(node: ExplainNode): number {
  const [loops, rows] = [loopsOf(node), totalRows(node)];
  if (CALLED_ONCE.has(node.type)) return loops;
  if (!mayStopEarly(node)) return rows + loops;
  const join = node.parent;
  if (join && stopsAtFirstMatch(join) && inputsOf(join)[1] === node) {
    // Each loop ends with one call that matches or runs dry.
    return loops + overLoops(join, 'Rows Removed by Join Filter');
  }
  return Math.max(rows, loops);
}

export function clockReadsOf({ nodes, fields }: Explain, users: SubplanUsers): ClockReads {
  const calls = nodes.map((node) => Math.round(callsTo(node)));
  const byNode = [...calls];
  for (const node of nodes) {
    const caller = users.get(node)?.[0] ?? node.parent;
    if (caller) byNode[caller.index] = (byNode[caller.index] ?? 0) + (calls[node.index] ?? 0);
  }
  const triggerCalls = sum(groupsIn(fields, 'Triggers').map((trigger) => numberIn(trigger, 'Calls') ?? 0));
  return { total: 2 * (sum(calls) + triggerCalls), byNode, executor: calls[0] ?? 0 };
}

/** The clock reads of one timed execution. A plan taken with TIMING OFF tells as well as a timed one. */
export function predictClockReads(plan: Plan): number {
  return plan.timer?.clockReads ?? 0;
}

/** How far the reads could have distorted a plan whose server cannot be asked. `parts` are its self times. */
export function possibleDistortion(total: number, parts: readonly { ms: number; reads: number }[]): string {
  const count = formatFigure(total, 'count');
  const wholeMs = sum(parts.map(({ ms }) => ms));
  const reads = sum(parts.map((part) => part.reads));
  if (wholeMs === 0) return `Timing each node would read the clock about ${count} times.`;

  // No node can have paid more for its reads than all the time it took.
  const ceilings = parts
    .filter((part) => part.reads > reads / 10)
    .map((part) => (1e6 * part.ms) / part.reads);
  const ceilingNs = Math.min((1e6 * wholeMs) / reads, ...ceilings);
  const cost = (readNs: number): string => {
    const ms = (reads * readNs) / 1e6;
    return `${formatFigure(ms, 'ms')} (${formatFigure((100 * ms) / wholeMs, 'percent')})`;
  };
  const opening = `Timing this plan read the clock about ${count} times.`;
  const worstNs = Math.min(SLOW_READ_NS, ceilingNs);
  if ((reads * worstNs) / 1e6 < Math.max(0.1, 0.05 * wholeMs)) {
    return `${opening} Even on a slow clock, that is too few to distort it.`;
  }
  const usual = `At a usual ${FAST_READ_NS} ns a read, that is ${cost(FAST_READ_NS)} of the time shown`;
  const range =
    worstNs > FAST_READ_NS
      ? `${usual}; on a slower clock, up to ${cost(worstNs)}.`
      : `That may be as much as ${cost(worstNs)} of the time shown.`;
  return `${opening} ${range} It inflates the nodes that pass the most rows.`;
}

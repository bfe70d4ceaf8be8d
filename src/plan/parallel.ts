// Parallel processes overlap, so the sum of their times is more than the statement waited for.
import { sum } from '../statistics';
import { type ExplainNode, groupsIn, numberIn } from './explain';
import { gatheredBy, overLoops, processCounts } from './nodes';

/** Up to here, one process did so nearly all the work that its times are shown as they are. */
const ALONE = 1.05;

function workMs(node: ExplainNode): number {
  return overLoops(node, 'Actual Total Time');
}

/** EXPLAIN (VERBOSE) gives each worker's time, and the rest is the leader's. */
function slowestProcessMs(node: ExplainNode): number {
  const workers = groupsIn(node.fields, 'Workers').flatMap((worker) => {
    const ms = numberIn(worker, 'Actual Total Time');
    return ms === undefined ? [] : ms * (numberIn(worker, 'Actual Loops') ?? 1);
  });
  return workers.length === 0 ? 0 : workers.reduce((a, b) => Math.max(a, b), workMs(node) - sum(workers));
}

/**
 * By node index: what to divide a time over all loops by, to get elapsed time. The work beneath a Gather
 * is fitted into the time of its slowest process, so even work is averaged and one worker's counts in full.
 */
export function overlapsOf(nodes: readonly ExplainNode[]): number[] {
  const processes = processCounts(nodes);
  // Some process spent at least a node's average in it.
  const longestMs = nodes.map((node) => workMs(node) / (processes[node.index] ?? 1));
  for (const { index, parent } of nodes.toReversed()) {
    if (parent) longestMs[parent.index] = Math.max(longestMs[parent.index] ?? 0, longestMs[index] ?? 0);
  }

  const overlaps: number[] = [];
  for (const node of nodes) {
    const gather = gatheredBy(node);
    if (!gather) {
      overlaps.push(node.parent ? (overlaps[node.parent.index] ?? 1) : 1);
      continue;
    }
    const [count, roomMs] = [processes[node.index] ?? 1, workMs(gather) || Infinity];
    const elapsedMs = Math.min(roomMs, Math.max(longestMs[node.index] ?? 0, slowestProcessMs(node)));
    const overlap = elapsedMs > 0 ? Math.min(count, Math.max(1, workMs(node) / elapsedMs)) : count;
    overlaps.push(overlap < ALONE && workMs(node) <= roomMs ? 1 : overlap);
  }
  return overlaps;
}

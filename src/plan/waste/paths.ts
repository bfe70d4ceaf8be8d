// The nodes that a scan's rows go through.
import type { PlanContext } from '../context';
import type { ExplainNode } from '../explain';
import { ancestorsOf, isGather, isSubplan, mayStopEarly } from '../nodes';
import { isAppend } from '../table-reads';

const PASSES_ROWS = /^(?:Hash|(?:Incremental )?Sort|Materialize|Memoize|Gather(?: Merge)?|Result|LockRows)$/;

/** From the read's parent up, within its own subplan. */
export function pathAbove(node: ExplainNode): ExplainNode[] {
  const path = [node, ...ancestorsOf(node)];
  const top = path.findIndex(isSubplan);
  return path.slice(1, top < 0 ? undefined : top + 1);
}

export function passesRows(node: ExplainNode): boolean {
  return (
    PASSES_ROWS.test(node.type) ||
    isAppend(node) ||
    (node.type === 'Subquery Scan' && !('Filter' in node.fields))
  );
}

/** Workers are started only because there is so much to read. */
export function withWorkers(ms: number, node: ExplainNode, context: PlanContext): number {
  const gather = pathAbove(node).find(isGather);
  return gather
    ? ms + (context.selfMs(gather) * ms) / (context.subtreeMs(gather) - context.selfMs(gather) || 1)
    : ms;
}

export function isUnderLimit(node: ExplainNode): boolean {
  return mayStopEarly(node) && pathAbove(node).some(({ type }) => type === 'Limit');
}

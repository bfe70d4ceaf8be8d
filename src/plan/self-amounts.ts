// Turns a figure that includes a node's children (time, buffers, I/O) into the node's own part.
import { sum } from '../statistics';
import type { ExplainNode } from './explain';
import { ancestorsOf, cteNameOf, inRunningOrder, isDeferred } from './nodes';

export type Runners = ReadonlyMap<ExplainNode, readonly ExplainNode[]>;

/** The children whose amounts are surely inside the node's. */
export function nestedIn(node: ExplainNode): ExplainNode[] {
  return node.children.filter((child) => !isDeferred(child));
}

/** Who may have paid for an InitPlan or a CTE, the likeliest first. `orders` saves walking a host again. */
function* payersFor(
  deferred: ExplainNode,
  runners: readonly ExplainNode[],
  hasRoom: (node: ExplainNode) => boolean,
  orders: Map<ExplainNode, ExplainNode[]>,
): Generator<ExplainNode> {
  const host = deferred.parent;
  if (!host) return;
  if (cteNameOf(deferred)) {
    // Several scans can each pull a part of a CTE.
    yield* runners;
    // What no scan pulls from a writing CTE runs after the plan's last row, inside no node.
    if (deferred.type === 'ModifyTable') return;
  } else {
    yield* [...runners, host].filter(hasRoom);
    // Without VERBOSE, a use in a select list is not printed.
    const own = new Set(inRunningOrder(deferred));
    const order = orders.get(host) ?? inRunningOrder(host);
    orders.set(host, order);
    for (const node of order) if (hasRoom(node) && !own.has(node)) yield node;
    yield* runners;
  }
  // Rounding can hide a part of a much-looped runner's amount in the nodes above it.
  yield* runners[0] ? ancestorsOf(runners[0]) : [host];
}

/** None is negative. `totals` is by node index. */
export function selfAmounts(
  nodes: readonly ExplainNode[],
  totals: readonly number[],
  runners: Runners,
): number[] {
  const totalOf = (node: ExplainNode): number => totals[node.index] ?? 0;
  const self = nodes.map((node) => Math.max(0, totalOf(node) - sum(nestedIn(node).map(totalOf))));
  const roomIn = (node: ExplainNode): number => self[node.index] ?? 0;
  const orders = new Map<ExplainNode, ExplainNode[]>();

  for (const [deferred, users] of runners) {
    let owed = totalOf(deferred);
    if (owed === 0) continue;
    for (const payer of payersFor(deferred, users, (node) => roomIn(node) >= owed, orders)) {
      const paid = Math.min(owed, roomIn(payer));
      self[payer.index] = roomIn(payer) - paid;
      owed -= paid;
      if (owed <= 0) break;
    }
  }
  return self;
}

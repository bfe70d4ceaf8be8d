// Turns a figure that includes a node's children (time, buffers, I/O) into the node's own part.
import { sum } from '../statistics';
import { type ExplainNode, numberIn } from './explain';
import { ancestorsOf, cteNameOf, inRunningOrder, isDeferred } from './nodes';

export type SubplanUsers = ReadonlyMap<ExplainNode, readonly ExplainNode[]>;
type Amount = (node: ExplainNode) => number;

/** The children whose amounts are surely inside the node's. */
export function nestedIn(node: ExplainNode, users: SubplanUsers): ExplainNode[] {
  return node.children.filter((child) => !users.has(child));
}

/** What one subplan used, which is still to be taken out of the nodes that ran it. */
class Debt {
  constructor(
    public owed: number,
    private readonly self: number[],
  ) {}

  readonly roomIn: Amount = (node) => this.self[node.index] ?? 0;

  charge(node: ExplainNode, amount = this.owed): void {
    const paid = Math.min(amount, this.owed, this.roomIn(node));
    this.self[node.index] = this.roomIn(node) - paid;
    this.owed -= paid;
  }

  /** In proportion to what each has left. */
  share(nodes: readonly ExplainNode[]): void {
    const part = this.owed / (sum(nodes.map(this.roomIn)) || 1);
    for (const node of nodes) this.charge(node, part * this.roomIn(node));
  }
}

/** Who may have run an InitPlan, the likeliest first. `orders` saves walking a host again. */
function* suspectsFor(
  initPlan: ExplainNode,
  users: readonly ExplainNode[],
  orders: Map<ExplainNode, ExplainNode[]>,
): Generator<ExplainNode> {
  const host = initPlan.parent ?? initPlan;
  yield* users;
  // An Append prunes partitions, and a nested loop sets index keys, for a scan beneath it.
  yield* users[0] ? ancestorsOf(users[0]).filter(({ depth }) => depth > host.depth) : [];
  yield host;
  // Without VERBOSE, a use in a select list is not printed.
  const own = new Set(inRunningOrder(initPlan));
  const order = orders.get(host) ?? inRunningOrder(host);
  orders.set(host, order);
  for (const node of order) if (!own.has(node)) yield node;
}

function rowsPerLoop(node: ExplainNode, ...more: string[]): number {
  return sum(['Actual Rows', ...more].map((key) => numberIn(node.fields, key) ?? 0));
}

/** Each row of a CTE is made inside the scan that is first to ask for it. */
function chargeScans(debt: Debt, cte: ExplainNode, scans: readonly ExplainNode[], startupOf: Amount): void {
  const startup = Math.min(debt.owed, startupOf(cte));
  const first = scans.find((scan) => Math.min(startupOf(scan), debt.roomIn(scan)) >= startup);
  if (first) debt.charge(first, startup);
  const rest = debt.owed;
  let made = 0;
  for (const scan of scans) {
    const reached = Math.min(1, rowsPerLoop(scan, 'Rows Removed by Filter') / (rowsPerLoop(cte) || 1));
    const due = (reached - made) * rest;
    // A scan that took less than those rows cost was overtaken by another.
    if (due <= 0 || debt.roomIn(scan) < due) continue;
    debt.charge(scan, due);
    made = reached;
  }
}

/** The surer it is who ran a subplan, the earlier it is settled, so that a guess cannot take its room. */
function doubtAbout([subplan, users]: readonly [ExplainNode, readonly ExplainNode[]]): number {
  if (users.length === 0) return 3;
  if (users.length === 1) return cteNameOf(subplan) ? 0 : 1;
  return isDeferred(subplan) && !cteNameOf(subplan) ? 1 : 2;
}

/** None is negative. `totals` is by node index, and `startupOf` gives the part before a node's first row. */
export function selfAmounts(
  nodes: readonly ExplainNode[],
  totals: readonly number[],
  usersBySubplan: SubplanUsers,
  startupOf: Amount = () => 0,
): number[] {
  const totalOf: Amount = (node) => totals[node.index] ?? 0;
  const self = nodes.map((node) =>
    Math.max(0, totalOf(node) - sum(nestedIn(node, usersBySubplan).map(totalOf))),
  );
  const orders = new Map<ExplainNode, ExplainNode[]>();

  for (const [subplan, users] of [...usersBySubplan].sort((a, b) => doubtAbout(a) - doubtAbout(b))) {
    const debt = new Debt(totalOf(subplan), self);
    // Citus runs such a subplan before the plan starts, inside no node.
    if (debt.owed === 0 || subplan.type === 'Distributed Subplan') continue;
    if (cteNameOf(subplan)) chargeScans(debt, subplan, users, startupOf);
    else if (isDeferred(subplan)) {
      for (const suspect of suspectsFor(subplan, users, orders)) {
        if (debt.roomIn(suspect) >= debt.owed) debt.charge(suspect);
        if (debt.owed === 0) break;
      }
    }
    debt.share(users);
    // What no scan pulls from a writing CTE runs after the plan's last row, inside no node.
    if (subplan.type === 'ModifyTable') continue;
    // Rounding can hide a part of a much-looped user's amount in the nodes above it.
    for (const above of debt.owed > 0 ? ancestorsOf(users[0] ?? subplan) : []) debt.charge(above);
  }
  return self;
}

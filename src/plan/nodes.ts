// Small questions about one node.
import { type ExplainNode, MISSING, numberIn, textIn } from './explain';

export function loopsOf(node: ExplainNode): number {
  return numberIn(node.fields, 'Actual Loops') ?? 0;
}

/** A figure that EXPLAIN averages over loops, for all of them. */
export function overLoops(node: ExplainNode, key: string): number {
  return (numberIn(node.fields, key) ?? 0) * loopsOf(node);
}

/** A node that never ran has a time too: none. */
export function hasTime({ fields }: ExplainNode): boolean {
  const loops = numberIn(fields, 'Actual Loops');
  return loops === 0 || (loops !== undefined && numberIn(fields, 'Actual Total Time') !== undefined);
}

export function totalRows(node: ExplainNode): number {
  return overLoops(node, 'Actual Rows');
}

export function isGather(node: ExplainNode): boolean {
  return node.type === 'Gather' || node.type === 'Gather Merge';
}

export function isJoin(node: ExplainNode): boolean {
  return node.type === 'Nested Loop' || node.type === 'Hash Join' || node.type === 'Merge Join';
}

/** An InitPlan or a CTE: printed under one node, but run by whichever first needs its result. */
export function isDeferred(node: ExplainNode): boolean {
  return node.parent !== undefined && node.fields['Parent Relationship'] === 'InitPlan';
}

export function isSubplan(node: ExplainNode): boolean {
  return isDeferred(node) || node.fields['Parent Relationship'] === 'SubPlan';
}

/** The children that feed it rows: outer, then inner. */
export function inputsOf(node: ExplainNode): ExplainNode[] {
  return node.children.filter((child) => !isSubplan(child));
}

export function cteNameOf(node: ExplainNode): string | undefined {
  return /^CTE (.+)/s.exec(textIn(node.fields, 'Subplan Name') ?? '')?.[1];
}

/** Nearest first. */
export function ancestorsOf(node: ExplainNode): ExplainNode[] {
  const ancestors: ExplainNode[] = [];
  for (let above = node.parent; above; above = above.parent) ancestors.push(above);
  return ancestors;
}

/** The node and all beneath it, roughly in the order they first do work. */
export function inRunningOrder(node: ExplainNode, order: ExplainNode[] = []): ExplainNode[] {
  const inputs = inputsOf(node);
  // A hash join builds its table before it reads the outer side.
  if (node.type === 'Hash Join') inputs.reverse();
  for (const child of [...inputs, ...node.children.filter(isSubplan)]) inRunningOrder(child, order);
  order.push(node);
  return order;
}

/** The Gather whose workers start at this node. In a fragment, the missing top may have held it. */
export function gatheredBy(node: ExplainNode): ExplainNode | undefined {
  const { parent } = node;
  if (!parent || isSubplan(node)) return undefined;
  return isGather(parent) || (parent.type === MISSING && sharedScanIn(node)) ? parent : undefined;
}

/** The node that divides the rows among workers, where no Gather stands between. */
function sharedScanIn(node: ExplainNode | undefined): ExplainNode | undefined {
  if (!node || isGather(node)) return undefined;
  return node.fields['Parallel Aware'] === true ? node : sharedScanIn(inputsOf(node)[0]);
}

/** How many processes ran each node. For what their times come to, see `overlapsOf`. */
export function processCounts(nodes: readonly ExplainNode[]): number[] {
  const counts: number[] = [];
  for (const node of nodes) {
    const { parent } = node;
    const [above, loops] = [parent ? (counts[parent.index] ?? 1) : 1, loopsOf(node)];
    const perParentLoop = loops / Math.max(1, parent ? loopsOf(parent) : 1);
    let count = Math.min(above, loops);
    if (gatheredBy(node)) count = perParentLoop;
    // A Parallel Append gives each branch to only some of its processes.
    else if (parent?.type === 'Append' && parent.fields['Parallel Aware'] === true)
      count = Math.min(count, above * perParentLoop);
    counts.push(Math.max(1, count));
  }
  return counts;
}

/** Whether the node reads all its input before it returns a row. */
function isBlocking(node: ExplainNode): boolean {
  if (node.type === 'Aggregate' || node.type === 'SetOp') return node.fields.Strategy !== 'Sorted';
  return ['Sort', 'Hash', 'Bitmap Heap Scan', 'ModifyTable'].includes(node.type);
}

/** Whether a nested loop leaves its inner side at the first match. */
export function stopsAtFirstMatch(join: ExplainNode): boolean {
  const { 'Join Type': kind, 'Inner Unique': unique } = join.fields;
  return join.type === 'Nested Loop' && (kind === 'Semi' || kind === 'Anti' || unique === true);
}

/** Whether something above may stop asking before the node runs out of rows. */
export function mayStopEarly(node: ExplainNode): boolean {
  const { parent } = node;
  if (!parent || isSubplan(node) || isBlocking(parent)) return false;
  if (parent.type === 'Limit') return true;
  if (stopsAtFirstMatch(parent) && parent.children.findLast((child) => !isSubplan(child)) === node)
    return true;
  return mayStopEarly(parent);
}

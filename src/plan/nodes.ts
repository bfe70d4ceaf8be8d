// Small questions about one node.
import { type ExplainNode, numberIn, textIn } from './explain';

export function loopsOf(node: ExplainNode): number {
  return numberIn(node.fields, 'Actual Loops') ?? 0;
}

/** A figure that EXPLAIN averages over loops, for all of them. */
export function overLoops(node: ExplainNode, key: string): number {
  return (numberIn(node.fields, key) ?? 0) * loopsOf(node);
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

/** How many processes ran each node side by side. Their times overlap, so a sum over loops overstates. */
export function processCounts(nodes: readonly ExplainNode[]): number[] {
  const counts: number[] = [];
  for (const node of nodes) {
    const { parent } = node;
    const gathered = parent && isGather(parent) && !isSubplan(node) && loopsOf(parent) > 0;
    const inherited = parent ? (counts[parent.index] ?? 1) : 1;
    counts.push(gathered ? Math.max(1, loopsOf(node) / loopsOf(parent)) : inherited);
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

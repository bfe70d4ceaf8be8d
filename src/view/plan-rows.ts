// Which rows of a plan are on show. A large plan starts with its trivial branches folded.
import type { Plan, PlanNode } from '../record/plan';
import { sum } from '../statistics';

export interface PlanRow {
  node: PlanNode;
  index: number;
  position: number;
  siblings: number;
  /** Absent on a leaf. */
  branch?: {
    expanded: boolean;
    nodes: number;
    share: number;
    /** The smaller children, where there are too many to list at first. */
    rest?: { children: number; share: number; shown: boolean };
  };
}

const LARGE_PLAN = 40;
const TRIVIAL_PERCENT = 2;
const CHILDREN_SHOWN = 10;

export function isLarge(plan: Plan): boolean {
  return plan.nodes.length > LARGE_PLAN;
}

export function bestShare({ correctedShare, share }: PlanNode): number {
  return correctedShare ?? share ?? 0;
}

/** Nearest first. A parent always stands before its child, so a damaged record cannot make this loop. */
export function ancestorsOf({ nodes }: Plan, index: number): number[] {
  const ancestors: number[] = [];
  let child = index;
  for (
    let parent = nodes[child]?.parent;
    parent !== undefined && parent < child;
    parent = nodes[child]?.parent
  ) {
    ancestors.push(parent);
    child = parent;
  }
  return ancestors;
}

/** What the reader has opened or closed: a node's details, its branch, or the rest of its children. */
type Chosen = (index: number, part?: 'branch' | 'rest') => boolean | undefined;

interface Subtree {
  node: PlanNode;
  index: number;
  children: Subtree[];
  /** The nodes below this one, and their share. */
  below: number;
  share: number;
  /** Something below it is the hottest node, or has advice. */
  matters: boolean;
}

function subtreesOf(plan: Plan, advised: Set<number | undefined>): Subtree[] {
  const all = plan.nodes.map((node, index): Subtree => ({
    node,
    index,
    children: [],
    below: 0,
    share: 0,
    matters: false,
  }));
  const parentOf = ({ node: { parent }, index }: Subtree): Subtree | undefined =>
    parent !== undefined && parent < index ? all[parent] : undefined;
  for (const tree of all) parentOf(tree)?.children.push(tree);
  for (const tree of all.toReversed()) {
    const parent = parentOf(tree);
    if (!parent) continue;
    parent.below += tree.below + 1;
    parent.share += wholeShare(tree);
    parent.matters ||= tree.matters || advised.has(tree.index);
  }
  return all.filter((tree) => !parentOf(tree));
}

function wholeShare({ node, share }: Subtree): number {
  return share + bestShare(node);
}

export function visibleRows(plan: Plan, chosen: Chosen): PlanRow[] {
  const advised = new Set([plan.hottest, ...plan.advice.map(({ node }) => node)]);
  const folds = isLarge(plan) && plan.basis !== 'none';
  const rows: PlanRow[] = [];

  // A partitioned table has hundreds of children, among which the few that matter would be lost.
  const smallerOf = (children: Subtree[]): Subtree[] =>
    folds && children.length > 2 * CHILDREN_SHOWN
      ? children
          .toSorted((a, b) => wholeShare(b) - wholeShare(a))
          .slice(CHILDREN_SHOWN)
          .filter(({ index, matters }) => !matters && !advised.has(index))
      : [];

  function add(
    { node, index, children, below, share, matters }: Subtree,
    position: number,
    siblings: number,
  ): void {
    const expanded =
      chosen(index, 'branch') ?? (!folds || index === 0 || matters || share >= TRIVIAL_PERCENT);
    const smaller = new Set(smallerOf(children));
    const shown = chosen(index, 'rest') ?? false;
    const rest =
      smaller.size > 0
        ? { children: smaller.size, share: sum([...smaller].map(wholeShare)), shown }
        : undefined;
    rows.push({
      node,
      index,
      position,
      siblings,
      branch: below > 0 ? { expanded, nodes: below, share, rest } : undefined,
    });
    if (!expanded) return;
    children.forEach((child, at) => {
      const visited = (chosen(child.index) ?? chosen(child.index, 'branch')) !== undefined;
      if (shown || visited || !smaller.has(child)) add(child, at + 1, children.length);
    });
  }

  for (const root of subtreesOf(plan, advised)) add(root, 1, 1);
  return rows;
}

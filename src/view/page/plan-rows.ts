// Which rows of a plan are on show. A large plan starts with its trivial branches folded.
import type { Plan, PlanNode } from '../../record/plan';

export interface PlanRow {
  node: PlanNode;
  index: number;
  position: number;
  siblings: number;
  /** Absent on a leaf. */
  branch?: { expanded: boolean; nodes: number; share: number };
}

const LARGE_PLAN = 40;
const TRIVIAL_PERCENT = 2;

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

/** `chosen` says whether the reader has expanded or folded a node. */
export function visibleRows(plan: Plan, chosen: (index: number) => boolean | undefined): PlanRow[] {
  const advised = new Set([plan.hottest, ...plan.advice.map(({ node }) => node)]);
  const entries = plan.nodes.map((node, index) => ({
    node,
    index,
    position: 1,
    children: 0,
    below: 0,
    share: 0,
    matters: false,
    showsChildren: false,
  }));
  const parentOf = ({
    node: { parent },
    index,
  }: (typeof entries)[number]): (typeof entries)[number] | undefined =>
    parent !== undefined && parent < index ? entries[parent] : undefined;

  for (const entry of entries.toReversed()) {
    const parent = parentOf(entry);
    if (!parent) continue;
    parent.children += 1;
    entry.position = parent.children;
    parent.below += entry.below + 1;
    parent.share += entry.share + bestShare(entry.node);
    parent.matters ||= entry.matters || advised.has(entry.index);
  }

  const folds = isLarge(plan) && plan.basis !== 'none';
  return entries.flatMap((entry) => {
    const { node, index, below, share, matters } = entry;
    const parent = parentOf(entry);
    if (parent && !parent.showsChildren) return [];
    const expanded = chosen(index) ?? (!folds || !parent || matters || share >= TRIVIAL_PERCENT);
    entry.showsChildren = expanded;
    const siblings = parent?.children ?? 1;
    // Positions were counted from the last child.
    const position = siblings + 1 - entry.position;
    return {
      node,
      index,
      position,
      siblings,
      branch: below > 0 ? { expanded, nodes: below, share } : undefined,
    };
  });
}

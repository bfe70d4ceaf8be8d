// What an advisor is, and what it gives back.
import type { PlanContext } from './context';
import type { Proposal } from './cures/cure';
import type { ExplainNode } from './explain';

export interface Suggestion {
  node?: ExplainNode;
  /** The time that it is about, which decides whether it is worth saying. */
  ms: number;
  /** True when the fault is real, but the plan does not show that mending it would save that time. */
  unproven?: boolean;
  headline: string;
  message: string;
  /** The best first. */
  remedies: Proposal[];
  /** In place of its advisor's. */
  explains?: readonly string[];
}

export interface Advisor {
  /** The finding's id. */
  id: string;
  title: string;
  ruledOut: string;
  /** Ids of the findings that are its symptoms. */
  explains?: readonly string[];
  /** Why this plan cannot rule the fault out. The default is that the statement was not run. */
  blindSpot?(context: PlanContext): string | undefined;
  /** It is also asked about a plan that was not run. */
  foresees?: boolean;
  advise(context: PlanContext): Suggestion[];
}

export const BLOCK_BYTES = 8192;
export const ASK_THE_SERVER = 'Only the server can tell. Investigate the statement there.';

/** Whatever grows with the work that a statement does, and so is a symptom where that work is needless. */
export const COSTS_OF_WORK = [
  ...['cpu-contention', 'cpu-throttled', 'cpu-steal', 'memory-reclaim', 'slow-storage', 'internal-wait'],
  ...['cold-reads', 'workers-not-launched', 'jit-overhead', 'statement-failed'],
];
/** What a plan that reads needless rows then does with them. */
export const COSTS_OF_ROWS = [
  ...COSTS_OF_WORK,
  ...[
    'disk-spill',
    'lossy-bitmap',
    'heap-fetches',
    'nested-loop',
    'repeated-subplan',
    'toast-reads',
    'costly-function',
  ],
];
/** What follows from the planner's wrong choice. */
export const COSTS_OF_PLAN = [...COSTS_OF_ROWS, 'wasteful-scan', 'inefficient-index'];

/** Runs `check` on each node of the given types. */
export function eachNode(
  types: readonly string[],
  check: (node: ExplainNode, context: PlanContext) => Suggestion | undefined,
): Advisor['advise'] {
  return (context) =>
    context.nodes.flatMap((node) => (types.includes(node.type) && check(node, context)) || []);
}

export function whyNotRun({ plan, unfinishedMs, catalogue }: PlanContext): string | undefined {
  if (plan.executed) return undefined;
  if (unfinishedMs !== undefined)
    return 'The statement takes too long to measure its plan, so there is only the estimate.';
  return catalogue
    ? 'Only the estimated plan is known.'
    : 'The statement was not run. Use `EXPLAIN (ANALYZE, BUFFERS)`.';
}

export function whyNoBlocks(context: PlanContext): string | undefined {
  return (
    whyNotRun(context) ??
    (context.plan.nodes[0]?.buffers
      ? undefined
      : 'The plan shows no buffers. Use `EXPLAIN (ANALYZE, BUFFERS)`.')
  );
}

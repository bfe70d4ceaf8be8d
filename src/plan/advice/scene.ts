// What an advisor may look at, and what it gives back.
import type { Advice, Plan, PlanNode } from '../../record/plan';
import { sum } from '../../statistics';
import { formatFigure } from '../../units';
import { type Explain, type ExplainNode, numberIn } from '../explain';
import { labelOf, tableOf } from '../label';
import { inputsOf, overLoops, processCounts, totalRows } from '../nodes';

export interface TableFacts {
  /** As the planner last saw it; absent if it never has. */
  rows?: number;
  analyzed: boolean;
  changedSinceAnalyze: number;
  /** Index names by their first column or expression. */
  indexes: ReadonlyMap<string, string>;
  /** Columns that an index cannot serve once they are cast to text, quoted as in a plan. */
  nonText?: readonly string[];
}

/** What only a live server can add to a plan. */
export interface ServerFacts {
  /** By `tableOf(node)`. */
  tables?: ReadonlyMap<string, TableFacts>;
  settings?: Readonly<Record<string, string | null>>;
  /** The run that met the caches as they were. */
  firstRun?: Explain;
}

export interface Scene extends ServerFacts {
  nodes: readonly ExplainNode[];
  plan: Plan;
  wholeMs: number;
  shown(node: ExplainNode): PlanNode | undefined;
  /** Corrected where there is a correction. In a plan with no times, a guess that only tells trivial from not. */
  selfMs(node: ExplainNode): number;
  subtreeMs(node: ExplainNode): number;
  processes(node: ExplainNode): number;
  table(node: ExplainNode): TableFacts | undefined;
}

export interface Suggestion extends Pick<Advice, 'headline' | 'message' | 'remedy' | 'code'> {
  node?: ExplainNode;
  /** The time that it is about, which decides whether it is worth saying. */
  ms: number;
  /** True when the fault is real, but the plan does not show that mending it would save that time. */
  unproven?: boolean;
}

export interface Advisor {
  /** The finding's id. */
  id: string;
  /** Why this plan cannot show the fault. The default is that the statement was not run. */
  blindSpot?(scene: Scene): string | undefined;
  advise(scene: Scene): Suggestion[];
}

export const BLOCK_BYTES = 8192;
const TYPICAL_ROW_MS = 0.0001;

export const count = (value: number): string => formatFigure(Math.round(value), 'count');
export const ms = (value: number): string => formatFigure(value, 'ms');
export const bytes = (value: number): string => formatFigure(value, 'bytes');
export const named = (node: ExplainNode): string => `\`${labelOf(node)}\``;

export function figureOf(node: ExplainNode, key: string): number {
  return numberIn(node.fields, key) ?? 0;
}

/** Runs `check` on each node of the given types. */
export function eachNode(
  types: readonly string[],
  check: (node: ExplainNode, scene: Scene) => Suggestion | undefined,
): Advisor['advise'] {
  return (scene) => scene.nodes.flatMap((node) => (types.includes(node.type) && check(node, scene)) || []);
}

function guessedMs(nodes: readonly ExplainNode[], plan: Plan): number[] {
  const rows = nodes.map(
    (node) =>
      totalRows(node) + overLoops(node, 'Rows Removed by Filter') + sum(inputsOf(node).map(totalRows)),
  );
  // A unit of the planner's cost is about ten rows' work.
  if (!plan.executed)
    return plan.nodes.map(({ share = 0 }) => (share / 10) * (plan.nodes[0]?.cost ?? 0) * TYPICAL_ROW_MS);
  const rowMs = plan.executionMs === undefined ? TYPICAL_ROW_MS : plan.executionMs / Math.max(1, sum(rows));
  return rows.map((handled) => handled * rowMs);
}

export function sceneOf({ nodes }: Explain, plan: Plan, server: ServerFacts): Scene {
  const self =
    plan.basis === 'time'
      ? plan.nodes.map((node) => node.correctedSelfMs ?? node.selfMs ?? 0)
      : guessedMs(nodes, plan);
  const processes = processCounts(nodes);
  const subtree = [...self];
  for (const { index, parent } of nodes.toReversed()) {
    if (parent) subtree[parent.index] = (subtree[parent.index] ?? 0) + (subtree[index] ?? 0);
  }
  return {
    ...server,
    nodes,
    plan,
    wholeMs: plan.correction?.executionMs ?? plan.executionMs ?? sum(self),
    shown: (node) => plan.nodes[node.index],
    selfMs: (node) => self[node.index] ?? 0,
    subtreeMs: (node) => subtree[node.index] ?? 0,
    processes: (node) => processes[node.index] ?? 1,
    table: (node) => server.tables?.get(tableOf(node) ?? ''),
  };
}

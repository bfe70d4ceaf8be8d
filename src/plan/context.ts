// A plan with all that is known around it, for advice to look at.
import type { Plan, PlanNode } from '../record/plan';
import type { WrittenStatement } from '../sql/written';
import { sum } from '../statistics';
import { type Catalogue, type Named, sqlNameOf, type Table, type TableOutline } from './catalogue';
import { expressionsOf } from './conditions/printed';
import { type Explain, type ExplainNode, numberIn, textIn } from './explain';
import { tableOf } from './label';
import { inputsOf, isGather, loopsOf, overLoops, processCounts } from './nodes';

/** How many of a table's sampled rows meet each condition, by its SQL. */
export interface TableSample {
  table: string;
  rows: number;
  matches: Record<string, number>;
}

/** Sequential scans that the statement caused and its plan does not show. */
export interface InnerScan extends Named {
  scans: number;
  rows: number;
}

/** What only a live server can add to a plan. */
export interface Background {
  catalogue?: Catalogue;
  statement?: WrittenStatement;
  samples?: TableSample[];
  /** The values of expressions such as `now() - interval '1 day'`, by their SQL. */
  constants?: Record<string, string>;
  innerScans?: InnerScan[];
  /** The run that met the caches as they were. */
  firstRun?: Explain;
  /** An earlier, plain run that met them, and how long it waited for files. */
  coldRun?: { ms: number; diskWaitMs: number };
  /** The execution without the timer, where the plan's own times are not corrected. */
  untimedMs?: number;
  /** The statement ran this long and was stopped, so the plan is an estimate. */
  unfinishedMs?: number;
  /** The plan that PostgreSQL's default settings would give. */
  withDefaults?: Explain;
  /** For a statement with parameters: which plan this is, and the other one. */
  prepared?: { isGeneric: boolean; other?: Explain; stoppedAtMs?: number };
  subtransactionLookups?: number;
  deferredUnchecked?: boolean;
}

export interface PlanContext extends Background {
  nodes: readonly ExplainNode[];
  fields: Explain['fields'];
  plan: Plan;
  wholeMs: number;
  shown(node: ExplainNode): PlanNode | undefined;
  /** Without the timer's cost where that is known. In a plan with no times, a guess. */
  selfMs(node: ExplainNode): number;
  subtreeMs(node: ExplainNode): number;
  processes(node: ExplainNode): number;
  /** Over all processes. Like `rows`, it is the planner's figure in a plan that was not run. */
  loops(node: ExplainNode): number;
  /** Over all loops. */
  rows(node: ExplainNode): number;
  /** Its own, without its children's. */
  blocks(node: ExplainNode): number | undefined;
  outline(table: ExplainNode | Named): TableOutline | undefined;
  table(table: ExplainNode | Named): Table | undefined;
}

const TYPICAL_ROW_MS = 0.0001;
const ROWS_A_BLOCK = 20;

export function figureOf(node: ExplainNode, key: string): number {
  return numberIn(node.fields, key) ?? 0;
}

function expectedLoops(nodes: readonly ExplainNode[]): number[] {
  const inputs = nodes.map(inputsOf);
  const loops: number[] = [];
  const rowsOf = (node: ExplainNode | undefined): number =>
    node ? Math.max(1, figureOf(node, 'Plan Rows')) : 1;
  for (const node of nodes) {
    const { parent, fields } = node;
    const [outer, inner] = inputs[parent?.index ?? -1] ?? [];
    const above = loops[parent?.index ?? -1] ?? 1;
    const name = textIn(fields, 'Subplan Name');
    const isHashed = parent && name && expressionsOf(parent).includes(`hashed ${name})`);
    if (!parent || parent.type === 'Materialize' || isHashed) loops.push(1);
    else if (fields['Parent Relationship'] === 'SubPlan') loops.push(above * rowsOf(outer ?? parent));
    else if (isGather(parent)) loops.push(above * (1 + figureOf(parent, 'Workers Planned')));
    else loops.push(parent.type === 'Nested Loop' && node === inner ? above * rowsOf(outer) : above);
  }
  return loops;
}

/** A node's cost holds its children's as often as it runs them. */
function expectedWork(nodes: readonly ExplainNode[], loops: readonly number[]): number[] {
  const whole = figureOf(nodes[0] as ExplainNode, 'Total Cost');
  const processes = (node: ExplainNode | undefined): number =>
    node?.parent
      ? isGather(node.parent)
        ? 1 + figureOf(node.parent, 'Workers Planned')
        : processes(node.parent)
      : 1;
  const total = (node: ExplainNode): number =>
    Math.min(whole, (figureOf(node, 'Total Cost') * (loops[node.index] ?? 1)) / processes(node));
  return nodes.map((node) => Math.max(0, total(node) - sum(node.children.map(total))));
}

function countedWork(nodes: readonly ExplainNode[], plan: Plan): number[] {
  return nodes.map((node) => {
    const { hit = 0, read = 0 } = plan.nodes[node.index]?.buffers ?? {};
    const removed =
      overLoops(node, 'Rows Removed by Filter') + overLoops(node, 'Rows Removed by Join Filter');
    const rows = sum([node, ...inputsOf(node)].map((each) => overLoops(each, 'Actual Rows')));
    return rows + removed + ROWS_A_BLOCK * (hit + read);
  });
}

function timesOf(
  nodes: readonly ExplainNode[],
  plan: Plan,
  loops: number[],
  background: Background,
): { self: number[]; wholeMs: number } {
  const { untimedMs = Infinity, unfinishedMs } = background;
  if (plan.basis === 'time') {
    const timedMs = plan.correction?.executionMs ?? plan.executionMs ?? 0;
    const scale = Math.min(1, untimedMs / (timedMs || 1));
    const self = plan.nodes.map((node) => scale * (node.correctedSelfMs ?? node.selfMs ?? 0));
    return { self, wholeMs: scale * timedMs };
  }
  const work = plan.executed ? countedWork(nodes, plan) : expectedWork(nodes, loops);
  // A unit of the planner's cost is about a hundred rows' work.
  const wholeMs = plan.executionMs ?? unfinishedMs ?? sum(work) * TYPICAL_ROW_MS * (plan.executed ? 1 : 100);
  const allWork = sum(work) || 1;
  return { self: work.map((part) => (wholeMs * part) / allWork), wholeMs };
}

export function contextOf({ nodes, fields }: Explain, plan: Plan, background: Background): PlanContext {
  const loops = plan.executed ? nodes.map(loopsOf) : expectedLoops(nodes);
  const { self, wholeMs } = timesOf(nodes, plan, loops, background);
  const processes = processCounts(nodes);
  const subtree = [...self];
  for (const { index, parent } of nodes.toReversed()) {
    if (parent) subtree[parent.index] = (subtree[parent.index] ?? 0) + (subtree[index] ?? 0);
  }
  const tables = new Map(background.catalogue?.tables?.map((table) => [sqlNameOf(table), table]));
  const outline: PlanContext['outline'] = (table) =>
    tables.get('fields' in table ? (tableOf(table) ?? '') : sqlNameOf(table));
  return {
    ...background,
    nodes,
    fields,
    plan,
    wholeMs,
    shown: (node) => plan.nodes[node.index],
    selfMs: (node) => self[node.index] ?? 0,
    subtreeMs: (node) => subtree[node.index] ?? 0,
    processes: (node) => processes[node.index] ?? 1,
    loops: (node) => loops[node.index] ?? 0,
    rows: (node) => figureOf(node, plan.executed ? 'Actual Rows' : 'Plan Rows') * (loops[node.index] ?? 0),
    blocks(node) {
      const buffers = plan.nodes[node.index]?.buffers;
      return buffers && buffers.hit + buffers.read;
    },
    outline,
    table(table) {
      const found = outline(table);
      return found && 'columns' in found ? (found as Table) : undefined;
    },
  };
}

/** Several advisors ask the same question of one plan. */
export function once<Answer>(ask: (context: PlanContext) => Answer): (context: PlanContext) => Answer {
  const answers = new WeakMap<PlanContext, Answer>();
  return (context) => {
    if (!answers.has(context)) answers.set(context, ask(context));
    return answers.get(context) as Answer;
  };
}

// From EXPLAIN's tree to the plan that is stored and shown.
import type { Plan, PlanNode } from '../record/plan';
import { sum } from '../statistics';
import { clockReadsOf, possibleDistortion } from './clock-reads';
import { detailsOf } from './details';
import { type Explain, type ExplainNode, groupIn, numberIn, textIn } from './explain';
import { labelOf } from './label';
import { hasTime } from './nodes';
import { overlapsOf } from './parallel';
import { subplanUsersOf } from './subplan-users';
import { jitPhaseMs, type Times, timesOf } from './times';
import { buffersOf, ioMsOf } from './usage';

/** To a tenth of a microsecond, which keeps float noise out of the record. */
export function tidy(value: number): number {
  return Math.round(value * 1e4) / 1e4;
}

export function percentOf(part: number, whole: number): number {
  return whole > 0 ? tidy((100 * part) / whole) : 0;
}

export function indexOfLargest(values: readonly number[]): number {
  return values.reduce((best, value, index) => (value > (values[best] ?? 0) ? index : best), 0);
}

function describeNode(node: ExplainNode): PlanNode {
  const { fields } = node;
  const loops = numberIn(fields, 'Actual Loops');
  const rows = numberIn(fields, 'Actual Rows');
  const estimatedRows = numberIn(fields, 'Plan Rows');
  const planned = numberIn(fields, 'Workers Planned');
  // These always print no rows, whatever they handled.
  const countsRows = !['BitmapAnd', 'BitmapOr', 'ModifyTable'].includes(node.type);
  const comparable = countsRows && loops && rows !== undefined && estimatedRows !== undefined;
  return {
    type: node.type,
    label: labelOf(node),
    parent: node.parent?.index,
    depth: node.depth,
    subplan: textIn(fields, 'Subplan Name'),
    relation: textIn(fields, 'Relation Name'),
    rows,
    loops,
    neverExecuted: loops === 0 || undefined,
    estimatedRows,
    estimateRatio: comparable ? Math.max(1, rows) / Math.max(1, estimatedRows) : undefined,
    cost: numberIn(fields, 'Total Cost'),
    workers: planned === undefined ? undefined : { planned, launched: numberIn(fields, 'Workers Launched') },
    details: detailsOf(fields),
  };
}

/** What a node adds to its children's cost. A Limit, which costs less than its child, adds none. */
function ownCosts(nodes: readonly ExplainNode[]): number[] {
  const costOf = (node: ExplainNode): number => numberIn(node.fields, 'Total Cost') ?? 0;
  return nodes.map((node) => Math.max(0, costOf(node) - sum(node.children.map(costOf))));
}

/** Without advice. `measured` stands in for the plan's own times, when they come from several runs. */
export function buildPlan(explain: Explain, measured?: Times): Plan {
  const { nodes, fields } = explain;
  const users = subplanUsersOf(nodes[0]);
  const times = measured ?? timesOf(explain, users);
  const executed = nodes.some((node) => numberIn(node.fields, 'Actual Loops') !== undefined);
  const reads = executed ? clockReadsOf(explain, users) : undefined;
  const [buffers, ioMs] = [buffersOf(nodes, users), ioMsOf(nodes, users)];

  const amounts = times?.selfMs ?? ownCosts(nodes);
  const outside = times?.outside ?? [];
  const whole = sum(amounts) + sum(outside.map(({ ms }) => ms));
  const basis = times ? 'time' : whole > 0 ? 'cost' : 'none';
  const overlaps = overlapsOf(nodes);
  const functions = numberIn(groupIn(fields, 'JIT'), 'Functions');
  const at = (values: readonly number[] | undefined, index: number): number | undefined =>
    values && tidy(values[index] ?? 0);

  return {
    // A spread would give each node a hidden class of its own, which doubles the memory that a plan holds.
    nodes: nodes.map((node, index) =>
      Object.assign(describeNode(node), {
        totalMs: hasTime(node) ? at(times?.totalMs, index) : undefined,
        selfMs: hasTime(node) ? at(times?.selfMs, index) : undefined,
        share:
          basis === 'none' || (times && !hasTime(node)) ? undefined : percentOf(amounts[index] ?? 0, whole),
        clockReads: reads?.byNode[index],
        buffers: buffers?.[index],
        ioMs: at(ioMs, index),
      }),
    ),
    basis,
    executed,
    planningMs: numberIn(fields, 'Planning Time'),
    executionMs: times ? tidy(whole) : numberIn(fields, 'Execution Time'),
    outside: outside.map((part) => ({ ...part, ms: tidy(part.ms), share: percentOf(part.ms, whole) })),
    hottest: basis === 'none' ? undefined : indexOfLargest(amounts),
    jit: functions === undefined ? undefined : { functions, totalMs: jitPhaseMs(fields, 'Total') },
    timer: reads && {
      clockReads: reads.total,
      note: possibleDistortion(reads.total, [
        ...(times?.selfMs ?? []).map((ms, index) => ({
          ms,
          reads: (reads.byNode[index] ?? 0) / (overlaps[index] ?? 1),
        })),
        { ms: sum(outside.map(({ ms }) => ms)), reads: reads.executor },
      ]),
    },
    advice: [],
    details: detailsOf(fields),
  };
}

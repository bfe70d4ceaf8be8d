// Splits one execution into parts that are never negative and add up to the whole.
import type { Outside } from '../record/plan';
import { sum } from '../statistics';
import { type Explain, type ExplainNode, type Fields, groupIn, groupsIn, numberIn, textIn } from './explain';
import { hasTime, inRunningOrder, loopsOf, overLoops, processCounts } from './nodes';
import { overlapsOf } from './parallel';
import { nestedIn, type SubplanUsers, selfAmounts } from './self-amounts';

export type OutsideTime = Pick<Outside, 'kind' | 'label' | 'ms' | 'calls'>;

export interface Times {
  /** By node index. */
  totalMs: number[];
  selfMs: number[];
  /** The executor's own part is always there, and last. */
  outside: OutsideTime[];
}

/** EXPLAIN prints the average loop to a microsecond, so a million loops are known only to half a second. */
export function roundingMs(nodes: readonly ExplainNode[]): number[] {
  const overlaps = overlapsOf(nodes);
  return nodes.map((node) => (0.0005 * loopsOf(node)) / (overlaps[node.index] ?? 1));
}

/** Elapsed time with children, moved within its rounding until every node holds its children. */
function elapsedTotals(nodes: readonly ExplainNode[], users: SubplanUsers): number[] {
  const overlaps = overlapsOf(nodes);
  const rounding = roundingMs(nodes);
  const totals = nodes.map((node) => overLoops(node, 'Actual Total Time') / (overlaps[node.index] ?? 1));
  const floors = nodes.map(() => 0);
  const totalOf = (node: ExplainNode): number => totals[node.index] ?? 0;
  const floorOf = (node: ExplainNode): number => floors[node.index] ?? 0;

  for (const node of nodes.toReversed()) {
    const children = nestedIn(node, users);
    // A node whose figures were cut off took at least what its children did.
    const printed = hasTime(node) ? totalOf(node) : sum(children.map(totalOf));
    const slack = rounding[node.index] ?? 0;
    const total = Math.min(printed + slack, Math.max(printed, sum(children.map(totalOf))));
    totals[node.index] = total;
    floors[node.index] = Math.min(total, Math.max(printed - slack, sum(children.map(floorOf))));
  }
  for (const node of nodes) {
    const children = nestedIn(node, users);
    const [room, wanted, least] = [totalOf(node), sum(children.map(totalOf)), sum(children.map(floorOf))];
    if (wanted <= room) continue;
    for (const child of children) {
      const floor = floorOf(child);
      totals[child.index] =
        least > room
          ? (floor * room) / least
          : floor + ((totalOf(child) - floor) * (room - least)) / (wanted - least);
    }
  }
  return totals;
}

/** PostgreSQL 17 made `Generation` a group. */
export function jitPhaseMs(fields: Fields, phase: string): number | undefined {
  const timing = groupIn(groupIn(fields, 'JIT'), 'Timing');
  return numberIn(timing, phase) ?? numberIn(groupIn(timing, phase), 'Total');
}

function triggerLabel(trigger: Fields): string {
  const [constraint, relation] = [textIn(trigger, 'Constraint Name'), textIn(trigger, 'Relation')];
  const name = constraint ? `for constraint ${constraint}` : (textIn(trigger, 'Trigger Name') ?? '');
  return `Trigger ${name}${relation ? ` on ${relation}` : ''}`;
}

/** Moves triggers, JIT and serialization out of the nodes, or out of the time around them, that hid them. */
function takeOutside({ nodes, fields }: Explain, selfMs: number[]): OutsideTime[] {
  const executionMs = numberIn(fields, 'Execution Time');
  let around = executionMs === undefined ? Infinity : Math.max(0, executionMs - sum(selfMs));
  const selfOf = (node: ExplainNode): number => selfMs[node.index] ?? 0;
  const takeAround = (ms: number): number => {
    const taken = Math.min(ms, around);
    around -= taken;
    return taken;
  };
  const takeFrom = (node: ExplainNode | undefined, ms: number): number => {
    if (!node) return 0;
    const taken = Math.min(ms, selfOf(node));
    selfMs[node.index] = selfOf(node) - taken;
    return taken;
  };
  const outside: OutsideTime[] = [];

  const serializationMs = numberIn(groupIn(fields, 'Serialization'), 'Time');
  if (serializationMs !== undefined) {
    outside.push({ kind: 'serialization', label: 'Converting the result', ms: takeAround(serializationMs) });
  }

  // AFTER triggers run once the plan has ended and BEFORE triggers inside it. EXPLAIN does not say which is which.
  const writers = nodes.filter((node) => node.type === 'ModifyTable');
  for (const trigger of groupsIn(fields, 'Triggers')) {
    const ms = numberIn(trigger, 'Time') ?? 0;
    const writer = writers.find((node) => selfOf(node) >= ms);
    const inside = writer && ms > around ? takeFrom(writer, ms) : 0;
    const calls = numberIn(trigger, 'Calls');
    outside.push({
      kind: 'trigger',
      label: triggerLabel(trigger),
      ms: inside + takeAround(ms - inside),
      calls,
    });
  }

  const jitMs = jitPhaseMs(fields, 'Total');
  if (jitMs !== undefined) {
    // Each process generates code as it starts, and compiles it inside the first node to need an expression.
    const [processes, overlap] = [Math.max(...processCounts(nodes)), Math.max(...overlapsOf(nodes))];
    const generationMs = jitPhaseMs(fields, 'Generation') ?? 0;
    const compileMs = Math.max(0, jitMs - generationMs) / overlap;
    const generated = takeAround(generationMs / processes);
    const compiler = inRunningOrder(nodes[0]).find(
      (node) => Math.min(selfOf(node), overLoops(node, 'Actual Startup Time')) >= 0.9 * compileMs,
    );
    const compiled = compiler ? takeFrom(compiler, compileMs) : takeAround(compileMs);
    outside.push({ kind: 'jit', label: 'JIT compilation', ms: generated + compiled });
  }

  outside.push({
    kind: 'executor',
    label: 'Executor start and finish',
    ms: Number.isFinite(around) ? around : 0,
  });
  return outside;
}

/** Undefined for an estimate, and under TIMING OFF. */
export function timesOf(explain: Explain, users: SubplanUsers): Times | undefined {
  const { nodes, fields } = explain;
  if (!nodes.some((node) => numberIn(node.fields, 'Actual Total Time') !== undefined)) return undefined;
  const totalMs = elapsedTotals(nodes, users);
  const unscaled = selfAmounts(nodes, totalMs, users, (node) => overLoops(node, 'Actual Startup Time'));
  const executionMs = numberIn(fields, 'Execution Time') ?? Infinity;
  const scale = sum(unscaled) > executionMs ? executionMs / sum(unscaled) : 1;
  const selfMs = unscaled.map((ms) => ms * scale);
  return { totalMs, selfMs, outside: takeOutside(explain, selfMs) };
}

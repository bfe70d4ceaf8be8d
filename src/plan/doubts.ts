// The reasons not to trust a corrected plan.
import type { Plan } from '../record/plan';
import { codeSpan } from '../record/prose';
import { formatFigure } from '../units';
import { indexOfLargest, percentOf } from './build';
import { isGather, processCounts } from './nodes';
import type { Sample } from './sample';

export const ENOUGH_RUNS = 3;
/** An error smaller than this part of the whole is not worth a warning. */
const TOLERANCE = 0.1;
const LONG_WAIT_PERCENT = 25;

export interface Amounts {
  wholeMs: number;
  overheadMs: number;
  /** What nodes owed for their reads beyond all the time they took. */
  unpaidMs: number;
}

/** A leader that works while its workers start pays for its reads out of time that it would have waited. */
function hasWaitingLeader({ explain: { nodes } }: Sample, plan: Plan): boolean {
  const processes = processCounts(nodes);
  return nodes.filter(isGather).some(({ index, children }) => {
    const { workers: { launched = 0 } = {}, correctedShare = 0 } = plan.nodes[index] ?? {};
    const leaderWorks = children.some((child) => (processes[child.index] ?? 1) > launched);
    return launched > 0 && leaderWorks && correctedShare > LONG_WAIT_PERCENT;
  });
}

export function doubtsOf(sample: Sample, plan: Plan, { wholeMs, overheadMs, unpaidMs }: Amounts): string[] {
  const matters = (ms: number): boolean => ms > TOLERANCE * wholeMs;
  const fewRuns = sample.pairs.length < ENOUGH_RUNS;
  const { label, uncertaintyMs = 0 } =
    plan.nodes[indexOfLargest(plan.nodes.map((node) => node.uncertaintyMs ?? 0))] ?? {};
  return [
    sample.planChanged &&
      'The plan, or the number of its workers, changed between runs. The commonest is shown.',
    fewRuns &&
      matters(overheadMs) &&
      `The correction rests on ${sample.pairs.length === 1 ? 'one pair' : 'two pairs'} of runs, too few to tell the timer's cost from noise.`,
    !fewRuns &&
      matters(uncertaintyMs) &&
      `The time of ${codeSpan(label ?? '')} is known only to ±${formatFigure(percentOf(uncertaintyMs, wholeMs), 'percent')} of the whole: ` +
        'the runs varied, the timer dwarfs the work, or its loops are too short for EXPLAIN to print.',
    matters(unpaidMs) &&
      'Some nodes took less time than their clock reads should have cost, so the cost was shared out unevenly.',
    matters(overheadMs) &&
      hasWaitingLeader(sample, plan) &&
      "Much of the time went on waiting for parallel workers. That can hide the timer's cost, so the nodes that they ran are less sure than shown.",
  ].filter((doubt) => typeof doubt === 'string');
}

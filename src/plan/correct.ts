// Takes the timer's cost out of a plan. What timing adds to the whole is measured, from runs with and without
// it, and is shared out by the number of clock reads that land in each node.
import type { Correction, Plan } from '../record/plan';
import { codeSpan } from '../record/prose';
import { spreadOf, sum } from '../statistics';
import { formatFigure } from '../units';
import { buildPlan, indexOfLargest, percentOf, tidy } from './build';
import { clockReadsOf } from './clock-reads';
import { doubtsOf, ENOUGH_RUNS } from './doubts';
import type { Explain } from './explain';
import { parseExplain } from './input/parse';
import { overlapsOf } from './parallel';
import { subplanUsersOf } from './subplan-users';
import { partsOf, type Runs, type Sample, sampleOf } from './sample';
import { roundingMs } from './times';

/** Few clocks are slower, so a larger gap between runs is taken for noise unless it keeps recurring. */
const SLOW_READ_MS = 0.02;
/** An emulated clock on an overloaded host is slower still, but no clock comes near this. */
const SLOWEST_READ_MS = 0.2;
/** How far a read's cost may stray from an even split between a node and its caller. */
const MODEL_ERROR = 0.05;
/** A slow read also cools the caches, so some of its cost falls on nodes by their work and not their reads. */
const SPILL_OVER = 0.1;

/** Takes `overheadMs` out by weight. What a part cannot pay falls on the others, and is `unpaidMs`. */
function takeOut(
  parts: readonly number[],
  weights: readonly number[],
  overheadMs: number,
): { corrected: number[]; unpaidMs: number } {
  const payers = parts
    .map((ms, index) => ({ ms, index, weight: weights[index] ?? 0 }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => a.ms / a.weight - b.ms / b.weight);
  const corrected = [...parts];
  const totalWeight = sum(weights);
  let [owed, weightLeft, unpaidMs] = [overheadMs, totalWeight, 0];
  for (const { ms, index, weight } of payers) {
    const paid = Math.min(ms, (owed * weight) / Math.max(weight, weightLeft));
    corrected[index] = ms - paid;
    unpaidMs += Math.max(0, (overheadMs * weight) / totalWeight - ms);
    owed -= paid;
    weightLeft -= weight;
  }
  return { corrected, unpaidMs };
}

/** About a 95% range for a typical value, from the scatter of the values. */
function marginOf(values: readonly number[]): number {
  const { median } = spreadOf(values);
  return (4 * spreadOf(values.map((value) => Math.abs(value - median))).median) / Math.sqrt(values.length);
}

/** For the nodes, then the parts outside them. */
function weightsOf({ explain, times }: Sample): number[] {
  const reads = clockReadsOf(explain, subplanUsersOf(explain.nodes[0]));
  const overlaps = overlapsOf(explain.nodes);
  return [
    ...reads.byNode.map((count, index) => count / (overlaps[index] ?? 1)),
    ...times.outside.map(({ kind, calls = 0 }) => (kind === 'executor' ? reads.executor : calls)),
  ];
}

/** A node's self time carries the rounding of its own total and of its children's. */
function roundingOfSelf({ nodes }: Explain): number[] {
  const rounding = roundingMs(nodes);
  return nodes.map((node) =>
    Math.hypot(...[node, ...node.children].map(({ index }) => rounding[index] ?? 0)),
  );
}

function hottestChange(plan: Plan, corrected: number): Correction['hottestChange'] {
  const [before, after] = [plan.nodes[plan.hottest ?? 0], plan.nodes[corrected]];
  if (!before || !after) return undefined;
  // Two nodes that are level within the uncertainty have not changed places.
  const leadMs = (after.correctedSelfMs ?? 0) - (before.correctedSelfMs ?? 0);
  if (leadMs <= Math.max(before.uncertaintyMs ?? 0, after.uncertaintyMs ?? 0)) return undefined;
  const share = (value = 0): string => formatFigure(value, 'percent');
  const note =
    `The timer blames the wrong node. EXPLAIN ANALYZE puts ${codeSpan(before.label)} first, with ${share(before.share)}; ` +
    `corrected, it has ${share(before.correctedShare)} and ${codeSpan(after.label)} has ${share(after.correctedShare)}.`;
  return { reported: plan.hottest ?? 0, corrected, note };
}

function slowestCredibleReadMs({ times, untimedMs, pairs }: Sample): number {
  const gapMs = sum(partsOf(times)) - untimedMs;
  const agreeing = pairs.filter((pair) => sum(pair.parts) - pair.untimedMs > gapMs / 2).length;
  return agreeing >= Math.max(ENOUGH_RUNS, 0.75 * pairs.length) ? SLOWEST_READ_MS : SLOW_READ_MS;
}

export function correctSample(sample: Sample): Plan {
  const plan = buildPlan(sample.explain, sample.times);
  const weights = weightsOf(sample);
  const totalWeight = sum(weights);
  const ceilingMs = totalWeight * slowestCredibleReadMs(sample);
  const overheadOf = (parts: readonly number[], untimedMs: number): number =>
    Math.min(Math.max(0, sum(parts) - untimedMs), ceilingMs);

  const parts = partsOf(sample.times);
  const overheadMs = overheadOf(parts, sample.untimedMs);
  const { corrected, unpaidMs } = takeOut(parts, weights, overheadMs);
  const wholeMs = sum(corrected);

  const overheads = sample.pairs.map((pair) => overheadOf(pair.parts, pair.untimedMs));
  const byPair = sample.pairs.map((pair, run) => {
    const own = takeOut(pair.parts, weights, overheads[run] ?? 0).corrected;
    const scale = wholeMs / (sum(own) || 1);
    return own.map((ms) => ms * scale);
  });
  const overheadMarginMs = marginOf(overheads);
  const fewRuns = sample.pairs.length < ENOUGH_RUNS;
  const rounding = roundingOfSelf(sample.explain);
  plan.nodes.forEach((node, index) => {
    const ms = corrected[index] ?? 0;
    const takenMs = (parts[index] ?? 0) - ms;
    // A node that is corrected to nothing in every run shows no scatter, but shares that of the timer's cost.
    const scatterMs = Math.max(
      marginOf(byPair.map((run) => run[index] ?? 0)),
      (overheadMarginMs * (weights[index] ?? 0)) / (totalWeight || 1),
    );
    // Too few runs show no scatter, so what was taken out may all be noise.
    const modelMs = takenMs * (fewRuns ? 1 : MODEL_ERROR) + (SPILL_OVER * overheadMs * ms) / (wholeMs || 1);
    const marginMs = Math.hypot(scatterMs, modelMs, rounding[index] ?? 0);
    node.correctedSelfMs = tidy(ms);
    node.correctedShare = percentOf(ms, wholeMs);
    node.uncertaintyMs = tidy(Math.min(marginMs, wholeMs));
  });
  plan.outside.forEach((part, index) => {
    part.correctedShare = percentOf(corrected[plan.nodes.length + index] ?? 0, wholeMs);
  });

  const hottest = indexOfLargest(corrected.slice(0, plan.nodes.length));
  plan.correction = {
    executionMs: tidy(wholeMs),
    overheadMs: tidy(overheadMs),
    uncertaintyMs: tidy(fewRuns ? overheadMs : overheadMarginMs),
    runs: sample.pairs.length,
    doubts: doubtsOf(sample, plan, { wholeMs, overheadMs, unpaidMs }),
    hottestChange: hottestChange(plan, hottest),
  };
  plan.hottest = hottest;
  if (plan.timer) {
    const reads = formatFigure(plan.timer.clockReads, 'count');
    plan.timer.note = `Timing this plan read the clock about ${reads} times, and added ${formatFigure(overheadMs, 'ms')} to its ${formatFigure(wholeMs, 'ms')}.`;
  }
  return plan;
}

/** From EXPLAIN's output for runs with and without TIMING, taken in turns. It gives no advice. */
export function correctedPlan({ timed, untimed }: Runs<string>): Plan {
  return correctSample(sampleOf({ timed: timed.map(parseExplain), untimed: untimed.map(parseExplain) }));
}

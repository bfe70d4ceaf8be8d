// Rivals take turns, so that a drift in the machine's speed falls on all alike.
import { spreadOf } from '../../src/statistics';
import { sized } from './size';

const USUAL_ROUNDS = 9;

/** Gives each measure's results, without those of a first round that only warms up. */
export async function byTurns<T>(measures: (() => T | Promise<T>)[], rounds = USUAL_ROUNDS): Promise<T[][]> {
  const results = measures.map((): T[] => []);
  const [warmUps, kept] = sized([1, rounds], [0, 1]);
  for (let round = 0; round < warmUps + kept; round++) {
    for (const [index, measure] of measures.entries()) results[index].push(await measure());
  }
  return results.map((values) => values.slice(warmUps));
}

export async function mediansOf(
  measures: (() => number | Promise<number>)[],
  rounds?: number,
): Promise<number[]> {
  return (await byTurns(measures, rounds)).map((values) => spreadOf(values).median);
}

export interface Cost {
  ms: number;
  peakMb: number;
}

/** Gives each measure's median time, and its highest peak. */
export async function costsOf(measures: (() => Promise<Cost>)[]): Promise<Cost[]> {
  return (await byTurns(measures)).map((costs) => ({
    ms: spreadOf(costs.map(({ ms }) => ms)).median,
    peakMb: Math.max(...costs.map(({ peakMb }) => peakMb)),
  }));
}

export async function elapsedMs(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

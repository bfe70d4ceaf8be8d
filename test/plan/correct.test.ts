// Constructed runs of a plan whose true times are known: 20 ms counting, 30 ms of cheap rows, 50 ms of costly ones.
import { describe, expect, test } from 'vitest';
import { correctedPlan } from '../../src/plan/correct';
import { expectWhole } from './expect';

const ROWS = 60_000;

interface Pair {
  /** How much slower than at its best the machine was for both runs. */
  pace?: number;
  /** Time lost by the timed run alone, in the costly scan. */
  stallMs?: number;
  /** The costly scan's time in both runs. */
  costlyMs?: number;
  rows?: number;
  scan?: string;
}

const node = (label: string, ms: number, rows: number, loops = 1) =>
  `${label}  (actual time=0.000..${ms.toFixed(3)} rows=${rows} loops=${loops})`;

function run(readNs: number, { pace = 1, stallMs = 0, costlyMs = 50, rows = ROWS, scan = 'Seq Scan' }: Pair) {
  const readsMs = (rows * readNs) / 1e6;
  const [cheap, costly] = [pace * (30 + readsMs), pace * costlyMs + stallMs];
  const counting = cheap + pace * (20 + readsMs);
  return `${node('Append', counting + costly, 2)}
  ->  ${node('Aggregate', counting, 1)}
        ->  ${node(`${scan} on cheap`, cheap, rows)}
  ->  ${node('Seq Scan on costly', costly, 1)}
Execution Time: ${(counting + costly).toFixed(3)} ms`;
}

function corrected(readNs: number, pairs: Pair[]) {
  const plan = correctedPlan({
    timed: pairs.map((pair) => run(readNs, pair)),
    untimed: pairs.map((pair) => run(0, { ...pair, stallMs: 0 })),
  });
  expectWhole(plan);
  return plan;
}

const steady = (count: number, pair: Pair = {}): Pair[] => Array(count).fill(pair);
const sharesOf = (plan) => plan.nodes.map(({ correctedShare }) => Math.round(correctedShare));
const TRUTH = [0, 20, 30, 50];

test.each([25, 1200, 6850, 52_000])('the true shares come back when a read takes %i ns', (readNs) => {
  expect(sharesOf(corrected(readNs, steady(7)))).toEqual(TRUTH);
});

test('a change of the hottest node is told, and only then', () => {
  const slow = corrected(1200, steady(7));
  expect(slow).toMatchObject({ hottest: 3, correction: { doubts: [], hottestChange: { reported: 2 } } });
  expect(slow.correction?.hottestChange?.note).toMatch(
    /`Seq Scan on cheap` first, with 42%.*`Seq Scan on costly` has 50%/,
  );
  expect(corrected(25, steady(7)).correction?.hottestChange).toBeUndefined();
});

test('a drifting machine and stalled runs do not move the shares', () => {
  const pairs = [
    { pace: 1.6 },
    { stallMs: 400 },
    {},
    { pace: 1.3 },
    { pace: 2 },
    { pace: 1.1 },
    { stallMs: 9 },
  ];
  expect(sharesOf(corrected(1200, pairs))).toEqual(TRUTH);
});

test('a gap that a few reads cannot explain is not blamed on the timer', () => {
  expect(corrected(25, [{ rows: 10, stallMs: 40 }]).correction?.overheadMs).toBeLessThan(1);
});

describe('the correction is doubted', () => {
  test.each<[string, number, Pair[], RegExp]>([
    ['after one pair of runs', 1200, steady(1), /rests on one pair/],
    ['when the plan changes', 1200, [...steady(4), { scan: 'Tid Scan' }], /changed between runs/],
    ['when the runs vary', 1200, [10, 30, 50, 90, 200].map((costlyMs) => ({ costlyMs })), /known only to ±/],
    ['when the timer dwarfs the work', 52_000, steady(7), /known only to ±/],
    ['when nodes are quicker than their reads', 0, steady(7, { stallMs: 90 }), /shared out unevenly/],
  ])('%s', (_, readNs, pairs, doubt) => {
    expect(corrected(readNs, pairs).correction?.doubts.join()).toMatch(doubt);
  });

  test.each([
    [2, 1],
    [1, 0],
  ])('when a leader works while it waits (%i processes)', (loops, doubts) => {
    const gather = (ms: number) => `${node('Gather', 60 + ms, 1)}
  Workers Planned: 1
  Workers Launched: 1
  ->  ${node('Partial Aggregate', ms, 1, loops)}
        ->  ${node('Parallel Seq Scan on cheap', ms / 2, ROWS, loops)}
Execution Time: ${60 + ms} ms`;
    const plan = correctedPlan({ timed: Array(5).fill(gather(80)), untimed: Array(5).fill(gather(40)) });
    expect(plan.correction?.doubts).toEqual(
      Array(doubts).fill(expect.stringContaining('waiting for parallel workers')),
    );
  });

  test('but not for one pair whose timer costs little', () => {
    expect(corrected(25, steady(1)).correction?.doubts).toEqual([]);
  });
});

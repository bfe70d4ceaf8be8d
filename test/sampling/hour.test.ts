import { expect, test } from 'vitest';
import { activityIn } from '../../src/attribution/activity';
import { divideTime } from '../../src/attribution/breakdown';
import { observationOf } from '../../src/sampling/observation';
import { waitPauseMs } from '../../src/sampling/rate';
import { sum } from '../../src/statistics';
import { busyHour, HOUR_MS, STALLS, THREADS, THROTTLED } from './busy-hour';

const { evidence, waitedMs } = busyHour();
const timeline = observationOf(evidence);

test('the pause between samples is the same after an hour as after three seconds', () => {
  expect([3000, HOUR_MS].map((elapsedMs) => waitPauseMs(elapsedMs, 0.2))).toEqual([100, 100]);
});

test('an hour fits in 10 MB', () => {
  expect(JSON.stringify(evidence, null, 2).length).toBeLessThan(10_000_000);
});

test('merging loses none of the totals, and does not favour a state', () => {
  const { waits: kept = [], main } = activityIn(timeline);
  expect(sum(kept.map(({ ms }) => ms))).toBe(waitedMs);
  expect(main?.userMs).toBeCloseTo((THREADS * HOUR_MS) / 2);
  expect(main!.runnableMs / main!.sampledMs).toBeCloseTo(0.5, 1);
});

test('each stall keeps its start and its end', () => {
  const lockMs = (fromMs: number, toMs: number) =>
    divideTime(timeline, 'host', { fromMs, toMs }).breakdown.lock;
  for (const { fromMs, toMs } of STALLS) {
    expect(lockMs(fromMs, toMs)).toBeCloseTo(toMs - fromMs);
    expect([lockMs(fromMs - 5000, fromMs), lockMs(toMs, toMs + 5000)]).toEqual([0, 0]);
  }
});

test('throttling shows in its own window, and in no other', () => {
  expect(activityIn(timeline, THROTTLED).stalls.throttledMs).toBeCloseTo(2400);
  expect(activityIn(timeline, { fromMs: 0, toMs: THROTTLED.fromMs }).stalls.throttledMs).toBe(0);
});

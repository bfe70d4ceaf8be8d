import { expect, test } from 'vitest';
import { activityIn } from '../../src/attribution/activity';
import { divideTime } from '../../src/attribution/breakdown';
import { observationOf } from '../../src/sampling/observation';
import { sum } from '../../src/statistics';
import { captured } from '../probes/triage/captured';

const timelineOf = (name: string) =>
  observationOf(captured(name).steps.find(({ id }) => id === 'time')!.evidence);

test.each(['cpu-quota', 'parallel-healthy', 'writeback'])('windows of %s add up to the whole', (name) => {
  const timeline = timelineOf(name);
  const cuts = [-Infinity, timeline.wallMs / 7, timeline.wallMs / 2, Infinity];
  const windows = cuts.slice(1).map((toMs, at) => ({ fromMs: cuts[at]!, toMs }));
  const figuresOf = ({ wallMs, main, waits = [] }: ReturnType<typeof activityIn>) => [
    wallMs,
    main!.userMs + main!.kernelMs,
    main!.runQueueMs!,
    main!.runnableMs,
    sum(waits.map(({ ms }) => ms)),
  ];
  const parts = windows.map((window) => figuresOf(activityIn(timeline, window)));
  for (const [at, whole] of figuresOf(activityIn(timeline)).entries()) {
    expect(sum(parts.map((figures) => figures[at]!))).toBeCloseTo(whole);
  }
});

test("a window's parts fill it", () => {
  const { breakdown } = divideTime(timelineOf('cpu-quota'), 'statement', { fromMs: 5000, toMs: 10_000 });
  expect(sum(Object.values(breakdown))).toBeCloseTo(5000);
  expect(breakdown.runQueue).toBeGreaterThan(2500);
});

test('counters that were read only at the ends say nothing about a window', () => {
  const timeline = timelineOf('cpu-quota');
  expect(activityIn(timeline).stalls.throttledMs).toBeGreaterThan(0);
  expect(activityIn(timeline, { fromMs: 5000, toMs: 10_000 }).stalls.throttledMs).toBeUndefined();
});

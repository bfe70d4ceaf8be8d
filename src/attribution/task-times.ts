// What the tasks of one role did within a window.
import type { Role, Span, TaskSample } from '../sampling/timeline';
import { shareInside } from './window';

/** Added up over the tasks. */
export interface TaskTimes {
  count: number;
  userMs: number;
  kernelMs: number;
  runQueueMs?: number;
  /** The time that the samples cover. */
  sampledMs: number;
  /** Sampled: time in state R. */
  runnableMs: number;
  /** Sampled: time in state D, by the kernel function that it slept in. */
  blocked: Map<string, number>;
}

const COUNTERS = ['userMs', 'kernelMs', 'runMs', 'queuedMs'] as const;

/** Undefined when no task of that role was seen. */
export function taskTimesIn(samples: readonly TaskSample[], role: Role, window: Span): TaskTimes | undefined {
  const latest = new Map<string, TaskSample>();
  const seen = new Set<string>();
  const blocked = new Map<string, number>();
  const rise = { userMs: 0, kernelMs: 0, runMs: 0, queuedMs: 0 };
  let [sampledMs, runnableMs] = [0, 0];
  for (const sample of samples.filter((each) => each.role === role)) {
    // A task that is missing from the first round was born since, with its counters at zero.
    const inFirstRound = sample.atMs - (samples[0]?.atMs ?? 0) < 1;
    const earlier = latest.get(sample.id) ?? (inFirstRound ? sample : undefined);
    latest.set(sample.id, sample);
    const fromMs = (earlier ?? sample).atMs;
    const share = shareInside(window, { fromMs, toMs: sample.atMs });
    if (share === 0) continue;
    seen.add(sample.id);
    for (const name of COUNTERS) rise[name] += share * (sample[name] - (earlier?.[name] ?? 0)) || 0;
    const weightMs = share * (sample.atMs - fromMs);
    sampledMs += weightMs;
    if (sample.state === 'R') runnableMs += weightMs;
    if (sample.state === 'D') blocked.set(sample.wchan, (blocked.get(sample.wchan) ?? 0) + weightMs);
  }
  if (seen.size === 0) return undefined;

  const tickedMs = rise.userMs + rise.kernelMs;
  const scheduled = [...latest.values()].some(({ runMs }) => runMs > 0);
  // The scheduler's total is exact. The ticks only tell how it divides.
  const cpuMs = scheduled ? rise.runMs : tickedMs;
  const kernelMs = tickedMs > 0 ? (cpuMs * rise.kernelMs) / tickedMs : 0;
  const runQueueMs = scheduled ? rise.queuedMs : undefined;
  return { count: seen.size, userMs: cpuMs - kernelMs, kernelMs, runQueueMs, sampledMs, runnableMs, blocked };
}

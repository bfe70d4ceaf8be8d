// Whatever is named more closely is taken out of the part that holds it, so the whole stays the same.
import type { Breakdown } from './breakdown';

type Cause = 'quota' | 'neighbours' | 'steal' | 'paused' | 'reclaim' | 'planning' | 'jit' | 'sending';

/** What each cause cost by its own measure. These may overlap. */
export interface Costs {
  cpuThrottledMs?: number;
  cpuContentionMs?: number;
  cpuStealMs?: number;
  writebackPauseMs?: number;
  reclaimMs?: number;
  planningMs?: number;
  jitMs?: number;
  transferMs?: number;
  executionMs?: number;
}

/** Each cause, and what is left of each part. `ownWork` is no part of its own: it lies within the CPU time. */
export function splitByCause(
  breakdown: Breakdown,
  costs: Costs,
): Breakdown & Record<Cause | 'ownWork', number> {
  const left = { ...breakdown };
  const take = (wantedMs = 0, ...sources: (keyof Breakdown)[]): number => {
    let takenMs = 0;
    for (const source of sources) {
      const ms = Math.min(left[source], wantedMs - takenMs);
      left[source] -= ms;
      takenMs += ms;
    }
    return takenMs;
  };
  const quota = take(costs.cpuThrottledMs, 'runQueue', 'unexplained');
  const neighbours = take(costs.cpuContentionMs, 'runQueue');
  const steal = take(costs.cpuStealMs, 'unexplained', 'user', 'kernel');
  const paused = take(costs.writebackPauseMs, 'dirtyPause', 'disk');
  const reclaim = take(costs.reclaimMs, 'disk', 'kernel');
  // EXPLAIN's times include any wait for a CPU, which already has its own part.
  const onCpuShare =
    1 -
    breakdown.runQueue / Math.max(breakdown.user + breakdown.kernel + breakdown.runQueue, Number.MIN_VALUE);
  const planning = take((costs.planningMs ?? 0) * onCpuShare, 'user', 'kernel', 'running');
  const jit = take((costs.jitMs ?? 0) * onCpuShare, 'user', 'kernel', 'running');
  const sending = take(
    Math.max(costs.transferMs ?? 0, breakdown.client),
    'client',
    'unexplained',
    'user',
    'kernel',
    'running',
  );

  // What only the first run pays for, such as loading the JIT compiler, is not the plan's work.
  const ownWork = Math.min(
    left.user + left.kernel + left.running,
    Math.max(0, (costs.executionMs ?? Infinity) - jit),
  );
  return { ...left, quota, neighbours, steal, paused, reclaim, planning, jit, sending, ownWork };
}

// How often samples are taken. The first seconds are denser, since a quick statement has no others. From then
// on the rate stays the same, however long the watch.

/** At first, each pause grows by the time so far divided by this. */
export const RAMP_DIVISOR = 30;
export const WAIT_PAUSE_MS = { first: 20, steady: 100 };
export const TASK_PAUSE_MS = { first: 50, steady: 250 };
export const COUNTER_PAUSE_MS = 1000;
/** A query runs inside the server's own CPU quota, so pauses are this many times its cost. */
const PAUSE_PER_COST = 50;

export function waitPauseMs(elapsedMs: number, costMs: number): number {
  const { first, steady } = WAIT_PAUSE_MS;
  return Math.max(first, costMs * PAUSE_PER_COST) + Math.min(steady - first, elapsedMs / RAMP_DIVISOR);
}

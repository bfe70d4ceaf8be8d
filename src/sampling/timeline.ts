// What happened, and when. Times are milliseconds since the workload began, so the first samples are negative.
import type { Process } from './process';

export type Files = ReadonlyMap<string, string>;

export interface Counters {
  /** The watched process. For the host, a backend that stands in for the server. */
  process?: Process;
  before: Files;
  after: Files;
  /** From one reading to the other, which is a little longer than the workload. */
  windowMs: number;
  pageBytes: number;
  /** CPU time that the watching shell and backend took. */
  watcherCpuMs: number;
  /** The part of it that was spent in the watched process's cgroup. */
  watcherQuotaMs: number;
}

export interface Span {
  fromMs: number;
  toMs: number;
}

export type Role = 'main' | 'worker';

export interface Wait {
  /** `main` is the watched backend, or any client's when the host is watched. */
  role: Role;
  /** Absent when this role may not see the session. */
  state?: string;
  type?: string;
  event?: string;
  /** Added up over the processes. */
  ms: number;
  /** The most processes seen in this wait at once. */
  processes: number;
}

export interface TaskSample {
  atMs: number;
  role: Role;
  id: string;
  state: string;
  userMs: number;
  kernelMs: number;
  /** NaN on a kernel without scheduler statistics. */
  runMs: number;
  queuedMs: number;
  /** The kernel function that it sleeps in. */
  wchan: string;
}

export interface CounterSample {
  atMs: number;
  files: Files;
}

export const HIDDEN_WCHAN = '0';
export const WCHAN_IS_HIDDEN =
  "Only the process's owner and root may see where it sleeps. Connect as one of them.";

export interface Timeline {
  /** How long the workload took. */
  wallMs: number;
  /** Each stands for the time since the sample before it, or for a quiet stretch. Absent where they are hidden. */
  waits?: (Wait & Span)[];
  tasks: TaskSample[];
  /** All the kernel's counters, just before and just after. */
  counters?: Counters;
  /** Those of stalls and throttling, in between. None beside a statement. */
  counterSamples: CounterSample[];
}

/** One entry for each wait, in the order in which they were first seen. */
export function tally(waits: readonly Wait[]): Wait[] {
  const totals = new Map<string, Wait>();
  for (const wait of waits) {
    const { role, state, type, event } = wait;
    const { ms = 0, processes = 0 } = totals.get(keyOfWait(wait)) ?? {};
    const total = { ms: ms + wait.ms, processes: Math.max(processes, wait.processes) };
    totals.set(keyOfWait(wait), { role, state, type, event, ...total });
  }
  return [...totals.values()];
}

export function keyOfWait({ role, state, type, event }: Wait): string {
  return [role, state, type, event].join();
}

// Divides the subject's wall time. Counters give the time on a CPU and in the run queue exactly; samples only
// say what the rest was spent on, and what they do not cover stays unexplained.
import type { Subject } from '../record/subject';
import { HIDDEN_WCHAN, type Span, type Timeline, type Wait } from '../sampling/timeline';
import { sum } from '../statistics';
import { activityIn, type Activity } from './activity';
import { diskActivityOf } from './disk-activity';
import type { TaskTimes } from './task-times';

const LEAST_BYTES_PER_MS = 500;

const NOTHING = {
  user: 0,
  kernel: 0,
  runQueue: 0,
  /** By SQL alone: no wait event, so on a CPU or waiting for one. */
  running: 0,
  /** An IO wait event that the page cache may well have served. */
  files: 0,
  disk: 0,
  dirtyPause: 0,
  kernelLock: 0,
  /** In state D at a hidden place, with no sign of I/O. */
  held: 0,
  lock: 0,
  lwLock: 0,
  client: 0,
  workers: 0,
  sleep: 0,
  idle: 0,
  otherWait: 0,
};

export type Shares = typeof NOTHING;
export type Breakdown = Shares & { unexplained: number };
type Kind = keyof Shares;

const KIND_OF_TYPE: Record<string, Kind> = {
  Lock: 'lock',
  LWLock: 'lwLock',
  IO: 'files',
  Client: 'client',
  Timeout: 'sleep',
  Activity: 'idle',
};
/** Asleep while another process does the I/O, so never in state D. */
const WAITS_FOR_OTHERS_IO = /^(Aio.*|BufferI[Oo]|WALWrite|WALBufMapping)$/;
const WAITS_FOR_WORKERS =
  /^(BgWorker|Bgworker|ExecuteGather|Hash|MessageQueue|Parallel|AppendReady|BtreePage)/;

function kindOf({ state, type, event = '' }: Wait): Kind {
  if (state?.startsWith('idle') || event === 'ClientRead') return 'idle';
  if (!type) return 'running';
  if (WAITS_FOR_OTHERS_IO.test(event) && (type !== 'IO' || event.startsWith('Aio'))) return 'disk';
  if (type === 'IPC' && WAITS_FOR_WORKERS.test(event)) return 'workers';
  return KIND_OF_TYPE[type] ?? 'otherWait';
}

export function longestInternalWait(waits: readonly Wait[]): string | undefined {
  const [longest] = waits
    .filter((wait) => ['lwLock', 'otherWait'].includes(kindOf(wait)))
    .sort((a, b) => b.ms - a.ms);
  return longest && `${longest.type}: ${longest.event}`;
}

function kindOfWchan(wchan: string): Kind {
  if (wchan.includes('balance_dirty_pages')) return 'dirtyPause';
  return /rwsem|mutex|mmap|munmap|lock_mm|addr_fault/.test(wchan) ? 'kernelLock' : 'disk';
}

const totalOf = (shares: Shares): number => sum(Object.values(shares));

function combine(a: Shares, b: Shares, factor: number): Shares {
  const result = { ...a };
  for (const kind of Object.keys(b) as Kind[]) result[kind] += b[kind] * factor;
  return result;
}

function atMost(shares: Shares, limitMs: number): Shares {
  const totalMs = totalOf(shares);
  return totalMs > limitMs ? combine(NOTHING, shares, limitMs / totalMs) : shares;
}

function counted(tasks: TaskTimes | undefined): Shares {
  if (!tasks) return NOTHING;
  return { ...NOTHING, user: tasks.userMs, kernel: tasks.kernelMs, runQueue: tasks.runQueueMs ?? 0 };
}

function sampled(tasks: TaskTimes | undefined, waits: readonly Wait[], role: Wait['role']): Shares {
  const shares = { ...NOTHING };
  for (const wait of waits) if (wait.role === role) shares[kindOf(wait)] += wait.ms;
  if (!tasks) return shares;
  for (const [wchan, ms] of tasks.blocked) shares[kindOfWchan(wchan)] += ms;
  return { ...shares, running: 0, files: 0 };
}

/** A cap keeps a disk's busy time low, but data still moves. */
function disksAccountFor({ counters }: Activity, waitMs: number): boolean {
  const disks = counters ? diskActivityOf(counters) : [];
  return (
    sum(disks.map(({ readMs, writeMs }) => readMs + writeMs)) >= waitMs / 2 ||
    sum(disks.map(({ readBytes, writeBytes }) => readBytes + writeBytes)) >= waitMs * LEAST_BYTES_PER_MS
  );
}

/** Two kinds of wait look like the disk, and count as it only with a sign of I/O. */
function asleepOf(activity: Activity, tasks: TaskTimes | undefined, role: Wait['role']): Shares {
  const { waits = [] } = activity;
  const shares = sampled(tasks, waits, role);
  if (!tasks || disksAccountFor(activity, shares.disk)) return shares;
  // PostgreSQL 18 waits for an I/O worker even when that only copies from the page cache.
  const files = sum(
    waits.filter((wait) => wait.role === role && wait.event?.startsWith('Aio')).map(({ ms }) => ms),
  );
  // State D is also the wait for the kernel's own locks.
  const held = waits.some(({ type }) => type === 'IO') ? 0 : (tasks.blocked.get(HIDDEN_WCHAN) ?? 0);
  return { ...shares, disk: Math.max(0, shares.disk - files - held), files, held };
}

/** `idleIsLatency`: a statement's backend is idle only while messages travel. */
function breakdownOf(activity: Activity, idleIsLatency: boolean): Breakdown {
  const { wallMs, main, workers } = activity;
  const asleep = asleepOf(activity, main, 'main');
  if (idleIsLatency) asleep.idle = 0;
  // Several threads can spend more than the wall time between them, and then it is their shares that count.
  const roomMs = Math.max(0, wallMs * (main?.count ?? 1) - totalOf(counted(main)));
  let shares = atMost(combine(counted(main), atMost(asleep, roomMs), 1), wallMs);

  // While the leader waits for its workers, the time goes wherever theirs does.
  const ofWorkers = { ...combine(counted(workers), asleepOf(activity, workers, 'worker'), 1), workers: 0 };
  if (totalOf(ofWorkers) > 0) {
    shares = combine({ ...shares, workers: 0 }, ofWorkers, shares.workers / totalOf(ofWorkers));
  }
  return { ...shares, unexplained: Math.max(0, wallMs - totalOf(shares)) };
}

/** For the host, where the sessions' waits are added up and the kernel's stall times stand for the rest. */
function hostBreakdownOf({ wallMs, waits = [], stalls }: Activity): Breakdown {
  const sessions = { ...sampled(undefined, waits, 'main'), idle: 0 };
  // A busy server always has some session in a lightweight lock, so that counts by its share of them all.
  const { lwLock, otherWait } = atMost(sessions, wallMs);
  return {
    ...NOTHING,
    runQueue: stalls.cpuMs ?? 0,
    disk: stalls.ioMs ?? 0,
    lock: Math.min(wallMs, sessions.lock),
    lwLock,
    otherWait,
    unexplained: 0,
  };
}

/** Where the time went, in a window of the timeline or in all of it. */
export function divideTime(
  timeline: Timeline,
  subject: Subject['kind'],
  window?: Span,
): { activity: Activity; breakdown: Breakdown } {
  const activity = activityIn(timeline, window);
  const breakdown =
    subject === 'host' ? hostBreakdownOf(activity) : breakdownOf(activity, subject === 'statement');
  return { activity, breakdown };
}

// The stacked bar. Whatever is named more closely is taken out of the part that holds it, so the whole stays the same.
import type { BlockOf } from '../../record/blocks';
import { cpuUseOf } from '../../attribution/cpu-use';
import type { CpuFacts } from '../cpu/waiting';
import type { MemoryFacts } from '../memory/reclaim';
import type { StorageFacts } from '../storage/waiting';
import type { Budget } from '../../attribution/breakdown';
import type { Counters } from '../../sampling/counters';
import type { PhaseFacts } from './phases';

type Parts = BlockOf<'stack'>['parts'];

/** Parts below this share are too thin to draw, and join the remainder. */
const THINNEST = 0.005;

export function wallTimeBar(
  wallMs: number,
  budget: Budget,
  facts: Partial<CpuFacts & MemoryFacts & StorageFacts & PhaseFacts>,
  ofStatement: boolean,
): { bar: BlockOf<'stack'>; ownWorkMs: number } {
  const left = { ...budget };
  const take = (wantedMs = 0, ...sources: (keyof Budget)[]): number => {
    let takenMs = 0;
    for (const source of sources) {
      const ms = Math.min(left[source], wantedMs - takenMs);
      left[source] -= ms;
      takenMs += ms;
    }
    return takenMs;
  };
  const quota = take(facts.cpuThrottledMs, 'runQueue', 'unexplained');
  const neighbours = take(facts.cpuContentionMs, 'runQueue');
  const steal = take(facts.cpuStealMs, 'unexplained', 'user', 'kernel');
  const paused = take(facts.writebackPauseMs, 'dirtyPause', 'disk');
  const reclaim = take(facts.reclaimMs, 'disk', 'kernel');
  // EXPLAIN's times include any wait for a CPU, which already has its own part.
  const onCpuShare =
    1 - budget.runQueue / Math.max(budget.user + budget.kernel + budget.runQueue, Number.MIN_VALUE);
  const planning = take((facts.planningMs ?? 0) * onCpuShare, 'user', 'kernel', 'running');
  const jit = take((facts.jitMs ?? 0) * onCpuShare, 'user', 'kernel', 'running');
  const sending = take(
    Math.max(facts.transferMs ?? 0, budget.client),
    'client',
    'unexplained',
    'user',
    'kernel',
    'running',
  );

  const named: Record<string, number> = {
    Planning: planning,
    JIT: jit,
    'User CPU': left.user,
    'Kernel CPU': left.kernel,
    'On a CPU, or waiting for one': left.running,
    'Waiting for a CPU: quota': quota,
    'Waiting for a CPU: neighbours': neighbours,
    'Waiting for a CPU: steal': steal,
    [facts.parallelWorkers ? 'Waiting for a CPU: own workers' : 'Waiting for a CPU: other']: left.runQueue,
    'Memory reclaim': reclaim,
    Disk: left.disk,
    'Files, cached or not': left.files,
    'Paused for writeback': paused,
    Locks: left.lock,
    "PostgreSQL's internal locks": left.lwLock,
    "The kernel's locks": left.kernelLock,
    'Blocked in the kernel': left.held,
    'Waiting for workers': left.workers,
    'Sending results': sending,
    Sleeping: left.sleep,
    Idle: left.idle,
    'Other waits': left.otherWait,
  };
  const parts: Parts = Object.entries(named)
    .filter(([, value]) => value > wallMs * THINNEST)
    .map(([label, value]) => ({ label, value }));
  const remainderMs = parts.reduce((rest, { value }) => rest - value, wallMs);
  const label = ofStatement ? 'Network, or not accounted for' : 'Asleep, or not accounted for';
  parts.push({ label, value: Math.max(0, remainderMs), remainder: true });
  return {
    bar: { kind: 'stack', title: 'Where the time went', unit: 'ms', parts },
    // What only the first run pays for, such as loading the JIT compiler, is not the plan's work.
    ownWorkMs: Math.min(
      left.user + left.kernel + left.running,
      Math.max(0, (facts.executionMs ?? Infinity) - jit),
    ),
  };
}

export function hostBar(counters: Counters): BlockOf<'stack'> {
  const use = cpuUseOf(counters);
  const parts: Parts = [
    { label: 'User CPU', value: use.userMs },
    { label: 'Kernel CPU', value: use.kernelMs },
    { label: 'Steal', value: use.stealMs },
    { label: 'Idle, with I/O pending', value: use.ioWaitMs },
  ].filter(({ value }) => value > 0);
  parts.push({ label: 'Idle', value: use.idleMs, remainder: true });
  return { kind: 'stack', title: "Where the CPUs' time went", unit: 'ms', parts };
}

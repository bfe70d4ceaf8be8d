// The stacked bar, which gives each part of the time its label.
import type { BlockOf } from '../../record/blocks';
import { cpuUseOf } from '../../attribution/cpu-use';
import type { Breakdown } from '../../attribution/breakdown';
import { splitByCause, type Costs } from '../../attribution/causes';
import type { Counters } from '../../sampling/timeline';

type Parts = BlockOf<'stack'>['parts'];

/** Parts below this share are too thin to draw, and join the remainder. */
const THINNEST = 0.005;

export function wallTimeBar(
  wallMs: number,
  breakdown: Breakdown,
  facts: Costs & { parallelWorkers?: number },
  ofStatement: boolean,
): { bar: BlockOf<'stack'>; ownWorkMs: number } {
  const left = splitByCause(breakdown, facts);
  const named: Record<string, number> = {
    Planning: left.planning,
    JIT: left.jit,
    'User CPU': left.user,
    'Kernel CPU': left.kernel,
    'On a CPU, or waiting for one': left.running,
    'Waiting for a CPU: quota': left.quota,
    'Waiting for a CPU: neighbours': left.neighbours,
    'Waiting for a CPU: steal': left.steal,
    [facts.parallelWorkers ? 'Waiting for a CPU: own workers' : 'Waiting for a CPU: other']: left.runQueue,
    'Memory reclaim': left.reclaim,
    Disk: left.disk,
    'Files, cached or not': left.files,
    'Paused for writeback': left.paused,
    Locks: left.lock,
    "PostgreSQL's internal locks": left.lwLock,
    "The kernel's locks": left.kernelLock,
    'Blocked in the kernel': left.held,
    'Waiting for workers': left.workers,
    'Sending results': left.sending,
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
    ownWorkMs: left.ownWork,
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

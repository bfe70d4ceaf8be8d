// Why did the subject wait for a CPU? A quota and a neighbour both show as run-queue time, so each gets only
// as much of it as its own counters can account for.
import { parsePidStat } from '../parsers/proc-pid-stat';
import { rise } from '../sampling/counters';
import type { Counters } from '../sampling/timeline';
import { workerCountOf, type Activity } from './activity';
import type { Breakdown } from './breakdown';
import { bindingQuota, hidesParents, type CpuLevel } from './cpu-quota';
import { allowedCpuUseOf, cpuUseOf, type CpuUse } from './cpu-use';
import type { TaskTimes } from './task-times';

export interface CpuWaits {
  /** Of the CPUs that the subject may run on. */
  use: CpuUse;
  /** Other processes' time on those. */
  othersMs: number;
  quota?: CpuLevel;
  throttledMs: number;
  /** Run-queue time that the quota does not explain. */
  queuedMs: number;
  /** The part of that which other processes do. */
  contentionMs: number;
  stealMs: number;
  stealShare: number;
}

const FULL_SHARE = 0.8;

const cpuMsOf = (tasks: TaskTimes | undefined): number => (tasks ? tasks.userMs + tasks.kernelMs : 0);

/** A worker's last moments fall between samples, but the postmaster counts them when it ends. */
function ownCpuMs(activity: Activity, counters: Counters): number {
  const path = `/proc/${counters.process?.parentPid}/stat`;
  const endedMs = rise(counters, (files) => parsePidStat(files.get(path) ?? '')?.endedChildrenMs) ?? 0;
  const atMostMs = workerCountOf(activity) * activity.wallMs;
  return cpuMsOf(activity.main) + Math.max(cpuMsOf(activity.workers), Math.min(endedMs, atMostMs));
}

/** Without `main`, the subject is the host. */
export function cpuWaitsOf(activity: Activity, counters: Counters, breakdown: Breakdown): CpuWaits {
  const { wallMs, main } = activity;
  const use = main ? allowedCpuUseOf(counters) : cpuUseOf(counters);
  // Busy time is counted in ticks, which a crowded hypervisor loses. Idle time is measured.
  const notIdleMs = counters.windowMs * use.count - use.idleMs - use.ioWaitMs - use.stealMs;
  const busyMs = Math.max(use.userMs + use.kernelMs, notIdleMs);
  const ownMs = main ? ownCpuMs(activity, counters) + counters.watcherCpuMs : 0;
  const othersMs = (Math.max(0, busyMs - ownMs) * wallMs) / counters.windowMs;

  // Runnable, yet neither running nor queued: stolen time, and throttling on kernels that dequeue the task.
  const onCpuMs = breakdown.user + breakdown.kernel;
  const hiddenMs = main
    ? Math.min(breakdown.unexplained, Math.max(0, main.runnableMs - onCpuMs - breakdown.runQueue))
    : 0;
  const quota = bindingQuota(counters);
  const heldMs = Math.min(quota?.stoppedMs ?? 0, main ? breakdown.runQueue + hiddenMs : wallMs);
  // Under a quota of half a CPU, each millisecond that pgplumb spends there holds the subject up for two.
  const throttledMs = Math.max(0, heldMs - counters.watcherQuotaMs / (quota?.quota ?? 1));
  const queuedMs = Math.max(0, breakdown.runQueue - heldMs);
  // A quota that cannot be read also fills the run queue, and the host's figure counts every throttled cgroup.
  // There, waiting means contention only while the CPUs are full.
  const crowded = busyMs >= FULL_SHARE * counters.windowMs * use.count || (main && !hidesParents(counters));
  // The subject may have waited behind pgplumb's own sampler, which is no neighbour.
  const samplerMs = main ? (counters.watcherCpuMs * wallMs) / counters.windowMs : 0;
  // Others kept the subject waiting for no longer than they could have filled its CPUs.
  const contentionMs = crowded ? Math.min(Math.max(0, queuedMs - samplerMs), othersMs / use.count) : 0;
  const stealShare = use.stealMs / Math.max(1, use.stealMs + busyMs);
  const stealMs = stealShare * (main ? onCpuMs + hiddenMs : Math.min(wallMs, use.stealMs + busyMs));
  return { use, othersMs, quota, throttledMs, queuedMs, contentionMs, stealMs, stealShare };
}

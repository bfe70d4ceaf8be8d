// Why did the subject wait for a CPU? A quota and a neighbour both show as run-queue time, so each gets only
// as much of it as its own counters can account for.
import * as z from 'zod';
import { parsePidStat } from '../../parsers/proc-pid-stat';
import { parseProcStat } from '../../parsers/proc-stat';
import { HOLDERS, holderOf } from '../host/limit-holder';
import type { Reading } from '../probe';
import type { Breakdown } from '../../attribution/breakdown';
import { rise, riseOf } from '../../sampling/counters';
import { type Counters } from '../../sampling/timeline';
import type { TaskTimes } from '../../attribution/task-times';
import { workerCountOf, type Activity } from '../../attribution/activity';
import {
  bindingQuota,
  hidesParents,
  NO_CGROUP,
  raisedQuota,
  seesCpuCgroup,
} from '../../attribution/cpu-quota';
import { allowedCpuUseOf, cpuUseOf } from '../../attribution/cpu-use';

export const cpuFacts = z.object({
  userCpuMs: z.number().describe('CPU time outside the kernel, parallel workers included'),
  kernelCpuMs: z.number().describe('CPU time inside the kernel, parallel workers included'),
  parallelWorkers: z.number().describe('The parallel workers that were seen'),
  cpuCount: z.number().describe('The CPUs that the subject may run on'),
  runQueueMs: z.number().describe('Wall time spent ready to run but without a CPU, whatever the reason'),
  cpuThrottledMs: z.number().describe("Wall time lost to a cgroup's CPU quota"),
  cpuContentionMs: z.number().describe('Wall time lost to other processes on the same CPUs'),
  otherCpuPercent: z.number().describe('The share of those CPUs that other processes used'),
  cpuStealMs: z.number().describe('Wall time lost to the hypervisor'),
  cpuStealPercent: z.number().describe('The share of the CPU time asked for that the hypervisor withheld'),
  cpuQuota: z.number().describe('The quota that binds, in CPUs; 0 when there is none'),
  cpuQuotaNeeded: z
    .number()
    .describe(
      'Whole CPUs to raise it to: one for each process of the subject and more than now, up to all CPUs',
    ),
  cpuQuotaCgroup: z.string().describe("The folder of that quota's cgroup"),
  cpuQuotaHolder: z.string().describe(`Where it is set: ${HOLDERS}`),
  cpuQuotaUnit: z.string().describe('That unit'),
  cpuQuotaPeriodMs: z.number().describe('The period over which it is enforced'),
  cpuQuotaHitPercent: z.number().describe('The share of periods in which it ran out'),
  cgroupVersion: z.number().describe("1 or 2, for that quota's cgroup"),
  cpuMigrations: z.number().describe('Times that the process was moved to another CPU'),
  cpuMigrationsPerSecond: z.number().describe('The same, as a rate'),
  contextSwitches: z.number().describe('Times that the process left a CPU, willingly or not'),
});
export type CpuFacts = z.infer<typeof cpuFacts>;

function hasEverCountedSteal({ after }: Counters): boolean {
  return [...parseProcStat(after.get('/proc/stat') ?? '').values()].some(({ stealMs }) => stealMs > 0);
}

const FULL_SHARE = 0.8;

const NO_STEAL =
  "This kernel has counted no steal time since boot, so its hypervisor probably reports none. Look at the hypervisor's own figure for CPU wait or ready time.";

const cpuMsOf = (tasks: TaskTimes | undefined): number => (tasks ? tasks.userMs + tasks.kernelMs : 0);

/** A worker's last moments fall between samples, but the postmaster counts them when it ends. */
function ownCpuMs(activity: Activity, counters: Counters): number {
  const path = `/proc/${counters.process?.parentPid}/stat`;
  const endedMs = rise(counters, (files) => parsePidStat(files.get(path) ?? '')?.endedChildrenMs) ?? 0;
  const atMostMs = workerCountOf(activity) * activity.wallMs;
  return cpuMsOf(activity.main) + Math.max(cpuMsOf(activity.workers), Math.min(endedMs, atMostMs));
}

function switchesOf(counters: Counters): Partial<CpuFacts> {
  const folder = `/proc/${counters.process?.pid}`;
  const switches = (kind: string): number =>
    Number(riseOf(counters, `${folder}/status`, `${kind}_ctxt_switches`));
  const cpuMigrations = riseOf(counters, `${folder}/sched`, 'se.nr_migrations');
  return {
    cpuMigrations,
    cpuMigrationsPerSecond: (1000 * Number(cpuMigrations)) / counters.windowMs,
    contextSwitches: switches('voluntary') + switches('nonvoluntary'),
  };
}

/** Without `main`, the subject is the host. `runQueueMs` is undefined where the kernel does not count it. */
export function readCpu(
  activity: Activity,
  counters: Counters,
  breakdown: Breakdown,
  runQueueMs: number | undefined,
  onBareMetal: boolean,
): Reading<CpuFacts> {
  const { wallMs, main, workers } = activity;
  const use = main ? allowedCpuUseOf(counters) : cpuUseOf(counters);
  // Busy time is counted in ticks, which a crowded hypervisor loses. Idle time is measured.
  const notIdleMs = counters.windowMs * use.count - use.idleMs - use.ioWaitMs - use.stealMs;
  const busyMs = Math.max(use.userMs + use.kernelMs, notIdleMs);
  const parallelWorkers = main ? workerCountOf(activity) : 0;
  const ownMs = main ? ownCpuMs(activity, counters) + counters.watcherCpuMs : 0;
  const othersMs = (Math.max(0, busyMs - ownMs) * wallMs) / counters.windowMs;

  // Runnable, yet neither running nor queued: stolen time, and throttling on kernels that dequeue the task.
  const onCpuMs = breakdown.user + breakdown.kernel;
  const hiddenMs = main
    ? Math.min(breakdown.unexplained, Math.max(0, main.runnableMs - onCpuMs - breakdown.runQueue))
    : 0;
  const quota = bindingQuota(counters);
  const holder = quota && holderOf(quota.folder, counters.process, 'cpu');
  // The kernel adds throttled time up over the CPUs, so the periods bound it too.
  const stoppedMs = quota ? Math.min(quota.throttledMs, quota.throttledPeriods * quota.periodMs) : 0;
  const heldMs = Math.min(stoppedMs, main ? breakdown.runQueue + hiddenMs : wallMs);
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
  const stealKnown = onBareMetal || hasEverCountedSteal(counters);

  const processes = parallelWorkers + (main?.count ?? 1);
  const selfInflicted = processes > use.count;
  const heldFromAbove =
    main !== undefined &&
    hidesParents(counters) &&
    !selfInflicted &&
    queuedMs - contentionMs > Math.max(50, wallMs / 4);
  const throttlingKnown =
    seesCpuCgroup(counters.process, counters.after) && (throttledMs > 0 || !heldFromAbove);
  return {
    facts: {
      userCpuMs: main ? main.userMs + (workers?.userMs ?? 0) : use.userMs,
      kernelCpuMs: main ? main.kernelMs + (workers?.kernelMs ?? 0) : use.kernelMs,
      parallelWorkers,
      cpuCount: use.count,
      runQueueMs,
      cpuContentionMs: runQueueMs === undefined ? undefined : contentionMs,
      otherCpuPercent: Math.min(100, (100 * othersMs) / (wallMs * use.count)),
      ...(stealKnown && {
        cpuStealMs: stealShare * (main ? onCpuMs + hiddenMs : Math.min(wallMs, use.stealMs + busyMs)),
        cpuStealPercent: 100 * stealShare,
      }),
      ...(throttlingKnown && { cpuThrottledMs: throttledMs, cpuQuota: quota?.quota ?? 0 }),
      ...(quota && {
        cpuQuotaNeeded: raisedQuota(Number(quota.quota), processes, use.count),
        cpuQuotaHolder: holder?.kind,
        cpuQuotaUnit: holder?.unit,
        cpuQuotaCgroup: quota.folder,
        cpuQuotaPeriodMs: quota.periodMs,
        cpuQuotaHitPercent: (100 * quota.throttledPeriods) / Math.max(1, quota.periods),
        cgroupVersion: quota.version,
      }),
      ...(main && switchesOf(counters)),
    },
    blocks: [],
    unmeasured: {
      cpuThrottledMs:
        heldFromAbove && seesCpuCgroup(counters.process, counters.after)
          ? 'It waited for a CPU while CPUs were idle, as under a quota on a cgroup above this container. Investigate from the host to see that cgroup.'
          : counters.process
            ? NO_CGROUP
            : "Connect to the database as well, so that its cgroup's quota can be read.",
      cpuContentionMs: main
        ? 'This kernel keeps no scheduler statistics (/proc/PID/schedstat).'
        : 'This kernel keeps no pressure figures. Boot it with `psi=1`, or investigate a statement or a process.',
      cpuStealMs: NO_STEAL,
      cpuStealPercent: NO_STEAL,
      cpuMigrations: 'The process ended, or this kernel has no /proc/PID/sched.',
    },
  };
}

// The CPU quotas above a process. A parent's quota leaves the child's counters flat, so every level is read.
import { parseCgroupCpu, type CgroupCpu } from '../parsers/cgroup-cpu';
import type { Counters, Files } from '../sampling/timeline';
import { filesIn, levelsOf, type Level, type Process } from '../sampling/process';

export type CpuLevel = Level & CgroupCpu;

export const NO_CGROUP =
  "The process's cgroup is not visible under /sys/fs/cgroup. Use a shell inside its container, or on the host itself.";

export function cpuLevelsOf(process: Process | undefined, files: Files): CpuLevel[] {
  return levelsOf(process, 'cpu').flatMap((level) => {
    const cpu = parseCgroupCpu(filesIn(files, level));
    return cpu ? [{ ...level, ...cpu }] : [];
  });
}

/** Version 2 has a cpu.stat in every group, even where the controller is off and so no quota can be. */
export function seesCpuCgroup(process: Process | undefined, files: Files): boolean {
  return levelsOf(process, 'cpu').some((level) => filesIn(files, level)('cpu.stat') !== undefined);
}

/** The quota that throttled longest between the readings, or else the lowest. Its counters are what they rose by. */
export function bindingQuota({
  process,
  before,
  after,
}: Counters): (CpuLevel & { stoppedMs: number }) | undefined {
  const earlier = new Map(cpuLevelsOf(process, before).map((level) => [level.folder, level]));
  const quotas = cpuLevelsOf(process, after).flatMap((level) => {
    const start = earlier.get(level.folder);
    if (!start || level.quota === undefined) return [];
    const periods = level.periods - start.periods;
    const throttledPeriods = level.throttledPeriods - start.throttledPeriods;
    const throttledMs = level.throttledMs - start.throttledMs;
    // The kernel adds throttled time up over the CPUs, so the periods bound it too.
    const stoppedMs = Math.min(throttledMs, throttledPeriods * level.periodMs);
    return [{ ...level, periods, throttledPeriods, throttledMs, stoppedMs }];
  });
  return quotas.sort((a, b) => b.throttledMs - a.throttledMs || Number(a.quota) - Number(b.quota))[0];
}

/**
 * A container sees its own group at the top, and none above. In version 2 the true top has no cpu.max, and in
 * version 1 the path that the process names is missing.
 */
export function hidesParents({ process, after }: Counters): boolean {
  const [own] = levelsOf(process, 'cpu');
  return after.has('/sys/fs/cgroup/cpu.max') || !own || filesIn(after, own)('cpu.stat') === undefined;
}

/** Whole CPUs, and no more than there are, which Docker refuses. Undefined when the quota is all of them already. */
export function raisedQuota(quota: number, processes: number, cpus: number): number | undefined {
  const raised = Math.min(cpus, Math.max(processes, Math.floor(1.5 * quota), Math.floor(quota) + 1));
  return raised > quota ? raised : undefined;
}

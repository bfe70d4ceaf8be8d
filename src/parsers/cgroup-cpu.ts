// A cgroup's CPU quota and throttling.
//
//   version 2   cpu.max: 20000 100000         cpu.stat: nr_throttled 140, throttled_usec 1602311
//   version 1   cpu.cfs_quota_us: 20000       cpu.stat: nr_throttled 140, throttled_time 1602311420
import { parseCounters } from './counters';

export const CPU_FILES = {
  1: ['cpu.stat', 'cpu.cfs_quota_us', 'cpu.cfs_period_us'],
  2: ['cpu.stat', 'cpu.max'],
};

export interface CgroupCpu {
  /** In CPUs. Absent when there is no quota. */
  quota?: number;
  periodMs: number;
  periods: number;
  throttledPeriods: number;
  /** Added up over the CPUs. */
  throttledMs: number;
}

/** Undefined where the group has no CPU controller. */
export function parseCgroupCpu(read: (file: string) => string | undefined): CgroupCpu | undefined {
  const limit = read('cpu.max')?.split(' ') ?? [read('cpu.cfs_quota_us'), read('cpu.cfs_period_us')];
  const [quotaUs = NaN, periodUs = NaN] = limit.map(Number);
  const stat = parseCounters(read('cpu.stat') ?? '');
  const [periods, throttledPeriods] = [stat.get('nr_periods'), stat.get('nr_throttled')];
  if (!(periodUs > 0) || periods === undefined || throttledPeriods === undefined) return undefined;
  return {
    quota: quotaUs > 0 ? quotaUs / periodUs : undefined,
    periodMs: periodUs / 1000,
    periods,
    throttledPeriods,
    throttledMs: (stat.get('throttled_usec') ?? Number(stat.get('throttled_time')) / 1000) / 1000,
  };
}

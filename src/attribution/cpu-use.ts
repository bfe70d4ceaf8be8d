// What the host's CPUs did while the subject was watched.
import { parseAllowedCpus } from '../parsers/cpu-list';
import { parseProcStat, type CpuTimes } from '../parsers/proc-stat';
import { sum } from '../statistics';
import type { Counters } from '../sampling/timeline';

export type CpuUse = CpuTimes & { count: number };

/** What the given CPUs, or all of them, did between the readings. */
export function cpuUseOf({ before, after }: Counters, allowed?: number[]): CpuUse {
  const earlier = parseProcStat(before.get('/proc/stat') ?? '');
  const all = [...parseProcStat(after.get('/proc/stat') ?? '')];
  const mine = all.filter(([cpu]) => allowed?.includes(cpu));
  // A container's /proc/stat may number its CPUs afresh.
  const cpus = mine.length > 0 ? mine : all;
  const used = (kind: keyof CpuTimes): number =>
    sum(cpus.map(([cpu, times]) => Math.max(0, times[kind] - (earlier.get(cpu) ?? times)[kind])));
  return {
    count: cpus.length,
    userMs: used('userMs'),
    kernelMs: used('kernelMs'),
    idleMs: used('idleMs'),
    ioWaitMs: used('ioWaitMs'),
    stealMs: used('stealMs'),
  };
}

/** The same for the CPUs that the watched process may run on. */
export function allowedCpuUseOf(counters: Counters): CpuUse {
  return cpuUseOf(counters, parseAllowedCpus(counters.process?.status ?? ''));
}

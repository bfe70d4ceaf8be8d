// What did a shortage of memory cost? Reading back what reclaim has just evicted is its cost, not the disk's.
import * as z from 'zod';
import { refaultsIn, type CgroupMemory } from '../../parsers/cgroup-memory';
import { parsePressure } from '../../parsers/pressure';
import { sum } from '../../statistics';
import { NO_CGROUP, seesCpuCgroup } from '../cpu/quota';
import { allowedCpuUseOf, cpuUseOf } from '../cpu/use';
import type { Reading } from '../probe';
import type { Budget } from '../triage/budget';
import { counterIn, rise, riseOf, type Counters } from '../triage/counters';
import { workerCountOf, type Observation } from '../triage/watch';
import { limitedLevels, memoryLevelsOf, type MemoryLevel } from './levels';
import { roundMegabytes } from './sizes';

export const memoryFacts = z.object({
  reclaimMs: z.number().describe('Wall time lost to freeing memory and to reading back what was evicted'),
  refaultBytes: z.number().describe('Data that had been evicted and was needed again'),
  swapInBytes: z.number().describe('Memory that the host read back from swap'),
  memoryLimitBytes: z
    .number()
    .describe('The cgroup limit that was reached, or else the lowest; 0 when there is none'),
  memoryLimitFile: z.string().describe('The file that sets that limit'),
  memoryNeededMegabytes: z
    .number()
    .describe('A limit to try: room for what was evicted too, and at least twice as much'),
  memoryLimitHits: z.number().describe('Times that it was reached'),
  oomKills: z.number().describe('Processes that the kernel killed for memory meanwhile'),
  pastOomKills: z
    .number()
    .describe("Those that it had killed before, in the process's cgroup or else on the host"),
});
export type MemoryFacts = z.infer<typeof memoryFacts>;

const VMSTAT = '/proc/vmstat';
/** A generous bound on the kernel's work to evict one page and read it back. */
const MOST_MS_PER_PAGE = 0.02;

function riseIn(
  counters: Counters,
  level: MemoryLevel,
  pick: (memory: CgroupMemory) => number | undefined,
): number | undefined {
  return rise(counters, (files) => {
    const memory = memoryLevelsOf(counters.process, files).find(({ folder }) => folder === level.folder);
    return memory && pick(memory);
  });
}

/** The same counters for a cgroup that reached its limit, or else for the host. */
function shortageOf(
  counters: Counters,
  reached: MemoryLevel | undefined,
): { active: boolean; refaults?: number; stallMs?: number } {
  const refaults = rise(counters, (files) => refaultsIn((name) => counterIn(files, VMSTAT, name)));
  const stallMs = rise(
    counters,
    (files) => parsePressure(files.get('/proc/pressure/memory') ?? '', 'some')?.totalMs,
  );
  if (reached) {
    return {
      active: true,
      refaults: riseIn(counters, reached, (memory) => memory.refaults) ?? refaults,
      stallMs: riseIn(counters, reached, (memory) => memory.pressure?.totalMs) ?? stallMs,
    };
  }
  // These leave out what cgroups reclaim at their own limits, which is no concern of this process.
  const scans = ['pgscan_kswapd', 'pgscan_direct', 'pswpin'].map(
    (name) => riseOf(counters, VMSTAT, name) ?? 0,
  );
  return { active: sum(scans) > 0, refaults, stallMs };
}

function killsOf(
  counters: Counters,
  own: MemoryLevel | undefined,
): Pick<Partial<MemoryFacts>, 'oomKills' | 'pastOomKills'> {
  if (own?.oomKills !== undefined) {
    return { oomKills: riseIn(counters, own, (memory) => memory.oomKills), pastOomKills: own.oomKills };
  }
  return {
    oomKills: riseOf(counters, VMSTAT, 'oom_kill'),
    pastOomKills: counterIn(counters.before, VMSTAT, 'oom_kill'),
  };
}

/** A full cgroup always refaults for someone. The subject pays only for its own part. */
function rereadMsOf(
  counters: Counters,
  { disk, kernel }: Budget,
  refaultBytes: number,
  processes: number,
): number {
  const fetchedBytes = riseOf(counters, `/proc/${counters.process?.pid}/io`, 'read_bytes');
  // Only its owner may see what a process read. Otherwise its share of the kernel's work stands for that.
  const kernelShare = kernel / Math.max(1, kernel, cpuUseOf(counters).kernelMs - counters.watcherCpuMs);
  const ownPages = Math.min(refaultBytes, fetchedBytes ?? refaultBytes * kernelShare) / counters.pageBytes;
  const readBytes = (riseOf(counters, VMSTAT, 'pgpgin') ?? 0) * 1024;
  // With more workers than CPUs, each also waits while another reads its pages.
  const workMs = ownPages * MOST_MS_PER_PAGE * Math.max(1, processes / allowedCpuUseOf(counters).count);
  return disk * Math.min(1, refaultBytes / Math.max(1, readBytes)) + Math.min(kernel, workMs);
}

export function readMemory(
  observation: Observation,
  counters: Counters,
  budget: Budget,
): Reading<MemoryFacts> {
  const { wallMs, main } = observation;
  const levels = memoryLevelsOf(counters.process, counters.before);
  const limited = limitedLevels(levels);
  const hitsOf = (level: MemoryLevel): number => riseIn(counters, level, (memory) => memory.limitHits) ?? 0;
  const reached = limited.find((level) => hitsOf(level) > 0);
  const { active, refaults, stallMs = 0 } = shortageOf(counters, reached);
  const refaultBytes = refaults === undefined ? undefined : refaults * counters.pageBytes;

  // Reclaim runs in the kernel, and refaults wait for the disk, so it can have cost no more than those two.
  const exposedMs = main ? budget.kernel + budget.disk : wallMs;
  const rereadMs = main ? rereadMsOf(counters, budget, refaultBytes ?? 0, 1 + workerCountOf(observation)) : 0;
  const reclaimMs = active ? Math.min(exposedMs, Math.max(stallMs, rereadMs)) : 0;

  const shown = reached ?? limited[0];
  // Memory may be short in a cgroup that cannot be read, and the host's figures would not show it.
  const hidden = counters.process && levels.length === 0 && !seesCpuCgroup(counters.process, counters.after);
  const visible = counters.after.has(VMSTAT) && (!hidden || reclaimMs > 0);
  const noLimit = counters.process && !hidden ? 0 : undefined;
  return {
    facts: {
      reclaimMs: visible ? reclaimMs : undefined,
      refaultBytes,
      swapInBytes: Number(riseOf(counters, VMSTAT, 'pswpin')) * counters.pageBytes,
      memoryLimitBytes: shown?.limit?.bytes ?? noLimit,
      memoryLimitFile: shown && `${shown.folder}/${shown.limit?.file}`,
      memoryNeededMegabytes:
        shown?.limit && roundMegabytes(shown.limit.bytes + Math.max(shown.limit.bytes, refaultBytes ?? 0)),
      memoryLimitHits: shown ? hitsOf(shown) : noLimit,
      ...killsOf(counters, levels[0]),
    },
    blocks: [],
    unmeasured: {
      reclaimMs: hidden ? NO_CGROUP : '/proc/vmstat cannot be read.',
      oomKills: 'This kernel does not count OOM kills.',
    },
  };
}

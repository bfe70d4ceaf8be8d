// What did a shortage of memory cost? Reading back what reclaim has just evicted is its cost, not the disk's.
import * as z from 'zod';
import { NO_CGROUP, seesCpuCgroup } from '../../attribution/cpu-quota';
import { allowedCpuUseOf, cpuUseOf } from '../../attribution/cpu-use';
import type { Reading } from '../probe';
import type { Breakdown } from '../../attribution/breakdown';
import { counterIn, riseOf } from '../../sampling/counters';
import { type Counters } from '../../sampling/timeline';
import { workerCountOf, type Activity } from '../../attribution/activity';
import { limitedLevels, memoryLevelsOf, riseIn, type MemoryLevel } from './levels';
import { adviceFacts, limitAdviceOf } from './limit-advice';
import { shortageOf } from './shortage';

export const memoryFacts = z.object({
  reclaimMs: z.number().describe('Wall time lost to freeing memory and to reading back what was evicted'),
  refaultBytes: z.number().describe('Data that had been evicted and was needed again'),
  swapInBytes: z.number().describe('Memory that the host read back from swap'),
  memoryLimitBytes: z
    .number()
    .describe('The cgroup limit that was reached, or else the lowest; 0 when there is none'),
  memoryLimitFile: z.string().describe('The file that sets that limit'),
  memoryLimitHits: z
    .number()
    .describe('Times that it was reached. Absent where they are counted out of sight'),
  memoryShortage: z
    .string()
    .describe('What ran short: limit (that one), above (one that the container cannot see), host or none'),
  ...adviceFacts.shape,
  oomKills: z.number().describe('Processes that the kernel killed for memory meanwhile'),
  pastOomKills: z
    .number()
    .describe("Those that it had killed before, in the process's cgroup or else on the host"),
});
export type MemoryFacts = z.infer<typeof memoryFacts>;

const VMSTAT = '/proc/vmstat';
/** A generous bound on the kernel's work to evict one page and read it back. */
const MOST_MS_PER_PAGE = 0.02;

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
  { disk, kernel }: Breakdown,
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
  activity: Activity,
  counters: Counters,
  breakdown: Breakdown,
): Reading<MemoryFacts> {
  const { wallMs, main } = activity;
  const levels = memoryLevelsOf(counters.process, counters.before);
  const { scope, level: reached, hits, refaults, stallMs = 0 } = shortageOf(counters, levels);
  const refaultBytes = refaults === undefined ? undefined : refaults * counters.pageBytes;

  // Reclaim runs in the kernel, and refaults wait for the disk, so it can have cost no more than those two.
  const exposedMs = main ? breakdown.kernel + breakdown.disk : wallMs;
  const rereadMs = main ? rereadMsOf(counters, breakdown, refaultBytes ?? 0, 1 + workerCountOf(activity)) : 0;
  const reclaimMs = scope === 'none' ? 0 : Math.min(exposedMs, Math.max(stallMs, rereadMs));

  const shown = reached ?? limitedLevels(levels)[0];
  const kills = killsOf(counters, levels[0]);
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
      memoryLimitHits: shown || noLimit === 0 ? hits : undefined,
      memoryShortage: scope,
      ...limitAdviceOf(counters, shown, refaultBytes ?? 0, Number(kills.oomKills) > 0),
      ...kills,
    },
    blocks: [],
    unmeasured: {
      reclaimMs: hidden ? NO_CGROUP : '/proc/vmstat cannot be read.',
      oomKills: 'This kernel does not count OOM kills.',
    },
  };
}

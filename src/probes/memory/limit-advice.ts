// To what can a memory limit be raised on this machine, and what must rise with it?
import * as z from 'zod';
import { HOLDERS, holderOf } from '../host/limit-holder';
import { counterIn } from '../../sampling/counters';
import type { Counters } from '../../sampling/timeline';
import type { MemoryLevel } from '../../attribution/memory-levels';
import { MEGABYTE, megabytesWithin } from './sizes';

export const adviceFacts = z.object({
  memoryNeededMegabytes: z
    .number()
    .describe(
      'A limit to try: at least twice as much, or what the host can spare. Absent if it can spare none',
    ),
  memoryWithSwapMegabytes: z
    .number()
    .describe('That and the swap that is allowed now; -1 where swap has no limit'),
  memoryHardLimitIsLow: z.boolean().describe('The limit is memory.high, and memory.max must rise with it'),
  memoryLimitHolder: z.string().describe(`Where the limit is set: ${HOLDERS}`),
  memoryLimitUnit: z.string().describe('That unit'),
  memoryLimitCgroup: z.string().describe("The folder of the limit's cgroup"),
  hostMemoryTotalBytes: z.number().describe("All of the host's memory"),
  hostMemoryCommittedPercent: z.number().describe('The share of it that processes have been promised'),
});

/** The rest is for the kernel and for whatever else runs there. */
const MOST_OF_HOST = 0.8;

export function limitAdviceOf(
  { before, process }: Pick<Counters, 'before' | 'process'>,
  level: MemoryLevel | undefined,
  refaultBytes: number,
  killed: boolean,
): Partial<z.infer<typeof adviceFacts>> {
  const host = (name: string): number => counterIn(before, '/proc/meminfo', name) ?? NaN;
  const hostFacts = {
    hostMemoryTotalBytes: host('MemTotal'),
    hostMemoryCommittedPercent: (100 * host('Committed_AS')) / (host('MemTotal') - (host('Hugetlb') || 0)),
  };
  if (!level?.limit) return hostFacts;
  const { limit, usedBytes, cacheBytes = 0, hardLimitBytes = Infinity, swapLimitBytes } = level;
  const megabytes = megabytesWithin({
    // A kill leaves no trace of how much more was wanted.
    wantedBytes: killed ? 4 * limit.bytes : limit.bytes + Math.max(limit.bytes, refaultBytes),
    leastBytes: limit.bytes,
    // What is available includes the cgroup's own cache.
    mostBytes: Math.min(MOST_OF_HOST * host('MemTotal'), usedBytes - cacheBytes + host('MemAvailable')),
  });
  const holder = holderOf(level.folder, process, 'memory');
  return {
    ...hostFacts,
    memoryLimitHolder: holder.kind,
    memoryLimitUnit: holder.unit,
    memoryLimitCgroup: level.folder,
    ...(megabytes && {
      memoryNeededMegabytes: megabytes,
      memoryWithSwapMegabytes:
        swapLimitBytes === undefined ? -1 : megabytes + Math.ceil(swapLimitBytes / MEGABYTE),
      memoryHardLimitIsLow: limit.file === 'memory.high' && hardLimitBytes < megabytes * MEGABYTE,
    }),
  };
}

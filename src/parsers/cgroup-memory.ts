// A cgroup's memory limit, and what reaching it has caused.
//
//   version 2   memory.max: 67108864              memory.events: high 0, max 2210, oom_kill 1
//   version 1   memory.limit_in_bytes: 67108864   memory.failcnt: 2210   memory.oom_control: oom_kill 1
import { parseCounters } from './counters';
import { parsePressure, type Pressure } from './pressure';

export const MEMORY_FILES = {
  1: [
    'memory.limit_in_bytes',
    'memory.usage_in_bytes',
    'memory.failcnt',
    'memory.memsw.limit_in_bytes',
    'memory.memsw.failcnt',
    'memory.oom_control',
    'memory.stat',
  ],
  2: [
    'memory.max',
    'memory.high',
    'memory.swap.max',
    'memory.current',
    'memory.events',
    'memory.events.local',
    'memory.pressure',
    'memory.stat',
  ],
};

/** Version 1 spells "no limit" as the largest number that it can hold. */
const UNLIMITED_BYTES = 2 ** 60;

export interface CgroupMemory {
  /** The lower of the hard and the throttling limit, and the file that sets it. */
  limit?: { bytes: number; file: string };
  /** The limit at which the kernel kills, which may stand above a throttling one. */
  hardLimitBytes?: number;
  /** The lowest limit here or above, which only version 1 tells. */
  inheritedLimitBytes?: number;
  /** Swap that it may use beside its limit. Absent when that has no limit of its own. */
  swapLimitBytes?: number;
  usedBytes: number;
  /** Page cache that reclaim can drop. Shared memory is not part of it. */
  cacheBytes?: number;
  /** Times that its limit was reached. Version 2 before Linux 5.2 adds those of the groups below. */
  limitHits: number;
  /** Pages that were evicted from it, whichever limit asked for that. Version 1 counts all that were freed. */
  evictions?: number;
  oomKills?: number;
  /** Pages that were evicted and then needed again. */
  refaults?: number;
  pressure?: Pressure;
}

function total(...values: (number | undefined)[]): number | undefined {
  return values.reduce((sum, value) => (value === undefined ? sum : (sum ?? 0) + value), undefined);
}

function ifLimited(bytes = NaN): number | undefined {
  return bytes < UNLIMITED_BYTES ? bytes : undefined;
}

/** From memory.stat or /proc/vmstat. Linux 5.9 split the counter in two. */
export function refaultsIn(counter: (name: string) => number | undefined): number | undefined {
  return total(...['', '_file', '_anon'].map((kind) => counter(`workingset_refault${kind}`)));
}

/** Undefined where the group has no memory controller. */
export function parseCgroupMemory(read: (file: string) => string | undefined): CgroupMemory | undefined {
  const used = read('memory.current') ?? read('memory.usage_in_bytes');
  if (used === undefined) return undefined;
  const stat = parseCounters(read('memory.stat') ?? '');
  const withChildren = (name: string): number | undefined => stat.get(`total_${name}`) ?? stat.get(name);
  const events = parseCounters(read('memory.events') ?? read('memory.oom_control') ?? '');
  const local = parseCounters(read('memory.events.local') ?? read('memory.events') ?? '');
  const [limit] = ['memory.max', 'memory.high', 'memory.limit_in_bytes']
    .map((file) => ({ file, bytes: Number(read(file)) }))
    .filter(({ bytes }) => bytes < UNLIMITED_BYTES)
    .sort((a, b) => a.bytes - b.bytes);
  const bytesIn = (file: string): number | undefined => ifLimited(Number(read(file)));
  const hardLimitBytes = bytesIn('memory.max') ?? bytesIn('memory.limit_in_bytes');
  const withSwap = bytesIn('memory.memsw.limit_in_bytes');
  // Version 1 charges memory with swap first, so where the two limits are equal, only that one fails.
  const failures = Number(read('memory.failcnt')) + Number(read('memory.memsw.failcnt') ?? 0);
  return {
    limit,
    hardLimitBytes,
    inheritedLimitBytes: ifLimited(stat.get('hierarchical_memory_limit')),
    swapLimitBytes: withSwap && hardLimitBytes ? withSwap - hardLimitBytes : bytesIn('memory.swap.max'),
    usedBytes: Number(used),
    cacheBytes: total(withChildren('active_file'), withChildren('inactive_file')),
    limitHits: total(local.get('max'), local.get('high')) ?? failures,
    evictions: stat.get('pgsteal') ?? withChildren('pgpgout'),
    oomKills: events.get('oom_kill'),
    refaults: refaultsIn(withChildren),
    pressure: parsePressure(read('memory.pressure') ?? '', 'some'),
  };
}

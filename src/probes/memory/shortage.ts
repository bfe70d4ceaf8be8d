// Where did memory run short: at a cgroup's limit, at one that a container cannot see, or on the host?
import { refaultsIn } from '../../parsers/cgroup-memory';
import { parsePressure } from '../../parsers/pressure';
import { counterIn, rise, riseOf, type Counters } from '../triage/counters';
import { limitedLevels, riseIn, type MemoryLevel } from './levels';

export interface Shortage {
  place: 'limit' | 'above' | 'host' | 'none';
  /** The level whose limit was reached. */
  level?: MemoryLevel;
  /** Absent where they are counted out of sight. */
  hits?: number;
  refaults?: number;
  stallMs?: number;
}

const VMSTAT = '/proc/vmstat';
/** A pod's limit also covers its sandbox and what its earlier containers left, so a container stops short of it. */
const FULL_SHARE = 0.8;

/**
 * A pod has the same limit as its one container, and reaches it first. The events then count in the pod's cgroup,
 * out of the container's sight, but the evictions and kills still count in the container's own.
 */
function hiddenShortageOf(
  counters: Counters,
  levels: readonly MemoryLevel[],
  hostIsShort: boolean,
): Shortage | undefined {
  const top = levels.at(-1);
  // The true top has no memory.current in version 2. In version 1, a container has only the top.
  if (!top || (top.version === 1 ? levels.length > 1 : top.folder !== '/sys/fs/cgroup')) return undefined;
  const rose = (pick: (memory: Partial<MemoryLevel>) => number | undefined): boolean =>
    (riseIn(counters, top, pick) ?? 0) > 0;
  const usedBytes = top.usedBytes + (riseIn(counters, top, (memory) => memory.usedBytes) ?? 0);
  const full = top.limit !== undefined && usedBytes >= FULL_SHARE * top.limit.bytes;
  const killed = rose((memory) => memory.oomKills);
  // Version 1 counts any freed page as evicted, so there it tells nothing unless the cgroup is full.
  const evicted = rose((memory) => memory.evictions) && (top.version === 2 || full);
  if (!evicted && !killed) return undefined;
  if (full || (killed && top.limit && !hostIsShort)) return { place: 'limit', level: top };
  return hostIsShort ? undefined : { place: 'above' };
}

export function shortageOf(counters: Counters, levels: readonly MemoryLevel[]): Shortage {
  const refaults = rise(counters, (files) => refaultsIn((name) => counterIn(files, VMSTAT, name)));
  const stallMs = rise(
    counters,
    (files) => parsePressure(files.get('/proc/pressure/memory') ?? '', 'some')?.totalMs,
  );
  // These leave out what cgroups reclaim at their own limits, which is no concern of this process.
  const hostIsShort = ['pgscan_kswapd', 'pgscan_direct'].some((name) => riseOf(counters, VMSTAT, name));
  const reached = limitedLevels(levels)
    .map((level): Shortage => ({
      place: 'limit',
      level,
      hits: riseIn(counters, level, (each) => each.limitHits),
    }))
    .find(({ hits }) => hits);
  const shortage = reached ?? hiddenShortageOf(counters, levels, hostIsShort);
  const level = shortage?.level ?? levels.at(-1);
  if (!shortage || !level) {
    const place = hostIsShort || riseOf(counters, VMSTAT, 'pswpin') ? 'host' : 'none';
    return { place, hits: 0, refaults, stallMs };
  }
  return {
    ...shortage,
    refaults: riseIn(counters, level, (memory) => memory.refaults) ?? refaults,
    stallMs: riseIn(counters, level, (memory) => memory.pressure?.totalMs) ?? stallMs,
  };
}

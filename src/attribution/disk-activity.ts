// What the disks did between two readings.
import { parseDiskstats, type DiskTotals } from '../parsers/proc-diskstats';
import type { Counters } from '../sampling/timeline';

/** Those that did anything, the busiest first. */
export function diskActivityOf({ before, after }: Counters): DiskTotals[] {
  const earlier = parseDiskstats(before.get('/proc/diskstats') ?? '');
  const disks = [...parseDiskstats(after.get('/proc/diskstats') ?? '')].map(([device, now]) => {
    const rise = (counter: Exclude<keyof DiskTotals, 'name'>): number =>
      Math.max(0, now[counter] - (earlier.get(device) ?? now)[counter]);
    return {
      name: now.name,
      reads: rise('reads'),
      readBytes: rise('readBytes'),
      readMs: rise('readMs'),
      writes: rise('writes'),
      writeBytes: rise('writeBytes'),
      writeMs: rise('writeMs'),
    };
  });
  return disks
    .filter(({ reads, writes }) => reads + writes > 0)
    .sort((a, b) => b.readMs + b.writeMs - (a.readMs + a.writeMs));
}

// Why did the subject wait for storage: dirty-page throttling, a cgroup's cap, or the device itself?
import * as z from 'zod';
import type { Activity } from '../../attribution/activity';
import type { Breakdown } from '../../attribution/breakdown';
import { dirtyLevelsOf } from '../../attribution/dirty-levels';
import { diskActivityOf } from '../../attribution/disk-activity';
import { shareOfIoEvents, writebackPauseMsOf } from '../../attribution/writeback';
import { riseOf } from '../../sampling/counters';
import { WCHAN_IS_HIDDEN, type Counters } from '../../sampling/timeline';
import { formatFigure } from '../../units';
import { HOLDERS, holderOf } from '../host/limit-holder';
import type { Reading } from '../probe';
import { strainedCapsOf, type CgroupIoCap } from './disks';

export const storageFacts = z.object({
  diskWaitMs: z.number().describe('Wall time spent waiting for storage, without dirty-page pauses'),
  diskName: z.string().describe('The busiest device'),
  diskLatencyMs: z.number().describe('Its mean time for a request of the kind that was waited for'),
  ioCapReached: z.boolean().describe("A cgroup's cap on I/O accounts for the wait"),
  ioCap: z.string().describe('That cap in words'),
  ioCapKey: z.string().describe('Its kind: rbps, wbps, riops or wiops'),
  ioCapValue: z.number().describe('Its value, in bytes or requests a second'),
  ioCapDevice: z.string().describe("Its device's name"),
  ioCapLifted: z.string().describe('The line that lifts it, when written to its file'),
  ioCapFile: z.string().describe('The file that sets it'),
  ioCapFileName: z.string().describe('Its name, without the folder'),
  ioCapHolder: z.string().describe(`Where it is set: ${HOLDERS}`),
  ioCapUnit: z.string().describe('That unit'),
  writebackPauseMs: z
    .number()
    .describe('Wall time for which the kernel paused writes, to let dirty pages drain'),
  dirtiedBytes: z.number().describe('Page cache that was dirtied meanwhile, on the whole host'),
  dirtyLimitBytes: z.number().describe("The host's limit on dirty page cache"),
});
export type StorageFacts = z.infer<typeof storageFacts>;

export function describeCap({ key, perSecond, deviceName }: CgroupIoCap): string {
  const rate = key.endsWith('bps')
    ? formatFigure(perSecond, 'bytes')
    : `${formatFigure(perSecond, 'count')} requests`;
  return `${rate} a second for ${key.startsWith('r') ? 'reads from' : 'writes to'} ${deviceName}`;
}

export function readStorage(
  activity: Activity,
  counters: Counters,
  breakdown: Breakdown,
): Reading<StorageFacts> {
  const dirtiedBytes = Number(riseOf(counters, '/proc/vmstat', 'nr_dirtied')) * counters.pageBytes;
  const writebackPauseMs = writebackPauseMsOf(activity, counters, breakdown, dirtiedBytes);
  const blockedMs = breakdown.disk + breakdown.dirtyPause;

  const disks = diskActivityOf(counters);
  // Writes queue deeply in the background on any disk, so a reader is judged by reads alone.
  const readShare =
    shareOfIoEvents(activity, /Read|Prefetch|Aio/) ?? (disks[0] && disks[0].reads >= disks[0].writes ? 1 : 0);
  const reading = readShare >= 0.5;
  const [disk] = disks
    .map(({ name, reads, readMs, writes, writeMs }) =>
      reading ? { name, requests: reads, busyMs: readMs } : { name, requests: writes, busyMs: writeMs },
    )
    .filter(({ requests }) => requests > 0)
    .sort((a, b) => b.busyMs - a.busyMs);
  const cap = strainedCapsOf(counters).find(
    ({ key, neededMs }) => key.startsWith(reading ? 'r' : 'w') && blockedMs > 0 && neededMs >= blockedMs / 2,
  );
  const holder = cap && holderOf(cap.path.replace(/\/[^/]*$/, ''), counters.process, 'blkio');
  const diskWaitMs = blockedMs - (writebackPauseMs ?? 0);
  // A device that was busy for much less than the wait is not the one that was waited for.
  const served = disk && (cap !== undefined || disk.busyMs >= diskWaitMs / 2);
  return {
    facts: {
      diskWaitMs,
      diskName: disk?.name,
      diskLatencyMs: served ? disk.busyMs / disk.requests : undefined,
      ioCapReached: cap !== undefined,
      ...(cap && {
        ioCap: describeCap(cap),
        ioCapKey: cap.key,
        ioCapValue: cap.perSecond,
        ioCapDevice: cap.deviceName,
        ioCapLifted: `${cap.device} ${cap.file === 'io.max' ? `${cap.key}=max` : 0}`,
        ioCapFile: cap.path,
        ioCapFileName: cap.file,
        ioCapHolder: holder?.kind,
        ioCapUnit: holder?.unit,
      }),
      writebackPauseMs,
      dirtiedBytes,
      dirtyLimitBytes: dirtyLevelsOf(counters.before, counters.pageBytes)?.limitBytes,
    },
    blocks: [],
    unmeasured: {
      diskLatencyMs: 'No local disk served the I/O that was waited for. It may be on a network file system.',
      writebackPauseMs: WCHAN_IS_HIDDEN,
    },
  };
}

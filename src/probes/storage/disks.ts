// Which caps on I/O stood in the way.
import { parseCgroupIo, type IoCap } from '../../parsers/cgroup-io';
import { parseDiskstats } from '../../parsers/proc-diskstats';
import type { Counters, Files } from '../../sampling/timeline';
import { filesIn, levelsOf, type Process } from '../../sampling/process';

export interface CgroupIoCap extends IoCap {
  path: string;
  deviceName: string;
}

export function ioCapsOf(process: Process | undefined, files: Files): CgroupIoCap[] {
  const disks = parseDiskstats(files.get('/proc/diskstats') ?? '');
  return levelsOf(process, 'blkio').flatMap((level) =>
    parseCgroupIo(filesIn(files, level)).map((cap) => ({
      ...cap,
      path: `${level.folder}/${cap.file}`,
      deviceName: disks.get(cap.device)?.name ?? cap.device,
    })),
  );
}

/** Each cap with the time that the I/O between the readings needs at its rate, the longest first. */
export function strainedCapsOf({ process, before, after }: Counters): (CgroupIoCap & { neededMs: number })[] {
  const keyOf = ({ path, device, key }: CgroupIoCap): string => [path, device, key].join();
  const earlier = new Map(ioCapsOf(process, before).map((cap) => [keyOf(cap), cap.used]));
  return ioCapsOf(process, after)
    .map((cap) => ({
      ...cap,
      neededMs: (1000 * (cap.used - (earlier.get(keyOf(cap)) ?? cap.used))) / cap.perSecond,
    }))
    .sort((a, b) => b.neededMs - a.neededMs);
}

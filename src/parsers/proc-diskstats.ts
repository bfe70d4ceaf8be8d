// /proc/diskstats: for reads and then for writes, requests, merges, sectors and milliseconds.
//
//    254       0 vda 2914 1175 262458 2210 310 912 24816 1407 0 2492 3640 0 0 0 0 28 22

export interface DiskTotals {
  name: string;
  reads: number;
  readBytes: number;
  readMs: number;
  writes: number;
  writeBytes: number;
  writeMs: number;
}

/** Whatever the device's own sector size. */
const SECTOR_BYTES = 512;

/** By device number, such as `254:0`. */
export function parseDiskstats(text: string): Map<string, DiskTotals> {
  const disks = new Map<string, DiskTotals>();
  for (const [, major, minor, name = '', rest = ''] of text.matchAll(
    /^ *(\d+) +(\d+) (\S+) ((?:\d+ ){8})/gm,
  )) {
    const [reads = 0, , read = 0, readMs = 0, writes = 0, , written = 0, writeMs = 0] = rest
      .split(' ')
      .map(Number);
    const [readBytes, writeBytes] = [read * SECTOR_BYTES, written * SECTOR_BYTES];
    disks.set(`${major}:${minor}`, { name, reads, readBytes, readMs, writes, writeBytes, writeMs });
  }
  return disks;
}

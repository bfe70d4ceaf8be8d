// /proc/PID/mounts. Of several mounts on one folder, the last hides the others.
//
//   tmpfs /dev/shm tmpfs rw,nosuid,nodev,inode64 0 0
//   shm /dev/shm tmpfs rw,nosuid,nodev,noexec,relatime,size=65536k,inode64 0 0

/** A tmpfs that states no size has half the memory. Undefined when the folder is no tmpfs. */
export function parseTmpfsBytes(text: string, folder: string, memoryBytes: number): number | undefined {
  const mounts = text.split('\n').map((line) => line.split(' '));
  const [, , type, options = ''] = mounts.findLast(([, place]) => place === folder) ?? [];
  if (type !== 'tmpfs') return undefined;
  const kilobytes = /(?:^|,)size=(\d+)k/.exec(options)?.[1];
  return kilobytes === undefined ? memoryBytes / 2 : Number(kilobytes) * 1024;
}

// /proc/PID/cgroup: a line for each version 1 hierarchy, and one with no controller for version 2.
//
//   4:memory:/docker/5f1c2a
//   2:cpu,cpuacct:/docker/5f1c2a
//   0::/system.slice/postgresql@15-main.service

export type Controller = 'cpu' | 'memory' | 'blkio';

export interface Hierarchy {
  version: 1 | 2;
  /**
   * The process's own folder, then each one above it. A container may have its own group mounted at the
   * top, and then only the last exists.
   */
  folders: string[];
}

const MOUNT = '/sys/fs/cgroup';

/** Undefined for a group outside the reader's cgroup namespace, whose files it cannot see. */
export function parseCgroup(text: string, controller: Controller): Hierarchy | undefined {
  const lines = [...text.matchAll(/^\d+:([^:\n]*):(\/.*)$/gm)];
  const v1 = lines.find(([, controllers]) => controllers?.split(',').includes(controller));
  const names = (v1 ?? lines.find(([, controllers]) => controllers === ''))?.[2]?.split('/').filter(Boolean);
  if (!names || names.includes('..')) return undefined;
  const top = v1 ? `${MOUNT}/${controller}` : MOUNT;
  const folders = names.map((_, index) => [top, ...names.slice(0, index + 1)].join('/')).reverse();
  return { version: v1 ? 1 : 2, folders: [...folders, top] };
}

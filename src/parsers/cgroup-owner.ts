// Who made a cgroup, by its folder's name. Each engine has one spelling under systemd and one without.
//
//   /sys/fs/cgroup/system.slice/docker-5f1c…2a.scope            /sys/fs/cgroup/docker/5f1c…2a
//   /sys/fs/cgroup/machine.slice/libpod-5f1c…2a.scope/container /sys/fs/cgroup/libpod_parent/libpod-5f1c…2a
//   /sys/fs/cgroup/kubepods/burstable/pod0b9e…41/5f1c…2a
//   /sys/fs/cgroup/system.slice/system-postgresql.slice/postgresql@15-main.service

export interface CgroupOwner {
  /** `container` is one of an engine that the name does not tell. */
  manager: 'docker' | 'podman' | 'kubernetes' | 'container' | 'systemd';
  /** A container's short id, a pod's UID, or a unit. */
  name: string;
}

const MOUNT = /^\/sys\/fs\/cgroup(?:\/(?:cpu|memory|blkio)(?=\/|$))?/;
const CONTAINER = /(?:^|[-:])([0-9a-f]{12})[0-9a-f]{52}(?:\.scope)?$/;
/** A static pod's UID has no hyphens. */
const POD = /(?:^|-)pod([0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){3}[-_]?[0-9a-f]{12})(?:\.slice|$)/;
const UNIT = /\.(?:service|scope|slice)$/;

function namesIn(folder: string): string[] {
  return folder.replace(MOUNT, '').split('/').filter(Boolean);
}

/** The system's units that hold a cgroup, from the top. What a unit makes below itself is not systemd's to set. */
export function unitsOf(folder: string): string[] {
  const names = namesIn(folder);
  const first = names.findIndex((name) => !name.endsWith('.slice'));
  return first < 0 ? names : names.slice(0, UNIT.test(names[first] ?? '') ? first + 1 : first);
}

/** The innermost container that holds a cgroup, or else its unit. */
export function ownerOfCgroup(folder: string): CgroupOwner | undefined {
  const names = namesIn(folder);
  const pod = names.map((name) => POD.exec(name)?.[1]).findLast(Boolean);
  if (pod) return { manager: 'kubernetes', name: pod.replaceAll('_', '-') };
  const index = names.findLastIndex((name) => CONTAINER.test(name) && !name.includes('conmon'));
  const id = CONTAINER.exec(names[index] ?? '')?.[1];
  if (id) {
    const own = names[index] ?? '';
    if (own.startsWith('libpod-')) return { manager: 'podman', name: id };
    const isDocker = own.startsWith('docker-') || names[index - 1] === 'docker';
    return { manager: isDocker ? 'docker' : 'container', name: id };
  }
  const unit = unitsOf(folder).at(-1);
  return unit === undefined ? undefined : { manager: 'systemd', name: unit };
}

export interface LimitHolder {
  /** `container` is the process's own, or its pod. `node` is the room that a kubelet leaves to all pods. */
  kind: 'container' | 'node' | 'unit' | 'cgroup';
  unit?: string;
}

/** Where the limit in `folder` is set, for a process in `ownFolder`. */
export function holderOfLimit(folder: string, ownFolder: string): LimitHolder {
  const names = namesIn(folder);
  // The true top takes no limit, so this is a container that sees only its own cgroup.
  if (names.length === 0) return { kind: 'container' };
  const [owner, own] = [ownerOfCgroup(folder), ownerOfCgroup(ownFolder)];
  if (owner && owner.manager !== 'systemd' && owner.name === own?.name) return { kind: 'container' };
  if (names.at(-1)?.includes('kubepods') || names.at(-2) === 'kubepods') return { kind: 'node' };
  return owner?.manager === 'systemd' && unitsOf(folder).length === names.length
    ? { kind: 'unit', unit: owner.name }
    : { kind: 'cgroup' };
}

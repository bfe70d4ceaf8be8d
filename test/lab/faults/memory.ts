// Limits on memory: one that evicts the cache, one that kills, and a small /dev/shm.
import type { Guest } from '../guest';
import type { Undo } from './fault';
import {
  bootFor,
  cgroupFile,
  CGROUPS,
  prepareServer,
  SERVER,
  setFile,
  STATEMENTS,
  untilRow,
  type CgroupVersion,
  type Depth,
  type TriageFault,
} from './server';

type LimitFile = 'memory.max' | 'memory.high' | 'memory.limit_in_bytes';
/** The guest has 1,024 MB. */
const AMPLE = '900M';

const versionOf = (file: LimitFile): CgroupVersion => (file === 'memory.limit_in_bytes' ? 'v1' : 'v2');

const limit = (file: LimitFile, depth: Depth, size: string) => async (guest: Guest) => {
  const version = versionOf(file);
  const lift = await setFile(guest, cgroupFile(version, depth, file), size, version === 'v1' ? '-1' : 'max');
  return async () => {
    await lift();
    // The server may be recovering from a kill, and the next fault expects a warm cache.
    await untilRow(guest, 'SELECT count(*) FROM orders');
  };
};

function reclaim(name: string, file: LimitFile, depth: Depth, size: string, statement: string): TriageFault {
  return {
    name,
    title: 'A scan never gets faster, however often it runs',
    summary: `The ${depth}'s ${file} is ${size}, and the table takes 90 MB`,
    boot: bootFor(versionOf(file)),
    prepare: prepareServer,
    setUp: limit(file, depth, size),
    setUpHarmless: limit(file, depth, AMPLE),
    statement,
    playbook: 'memory-pressure',
    finding: 'memory-reclaim',
  };
}

function kill(name: string, file: LimitFile, depth: Depth, size: string): TriageFault {
  return {
    ...reclaim(name, file, depth, size, "SELECT octet_length(string_agg(note || note, '')) FROM orders"),
    title: 'One query drops every connection',
    summary: `The ${depth}'s ${file} is ${size}, and the statement builds a string of 160 MB`,
    settle: (guest) => untilRow(guest, 'SELECT 1'),
    finding: 'oom-kill',
  };
}

const resizeShm = (size: string) => async (guest: Guest) => {
  await guest.run(`busybox mount -o remount,size=${size} /dev/shm`);
  return () => guest.run('busybox mount -o remount,size=50% /dev/shm');
};

/** As in a container: the server has a mount of its own, and the host's stays large. */
async function mountOwnShm(guest: Guest): Promise<Undo> {
  const mount = 'busybox mount -t tmpfs -o size=24m,mode=1777 shm /dev/shm; exec "$@"';
  await guest.restartPostgres({ ...SERVER, prefix: ['unshare', '--mount', 'sh', '-ec', mount, 'sh'] });
  return () => guest.restartPostgres(SERVER);
}

const SHM = {
  title: '"No space left on device", with an empty disk',
  prepare: prepareServer,
  statement: 'SELECT count(*) FROM orders AS a JOIN orders AS b USING (id) WHERE a.note = b.note',
  playbook: 'shared-memory',
  finding: 'shm-too-small',
};

export const MEMORY_FAULTS: TriageFault[] = [
  reclaim('memory-limit', 'memory.max', 'container', '64M', STATEMENTS.scan),
  reclaim('memory-limit-pod', 'memory.high', 'pod', '80M', STATEMENTS.parallelScan),
  reclaim('memory-limit-v1', 'memory.limit_in_bytes', 'pod', '56M', STATEMENTS.scan),
  kill('oom-kill', 'memory.max', 'container', '96M'),
  kill('oom-kill-v1', 'memory.limit_in_bytes', 'pod', '128M'),
  {
    ...SHM,
    name: 'small-shm',
    summary: "/dev/shm has Docker's 64 MB, and a parallel hash join needs 80",
    setUp: resizeShm('64M'),
    setUpHarmless: resizeShm('256M'),
  },
  {
    ...SHM,
    name: 'small-shm-container',
    summary: 'The server has a /dev/shm of its own, of 24 MB',
    setUp: mountOwnShm,
  },
];

/** Restarts the server so that it sees only its own cgroup, as in a container. By SQL alone, so does pgplumb. */
export async function hideParentCgroups(guest: Guest, version: CgroupVersion): Promise<Undo> {
  const folder = (controller: string) => `/sys/fs/cgroup/${controller}`;
  const mounts = (version === 'v1' ? ['cpu/', 'memory/'] : ['']).map(
    (controller) => `busybox mount --bind ${folder(controller)}${CGROUPS.container} ${folder(controller)}`,
  );
  const unshare = ['unshare', '--mount', ...(version === 'v2' ? ['--cgroup'] : [])];
  await guest.restartPostgres({
    ...SERVER,
    prefix: [...unshare, 'sh', '-ec', `${mounts.join('; ')}; exec "$@"`, 'sh'],
  });
  return () => guest.restartPostgres(SERVER);
}

/** As the kubelet sets it: the same limit on the pod and its one container, and in version 1 on swap too. */
export function podLimit(version: CgroupVersion): TriageFault {
  const files = (['container', 'pod'] as const).flatMap((depth) =>
    (version === 'v1' ? ['memory.limit_in_bytes', 'memory.memsw.limit_in_bytes'] : ['memory.max']).map(
      (file) => cgroupFile(version, depth, file),
    ),
  );
  const sandbox = cgroupFile(version, 'pod', 'memory.stat').replace('memory.stat', 'sandbox');
  const limitTo = (size: string) => async (guest: Guest) => {
    // What the sandbox holds makes the pod reach the limit before the container does.
    await guest.run(`mkdir -p ${sandbox}; (echo 0 >${sandbox}/cgroup.procs; head -c 4M /dev/zero >/dev/shm/sandbox)
for file in ${files.join(' ')}; do echo ${size} >$file; done`);
    return async () => {
      await guest.run(`for file in ${files.toReversed().join(' ')}; do echo ${version === 'v1' ? -1 : 'max'} >$file; done
rm /dev/shm/sandbox`);
      await untilRow(guest, 'SELECT count(*) FROM orders');
    };
  };
  const file = version === 'v1' ? 'memory.limit_in_bytes' : 'memory.max';
  return {
    ...reclaim(`pod-limit-${version}`, file, 'pod', '64M', STATEMENTS.scan),
    setUp: limitTo('64M'),
    setUpHarmless: limitTo(AMPLE),
  };
}

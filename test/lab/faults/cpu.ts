// A CPU quota, and neighbours that take the CPUs.
import type { Guest } from '../guest';
import type { Undo } from './fault';
import {
  bootFor,
  cgroupFile,
  keepRunning,
  prepareServer,
  PSQL,
  setFile,
  STATEMENTS,
  untilRow,
  type CgroupVersion,
  type Depth,
  type TriageFault,
} from './server';

const PERIOD_US = 100_000;
/** More than the guest's two CPUs can spend. */
const AMPLE_CPUS = 3;

function quota(
  name: string,
  cpus: number,
  depth: Depth,
  statement: string,
  version: CgroupVersion = 'v2',
): TriageFault {
  const limit = (to: number) => (guest: Guest) =>
    version === 'v1'
      ? setFile(guest, cgroupFile(version, depth, 'cpu.cfs_quota_us'), `${to * PERIOD_US}`, '-1')
      : setFile(guest, cgroupFile(version, depth, 'cpu.max'), `${to * PERIOD_US}`, 'max');
  return {
    name,
    title: 'A report is slow on an idle machine',
    summary: `The ${depth}'s cgroup (${version}) may use ${cpus * 100}% of a CPU`,
    boot: bootFor(version),
    prepare: prepareServer,
    setUp: limit(cpus),
    setUpHarmless: limit(AMPLE_CPUS),
    statement,
    playbook: 'cpu-scheduling',
    finding: 'cpu-throttled',
  };
}

/** Six loops in a cgroup of their own. A weight above the usual 100 would starve the guest's shells too. */
const spin = (weight: number, databaseWeight: number) => async (guest: Guest) => {
  await guest.run(`cp -n /bin/dash /usr/local/bin/transcode
mkdir -p /sys/fs/cgroup/batch; echo ${weight} >/sys/fs/cgroup/batch/cpu.weight`);
  const restore = await setFile(guest, cgroupFile('v2', 'node', 'cpu.weight'), `${databaseWeight}`, '100');
  const stop = await keepRunning(
    guest,
    `for loop in 1 2 3 4 5 6; do transcode -c 'echo 0 >/sys/fs/cgroup/batch/cgroup.procs; while :; do :; done' & done; wait`,
  );
  await guest.run('until [ "$(wc -l </sys/fs/cgroup/batch/cgroup.procs)" = 6 ]; do sleep 0.1; done');
  return () => stop().then(restore);
};

async function runOtherQueries(guest: Guest): Promise<Undo> {
  const busy = "FROM pg_stat_activity WHERE query LIKE 'DO %'";
  await guest.background(
    `for query in 1 2 3 4 5 6; do ${PSQL} -c 'DO $$ BEGIN LOOP END LOOP; END $$' & done; wait`,
  );
  await untilRow(guest, `SELECT ${busy} HAVING count(*) = 6`);
  return () => guest.sql(`SELECT pg_terminate_backend(pid, 10000) ${busy}`);
}

const CONTENTION = { prepare: prepareServer, playbook: 'cpu-scheduling', finding: 'cpu-contention' };

export const CPU_FAULTS: TriageFault[] = [
  quota('cpu-quota', 0.2, 'container', STATEMENTS.compute),
  quota('cpu-quota-pod', 0.5, 'pod', STATEMENTS.parallelScan),
  quota('cpu-quota-node', 0.4, 'node', STATEMENTS.scan),
  quota('cpu-quota-v1', 0.25, 'pod', STATEMENTS.compute, 'v1'),
  {
    ...CONTENTION,
    name: 'busy-neighbour',
    title: 'The same query is slower on some days',
    summary: 'Another container keeps both CPUs busy, with a higher weight',
    // The scheduler only roughly keeps to weights. With less work, or less of a gap, the query is at times not slowed.
    setUp: spin(100, 10),
    setUpHarmless: spin(1, 100),
    statement: STATEMENTS.longCompute,
  },
  {
    ...CONTENTION,
    name: 'busy-backends',
    title: 'A query is slow at peak hours',
    summary: 'Six other queries run on two CPUs',
    setUp: runOtherQueries,
    statement: STATEMENTS.scan,
  },
];

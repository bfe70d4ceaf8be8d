// Dirty pages that drain too slowly, and caps on reading.
import type { Guest } from '../guest';
import type { Undo } from './fault';
import {
  bootFor,
  cgroupFile,
  keepRunning,
  prepareServer,
  setFile,
  STATEMENTS,
  type CgroupVersion,
  type Depth,
  type TriageFault,
} from './server';

const MB = 1024 * 1024;
const AMPLE = 4096 * MB;

type CapKey = 'rbps' | 'wbps' | 'riops';

async function cap(
  guest: Guest,
  depth: Depth,
  key: CapKey,
  value: number,
  version: CgroupVersion = 'v2',
): Promise<Undo> {
  const disk = (await guest.run('cat /sys/block/vda/dev')).trim();
  return version === 'v1'
    ? setFile(
        guest,
        cgroupFile(version, depth, 'blkio.throttle.read_bps_device'),
        `${disk} ${value}`,
        `${disk} 0`,
      )
    : setFile(guest, cgroupFile(version, depth, 'io.max'), `${disk} ${key}=${value}`, `${disk} ${key}=max`);
}

function writeback(name: string, dirtyMb: number, rateMb: number, depth: Depth, rows: number): TriageFault {
  const limit = (dirtyBytes: number, rate: number) => async (guest: Guest) => {
    await guest.run(`sync; echo ${dirtyBytes} >/proc/sys/vm/dirty_bytes`);
    const lift = await cap(guest, depth, 'wbps', rate);
    return async () => {
      await lift();
      await guest.run('echo 20 >/proc/sys/vm/dirty_ratio');
      await guest.sql('TRUNCATE archive');
    };
  };
  return {
    name,
    title: 'A bulk insert crawls',
    summary: `${dirtyMb} MB may be dirty, and the ${depth} may write ${rateMb} MB a second`,
    prepare: prepareServer,
    setUp: limit(dirtyMb * MB, rateMb * MB),
    setUpHarmless: limit(600 * MB, AMPLE),
    // One row fills a page.
    statement: `INSERT INTO archive SELECT id, note FROM orders LIMIT ${rows}`,
    allowWrites: true,
    playbook: 'writeback',
    finding: 'writeback-throttled',
  };
}

function readCap(
  name: string,
  depth: Depth,
  key: CapKey,
  value: number,
  statement: string,
  version: CgroupVersion = 'v2',
): TriageFault {
  return {
    name,
    title: 'A scan is slow on a fast disk',
    summary: `The ${depth}'s cgroup (${version}) may read ${key === 'rbps' ? `${value / MB} MB` : `${value} times`} a second, and the table is not cached`,
    boot: bootFor(version),
    prepare: prepareServer,
    async setUp(guest) {
      const [table] = await guest.sql(
        "SELECT current_setting('data_directory') || '/' || pg_relation_filepath('orders') AS file",
      );
      // The table stands for one too large to cache, so every run finds it cold.
      const evict = `dd if=${table?.file} iflag=nocache count=0 status=none`;
      await guest.run(`sync; ${evict}`);
      const stopEvicting = await keepRunning(guest, `while sleep 1; do ${evict}; done`);
      const lift = await cap(guest, depth, key, value, version);
      return async () => {
        await Promise.all([lift(), stopEvicting()]);
        await guest.sql('SELECT count(*) FROM orders');
      };
    },
    setUpHarmless: (guest) => cap(guest, depth, key, key === 'rbps' ? AMPLE : 100_000, version),
    statement,
    playbook: 'writeback',
    finding: 'slow-storage',
  };
}

export const STORAGE_FAULTS: TriageFault[] = [
  writeback('writeback', 8, 5, 'container', 3000),
  writeback('writeback-pod', 4, 3, 'pod', 1500),
  readCap('io-cap', 'container', 'rbps', 18 * MB, STATEMENTS.scan),
  readCap('io-cap-iops', 'pod', 'riops', 300, STATEMENTS.parallelScan),
  readCap('io-cap-v1', 'container', 'rbps', 20 * MB, STATEMENTS.scan, 'v1'),
];

// The server and the data that triage's faults share, so that one follows another with no restart.
import { quote } from '../../../src/target/quote';
import type { Guest, GuestPostgresOptions } from '../guest';
import type { Fault, Undo } from './fault';

export interface TriageFault extends Fault {
  /** What a user would complain of. It does not give the cause away. */
  title: string;
}

/** Nested as under Kubernetes, so that a limit can stand at any depth. */
export const CGROUPS = { node: 'pods', pod: 'pods/shop', container: 'pods/shop/db' };
export type Depth = keyof typeof CGROUPS;
export type CgroupVersion = 'v1' | 'v2';

export const SERVER: GuestPostgresOptions = {
  cgroup: CGROUPS.container,
  settings: {
    cluster_name: 'shop',
    shared_buffers: '16MB',
    work_mem: '128MB',
    parallel_setup_cost: 100,
    jit: 'off',
    // Nothing may run beside the statement but the fault, and the tables are made without WAL.
    autovacuum: 'off',
    wal_level: 'minimal',
    max_wal_senders: 0,
  },
};

export const STATEMENTS = {
  compute: 'SELECT count(DISTINCT n % 1000) FROM generate_series(1, 80000) AS n',
  longCompute: 'SELECT count(DISTINCT n % 1000) FROM generate_series(1, 240000) AS n',
  /** random() keeps it to one process. */
  scan: 'SELECT count(*) FROM orders WHERE random() < 0.5',
  parallelScan: "SELECT count(*) FROM orders WHERE id % 7 = 0 AND note <> ''",
};

/** `orders` takes 90 MB. Wide rows make that quick to write and to scan under emulation. */
const TABLES = `
CREATE TABLE IF NOT EXISTS orders AS SELECT id, repeat('x', 1000) AS note FROM generate_series(1, 80000) AS id;
CREATE TABLE IF NOT EXISTS customers AS SELECT id, 0 AS credit FROM generate_series(1, 100) AS id;
CREATE UNLOGGED TABLE IF NOT EXISTS archive (id int, note text) WITH (fillfactor = 10);
ANALYZE orders, customers`;

export async function prepareServer(guest: Guest): Promise<void> {
  const [server] = await guest.sql('SHOW cluster_name');
  if (server?.cluster_name === 'shop') return;
  await guest.restartPostgres(SERVER);
  await guest.sql(TABLES);
  // The first scan sets hint bits, and so writes the whole table again.
  await guest.sql('SELECT count(*) FROM orders; CHECKPOINT');
}

export function cgroupFile(version: CgroupVersion, depth: Depth, file: string): string {
  const hierarchy = version === 'v1' ? `${file.split('.')[0]}/` : '';
  return `/sys/fs/cgroup/${hierarchy}${CGROUPS[depth]}/${file}`;
}

/** Writes to one of the kernel's files, and gives the function that writes `usual` there. */
export async function setFile(guest: Guest, file: string, value: string, usual: string): Promise<Undo> {
  await guest.run(`echo ${quote(value)} >${file}`);
  return () => guest.run(`echo ${quote(usual)} >${file}`);
}

/** Starts a script, and gives the function that ends it with its children. */
export async function keepRunning(guest: Guest, script: string): Promise<Undo> {
  const group = await guest.background(script);
  return () => guest.run(`kill -- -${group}`);
}

/** Waits until a query gives a row, through a restart of the server if need be. */
export async function untilRow(guest: Guest, sql: string): Promise<void> {
  const deadline = Date.now() + 60_000;
  while ((await guest.sql(sql).catch(() => [])).length === 0) {
    if (Date.now() > deadline) throw new Error(`No row came within a minute: ${sql}`);
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
}

export const bootFor = (version: CgroupVersion): Fault['boot'] =>
  version === 'v1' ? { cgroup: 'v1' } : undefined;

/** As the guest's own psql, by socket. */
export const PSQL = '/usr/lib/postgresql/*/bin/psql -U postgres';

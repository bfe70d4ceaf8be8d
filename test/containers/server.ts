// PostgreSQL in a real container, in the guest.
import { afterAll, beforeAll, expect, vi } from 'vitest';
import type { TargetConfig } from '../../src/target/config';
import { quote } from '../../src/target/quote';
import type { Guest, GuestUser } from '../lab/guest';
import { startEnginesGuest } from '../lab/guest-engines';

export const PATIENTLY = { timeout: 300_000, interval: 1000 };
export const RESTART = /terminated by signal|exited with exit code|reinitializing/;

/** Nothing may run beside the statement but the fault. */
export const SETTINGS = [
  'shared_buffers=16MB',
  'work_mem=128MB',
  'parallel_setup_cost=100',
  'autovacuum=off',
  'fsync=off',
  'max_wal_size=256MB',
].flatMap((setting) => ['-c', setting]);

const ORDERS = 80_000;

/** The guest for all the tests of a file. Its members can be read once the tests run. */
export function sharedGuest(): Guest {
  const guest = {} as Guest;
  beforeAll(async () => void Object.assign(guest, await startEnginesGuest()));
  afterAll(() => guest.stop?.());
  return guest;
}

export class Server {
  private isDistant = false;

  constructor(
    readonly guest: Guest,
    readonly engine: 'docker' | 'podman' | 'kubectl',
    readonly name: string,
  ) {}

  static async start(
    guest: Guest,
    name: string,
    flags = '',
    image = 'pg:debian',
    engine: 'docker' | 'podman' = 'docker',
  ) {
    // The official image has `mount`, and that signal.
    const mount = image === 'pg:debian' ? '-v /usr/bin/mount:/usr/bin/mount:ro' : '';
    const run = `${engine} run -d --name ${name} --stop-signal INT ${mount}`;
    await guest.run(`${run} ${flags} ${image} postgres ${SETTINGS.join(' ')}`);
    return new Server(guest, engine, name).ready();
  }

  private get prefix() {
    return `${this.engine} exec -i ${this.name}${this.engine === 'kubectl' ? ' --' : ''}`;
  }

  /** With no `db`, as a user would give it. */
  target(user: GuestUser = 'root'): TargetConfig {
    const { name, ssh, sshConfig } = this.guest.target(user);
    const way = this.engine === 'podman' ? { exec: this.prefix } : { [this.engine]: this.name };
    return { name, ssh, sshConfig, ...way };
  }

  async ready(): Promise<this> {
    await vi.waitFor(() => this.sql('SELECT 1'), PATIENTLY);
    // A pod that was restarted or replaced has new mounts.
    return this.isDistant ? this.makeDistant() : this;
  }

  async sql(text: string) {
    return (await this.guest.run(`${this.prefix} psql -U postgres -XAtq -v ON_ERROR_STOP=1`, text)).trim();
  }

  async remove() {
    const removal = { docker: 'rm -fv', podman: 'rm -fv -t 0', kubectl: 'delete pod' }[this.engine];
    await this.guest.run(`${this.engine} ${removal} ${this.name}`);
  }

  log() {
    return this.guest.run(`${this.engine} logs ${this.name} 2>&1`);
  }

  /** `orders` takes 90 MB. A full sample would not fit a small limit, and the first scan writes it all again. */
  async loadOrders() {
    await this
      .sql(`CREATE TABLE orders AS SELECT id, repeat('x', 1000) AS note FROM generate_series(1, ${ORDERS}) AS id;
      SET default_statistics_target = 5; ANALYZE orders; SELECT count(*) FROM orders; CHECKPOINT`);
    await this.guest.run('sync; echo 1 >/proc/sys/vm/drop_caches');
    // Only a page that was read before counts as evicted.
    await this.sql('SELECT count(*) FROM orders');
    return this;
  }

  async expectEveryOrder() {
    await this.ready();
    expect(await this.sql('SELECT count(*) FROM orders')).toBe(String(ORDERS));
  }

  /** The postmaster, as the host sees it. */
  async pid() {
    const namespace = (await this.guest.run(`${this.prefix} readlink /proc/self/ns/pid`)).replace(/\D/g, '');
    const postmaster = `$2 == ${namespace} && $3 ~ /^postgres$/ { print $1 }`;
    return Number(await this.guest.run(`ps -eo pid,pidns,args | awk ${quote(postmaster)}`));
  }

  /** A boot id of its own puts it out of the host's sight, like a pod on another machine or under Docker Desktop. */
  async makeDistant() {
    const script =
      'echo distant >/tmp/boot; /tmp/busybox mount --bind /tmp/boot /proc/sys/kernel/random/boot_id';
    const pid = await this.pid();
    this.isDistant = true;
    await this.guest.run(`cp /bin/busybox /proc/${pid}/root/tmp/
      nsenter --target ${pid} --mount --pid --root --wd sh -ec ${quote(script)}`);
    return this;
  }

  /** Waits until only PostgreSQL's processes are left, so that the postmaster has judged every orphan. */
  async expectNoRestart() {
    const list = `ps -eo pidns=,comm= | grep -w $(ps -o pidns= -p ${await this.pid()}) | grep -v postgres || true`;
    await expect.poll(() => this.guest.run(list), PATIENTLY).toBe('');
    expect(await this.log()).not.toMatch(RESTART);
  }
}

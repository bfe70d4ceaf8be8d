import { describe, expect, test } from 'vitest';
import { Unavailable } from '../../../src/errors';
import { sh } from '../../../src/target/quote';
import type { Target } from '../../../src/target/target';
import { innerPid, startPostgresContainer, writeEngineCommands } from '../../lab/container';
import { startPostgres } from '../../lab/postgres';
import { IS_ROOT } from '../../lab/processes';
import { startSshd } from '../../lab/sshd';
import {
  BARE_ENV,
  execute,
  failure,
  forThisTest,
  open,
  processesWith,
  shared,
  SOON,
  statement,
  uniqueSeconds,
  valueOf,
} from './harness';

async function pidsOf(target: Target) {
  const reported = await target.database().session(async (session) => session.backendPid);
  return { reported, seen: await (await target.host()).pidOf(reported) };
}

describe.skipIf(!IS_ROOT)('containers (needs root, to make namespaces)', () => {
  const isolated = shared(startPostgresContainer);
  const published = shared(() => startPostgresContainer({ published: true }));
  const sshd = shared(startSshd);
  const overSsh = () => ({ ssh: sshd.alias, sshConfig: sshd.sshConfig });

  test.each([
    ['alone', () => ({})],
    ['behind SSH', overSsh],
  ])('a prefix %s needs no db, and no published port', async (_, way) => {
    const target = await open({ ...way(), exec: isolated.prefix }, { needsDatabase: true });
    expect(target.summary).toMatchObject({ databaseUser: 'postgres', databaseHost: '/var/run/postgresql' });
    const { reported, seen } = await pidsOf(target);
    expect(seen).toBe(reported);
    expect((await (await target.host()).run({ script: sh`cat /proc/1/comm` })).output).toBe('postgres\n');
  });

  test.each(['docker', 'kubectl'])(
    "--%s, with a constructed engine, uses the image's database",
    async (engine) => {
      await writeEngineCommands(sshd.dir, 'shop-db', isolated);
      const env = { PATH: `${sshd.dir}:${BARE_ENV.PATH}`, POSTGRES_DB: 'template1' };
      const target = await open({ [engine]: 'shop-db' }, { env, needsDatabase: true });
      expect(target.summary).toMatchObject({ shell: 'local', host: 'shop-db', database: 'template1' });
      expect((await (await target.host()).run({ script: sh`uname` })).command).toMatch(
        new RegExp(`^${engine} exec -i shop-db (-- )?uname$`),
      );
      await expect(open({ [engine]: 'typo' }, { env })).rejects.toMatchObject(
        failure('connection', /No such container: typo/),
      );
    },
  );

  test('with no perl, as on Alpine, bash relays the connection', async () => {
    const withoutPerl = `${isolated.prefix} unshare --mount sh -c 'mount --bind /dev/null "$(command -v perl)" && exec "$0"'`;
    const target = await open(
      { exec: withoutPerl },
      { statement: statement('select generate_series(1, 100000)') },
    );
    expect(target.summary.databaseHost).toBe('localhost');
    expect((await execute(target)).rowCount).toBe(100_000);
  });

  test('a published port is used from the host', async () => {
    const { reported, seen } = await pidsOf(await open({ exec: published.prefix, db: published.url }));
    expect(seen).toBe(reported);
  });

  test.each([
    ['by client port', () => published.url],
    ['by start time', () => `${published.url}?host=/proc/${published.pid}/root/run/postgresql`],
  ])("from the host, a backend's PID is mapped %s", async (_, db) => {
    const target = await open({ ...overSsh(), db: db() });
    const { reported, seen } = await pidsOf(target);
    expect(seen).not.toBe(reported);
    expect(await innerPid(seen)).toBe(reported);

    // Both containers have a checkpointer, under much the same PID.
    const host = await target.host();
    const checkpointer = await valueOf(
      target,
      "(SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer')",
    );
    const { output } = await host.run({
      script: sh`ps -o ppid= -o args= -p ${await host.pidOf(Number(checkpointer))}`,
    });
    expect(output).toMatch(new RegExp(`^ *${published.pid} postgres: checkpointer`));
    await expect(host.pidOf(process.pid)).rejects.toThrow(Unavailable);
  });

  test('a shell that is somewhere else, as on a bastion, falls back to SQL', async () => {
    const elsewhere = await forThisTest(startPostgres());
    for (const db of [elsewhere.url, published.url]) {
      const target = await open(
        { ...overSsh(), exec: isolated.prefix, db },
        { statement: statement('select 1') },
      );
      await expect(target.host()).rejects.toThrow(/does not run on lab.*SQL alone.*bastion/);
      expect((await execute(target)).rowCount).toBe(1);
    }
  });

  test('stopping commands never makes a postmaster that is PID 1 restart the server', async () => {
    const seconds = uniqueSeconds();
    const scripts = [
      sh`sh -c 'sh -c "sleep $0; :"; :' ${seconds} & (sleep ${seconds} | cat) & echo READY; x=$(sleep ${seconds}; :)`,
      sh`: ${seconds}; (while :; do sleep 0.2; done) & echo READY; read x; wait`,
      sh`: ${seconds}; echo READY; while :; do cat /proc/stat | grep cpu; sleep 0.01; done`,
      sh`echo READY; timeout 100 sh -c 'trap "" TERM; sleep $0; :' ${seconds}`,
    ];
    for (let round = 0; round < 3; round++) {
      const target = await open({ exec: isolated.prefix });
      const host = await target.host();
      await Promise.all(scripts.map(async (script) => (await host.start({ script })).ready));
      await target.close();
      await expect.poll(() => processesWith(seconds), SOON).toEqual([]);
    }
    expect(isolated.log()).not.toMatch(/terminated by signal|exited with exit code|reinitializing/);
  });

  test('which it does for an orphan that is killed carelessly', async () => {
    const host = await (await open({ exec: published.prefix })).host();
    await host.run({ script: sh`kill $(sleep 100 >/dev/null & echo $!)` });
    await expect.poll(published.log, SOON).toMatch(/terminated by signal 15[^]*reinitializing/);
  });
});

// A server's own limits hold where they are stricter than pgplumb's.
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { HAS_CONDA } from '../../lab/conda';
import { startPgbouncer } from '../../lab/pgbouncer';
import { startPostgres } from '../../lab/postgres';
import { execute, forThisTest, open, statement, valueOf } from './harness';
import { openFor, postgres } from './orders';

async function roleWith(name: string, setting: string) {
  await postgres.sql(`create role ${name} login superuser; alter role ${name} set ${setting}`);
  return `${postgres.url}?user=${name}`;
}

test("a role's statement_timeout stops the statement and pgplumb's own queries, and is named", async () => {
  const target = await openFor(
    'select pg_sleep(5)',
    {},
    await roleWith('hurried', "statement_timeout = '1s'"),
  );
  const limit = "the role's statement_timeout of 1,000 ms";
  await Promise.all([
    expect(execute(target)).rejects.toMatchObject({
      message: expect.stringContaining(limit),
      details: { sqlState: '57014', serverMessage: expect.stringContaining(limit) },
    }),
    expect(valueOf(target, 'pg_sleep(5)')).rejects.toThrow(limit),
  ]);
});

test("a database's lock_timeout holds, and is named", async () => {
  await postgres.sql('create database guarded');
  await postgres.sql("alter database guarded set lock_timeout = '200ms'");
  const url = postgres.url.replace(/postgres$/, 'guarded');
  const holder = new pg.Client(url);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('create table held ()');
  await holder.query('begin; lock held');
  await expect(execute(await openFor('table held', {}, url))).rejects.toThrow(
    /waited 0.2 s .* the database's lock_timeout of 200 ms/,
  );
});

test("pgplumb's limit holds where the role's is longer, and a step can only shorten either", async () => {
  const url = await roleWith('patient', "statement_timeout = '1h'");
  await postgres.sql("alter role patient set lock_timeout = '3s'");
  await (await openFor('select 1', {}, url)).database().session(async (session) => {
    const limits = async () =>
      (
        await session.query(
          "select current_setting('statement_timeout') || ' ' || current_setting('lock_timeout') as v",
        )
      ).rows[0].v;
    expect(await limits()).toBe('2min 3s');
    await session.set('statement_timeout', '0');
    await session.set('lock_timeout', '4s');
    expect(await limits()).toBe('2min 3s');
    await session.set('statement_timeout', '1min');
    await session.set('lock_timeout', '50');
    expect(await limits()).toBe('1min 50ms');
  });
});

test('a limit on idling holds, and a session outlasts it with its backend and settings', async () => {
  await postgres.sql("alter role postgres set idle_in_transaction_session_timeout = '2s'");
  onTestFinished(async () => void (await postgres.sql('alter role postgres reset all')));
  const { url } = await forThisTest(startPgbouncer(postgres, 3));
  const target = await openFor('select 1', { settings: ["SET LOCAL work_mem = '9MB'"] }, url);
  await target.database().session(async (session) => {
    await session.set('jit', 'off');
    await sleep(2500);
    const names = ['idle_in_transaction_session_timeout', 'work_mem', 'jit', 'transaction_read_only'];
    const seen = `concat_ws(' ', pg_backend_pid(), ${names.map((name) => `current_setting('${name}')`)})`;
    expect((await session.query(`select ${seen} as v`)).rows).toEqual([
      { v: `${session.backendPid} 2s 9MB off on` },
    ]);
  });
});

describe.skipIf(!HAS_CONDA)('transaction_timeout', () => {
  test('is lived within by many runs, and stops a long one without ending the connection', async () => {
    const server = await forThisTest(startPostgres({ version: 17, settings: { transaction_timeout: '2s' } }));
    const openSleep = (seconds: number) =>
      open({ db: server.url }, { statement: statement(`select pg_sleep(${seconds})`) });
    const [short, long] = await Promise.all([openSleep(0.6), openSleep(30)]);
    await Promise.all([
      short.database().session(async (session) => {
        for (let run = 0; run < 4; run++) expect((await session.execute()).rowCount).toBe(1);
      }),
      long.database().session(async (session) => {
        await expect(session.execute()).rejects.toThrow("the server's transaction_timeout of 2,000 ms");
        await sleep(1000);
        expect((await session.query('show transaction_timeout')).rows).toEqual([
          { transaction_timeout: '2s' },
        ]);
      }),
    ]);
  });
});

// These go below the parse-tree guard, to show what the session stops by itself.
import pg from 'pg';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { StatementFailure, Unavailable } from '../../../src/errors';
import { type PreparedStatement, prepareStatement } from '../../../src/sql/prepare';
import { sh } from '../../../src/target/quote';
import { HAS_CONDA } from '../../lab/conda';
import { startLink } from '../../lab/link';
import { startPgbouncer } from '../../lab/pgbouncer';
import { type Postgres, startPostgres } from '../../lab/postgres';
import { execute, failure, forThisTest, open, shared, SOON, statement, valueOf } from './harness';

const postgres = shared(startPostgres);
const openFor = (text: string, rest?: Partial<PreparedStatement>, db = postgres.url) =>
  open({ db }, { statement: statement(text, rest) });
const sleepers = (server: Postgres = postgres) =>
  server.sql("select from pg_stat_activity where wait_event = 'PgSleep'");
const state = async () =>
  (await postgres.sql("select (select count(*)::int from orders) as orders, to_regclass('made') as made"))[0];
const UNTOUCHED = { orders: 3, made: null };

beforeEach(async () => {
  await postgres.sql(`drop table if exists orders cascade; create table orders (id serial); insert into orders select from generate_series(1, 3);
    create or replace function purge() returns int language sql as 'delete from orders returning 1'`);
});

describe('running', () => {
  test('binds values, applies settings, and counts rows', async () => {
    const target = await openFor(
      "select g from generate_series(1, $1) g where current_setting('work_mem') = '9MB' and $2::text is null",
      { values: ['250', null], settings: ["SET LOCAL work_mem = '9MB'"] },
    );
    expect(await execute(target)).toMatchObject({ rowCount: 250, resultBytes: 250 * 11 + 642 });
    expect(
      JSON.parse((await execute(target, 'ANALYZE, FORMAT JSON')).explained!)[0].Plan['Actual Rows'],
    ).toBe(250);
  });

  test("the statement's own result has no limit, as it is never kept", async () => {
    const execution = await execute(await openFor("select repeat(repeat('x', 1000), 70000)"));
    expect(execution).toMatchObject({ rowCount: 1, resultBytes: 70_000_011 });
  });

  test("pgplumb's own queries have a limit, and the connection outlives it", async () => {
    const target = await openFor('select 1');
    await expect(valueOf(target, "repeat(repeat('x', 1000), 70000)")).rejects.toThrow(
      /over the limit of 64 MB/,
    );
    expect(await valueOf(target, '1')).toBe('1');
  });

  test('the session outlives errors, and keeps what was set', async () => {
    const target = await openFor('select 1 / 0');
    await target.database().session(async (session) => {
      await session.set('work_mem', '5MB');
      await expect(session.set('work_mem', 'plenty')).rejects.toThrow(Unavailable);
      await expect(session.query('select nonsense')).rejects.toThrow(Unavailable);
      await expect(session.execute()).rejects.toMatchObject({
        kind: 'input',
        details: { sqlState: '22012', serverMessage: 'division by zero' },
      });
      expect((await session.query('show work_mem')).rows).toEqual([{ work_mem: '5MB' }]);
    });
    expect((await target.database().session((session) => session.query('show work_mem'))).rows).toEqual([
      { work_mem: '4MB' },
    ]);
  });

  test("an error does not repeat a parameter's value", async () => {
    const error = await execute(await openFor('select $1::int', { values: ['hunter2'] })).catch(
      (caught) => caught,
    );
    expect(error.message).toContain('invalid input syntax for type integer: $1');
    expect(JSON.stringify(error.details)).not.toContain('hunter2');
  });

  test('a bad setting is bad input', async () => {
    const target = await openFor('select 1', { settings: ["SET LOCAL work_mem = 'plenty'"] });
    await expect(execute(target)).rejects.toMatchObject(failure('input', /rejected a SET.*plenty/));
  });

  test('a backend that is ended is a lost connection, and the shell still works', async () => {
    const target = await open(
      { db: postgres.url, local: true },
      { statement: statement('select pg_terminate_backend(pg_backend_pid())') },
    );
    const host = await target.host();
    await expect(execute(target)).rejects.toMatchObject(
      failure('connection', /was lost: terminating connection due to administrator/),
    );
    expect((await host.run({ script: sh`echo alive` })).output).toBe('alive\n');
  });
});

describe('no harm', () => {
  test.each([
    'delete from orders',
    'with gone as (delete from orders returning 1) select * from gone',
    'select purge()',
    "select nextval('orders_id_seq')",
  ])('read-only mode stops %s', async (text) => {
    await expect(execute(await openFor(text), 'ANALYZE')).rejects.toMatchObject({
      message: expect.stringContaining('--allow-writes'),
      details: { sqlState: '25006' },
    });
    expect(await state()).toEqual(UNTOUCHED);
  });

  test('the extended protocol stops a second statement', async () => {
    await expect(execute(await openFor('select 1; commit; delete from orders'))).rejects.toThrow(
      /cannot insert multiple commands/,
    );
    expect(await state()).toEqual(UNTOUCHED);
  });

  test.each([
    'select * into made from orders',
    'create table made as table orders',
    "select set_config('transaction_read_only', null, true), purge()",
    'select pg_advisory_lock(7)',
  ])('the guard refuses %s, and without the guard it is undone', async (sql) => {
    await expect(prepareStatement({ kind: 'statement', sql })).rejects.toMatchObject(
      failure('input', /was not run/),
    );
    await execute(await openFor(sql), 'ANALYZE').catch((error) =>
      expect(error).toBeInstanceOf(StatementFailure),
    );
    expect(await state()).toEqual(UNTOUCHED);
    await expect
      .poll(() => postgres.sql("select from pg_locks where locktype = 'advisory'"), SOON)
      .toEqual([]);
  });

  test.each([
    'select pg_terminate_backend(1)',
    "select dblink_exec('dbname=postgres', 'delete from orders')",
  ])('the guard refuses %s, even with writes allowed', async (sql) => {
    await expect(prepareStatement({ kind: 'statement', sql }, { allowWrites: true })).rejects.toMatchObject(
      failure('input', /was not run/),
    );
  });

  test('a function that hides the lifting of read-only mode from the guard is still undone', async () => {
    await postgres.sql(
      `create or replace function lift() returns text language sql as $$ select set_config('transaction_read_only', null, true) $$`,
    );
    const prepared = await prepareStatement({ kind: 'statement', sql: 'select lift(), purge()' });
    await (await open({ db: postgres.url }, { statement: prepared })).database().session(async (session) => {
      // Some versions refuse this by themselves.
      await session.execute().catch((error) => expect(error).toBeInstanceOf(StatementFailure));
      expect((await session.query('show transaction_read_only')).rows).toEqual([
        { transaction_read_only: 'on' },
      ]);
    });
    expect(await state()).toEqual(UNTOUCHED);
  });

  test('settings cannot lift read-only mode or the timeouts', async () => {
    const settings = [
      'SET LOCAL transaction_read_only = off',
      'SET LOCAL statement_timeout = 0',
      'SET LOCAL lock_timeout = 0',
    ];
    const target = await openFor('select 1', { settings });
    const names = [
      'transaction_read_only',
      'statement_timeout',
      'lock_timeout',
      'idle_in_transaction_session_timeout',
    ];
    const { rows } = await target
      .database()
      .session((session) =>
        session.query(`select concat_ws(' ', ${names.map((name) => `current_setting('${name}')`)}) as seen`),
      );
    expect(rows).toEqual([{ seen: 'on 2min 5s 2min' }]);
  });

  test('a statement that ends the transaction is the last to run', async () => {
    await (await openFor('commit')).database().session(async (session) => {
      await expect(session.execute()).rejects.toThrow(/could not be undone/);
      await expect(session.query('delete from orders')).rejects.toThrow();
    });
    expect(await state()).toEqual(UNTOUCHED);
  });

  test('an allowed write is undone before each run, and holds no lock in between', async () => {
    await (
      await openFor('delete from orders returning id', { writes: true })
    )
      .database()
      .session(async (session) => {
        expect([(await session.execute()).rowCount, (await session.execute()).rowCount]).toEqual([3, 3]);
        expect(await postgres.sql("select from pg_locks where relation = 'orders'::regclass")).toEqual([]);
      });
    expect(await state()).toEqual(UNTOUCHED);
  });

  test('but a sequence stays advanced', async () => {
    await execute(await openFor('insert into orders default values', { writes: true }));
    expect(await state()).toEqual(UNTOUCHED);
    expect(await postgres.sql('select last_value::int from orders_id_seq')).toEqual([{ last_value: 4 }]);
  });

  test('the statement timeout', async () => {
    const target = await open(
      { db: postgres.url, statementTimeoutSeconds: 1 },
      { statement: statement('select pg_sleep(100)') },
    );
    await expect(execute(target)).rejects.toMatchObject({
      message: expect.stringMatching(/timeout of 1 s.*--timeout/),
      details: { sqlState: '57014' },
    });
  });

  test('the lock timeout', async () => {
    const holder = new pg.Client(postgres.url);
    await holder.connect();
    onTestFinished(() => holder.end());
    await holder.query('begin; lock orders');
    await expect(execute(await openFor('table orders'))).rejects.toMatchObject({
      message: expect.stringContaining('waited 5 s for a lock'),
      details: { sqlState: '55P03' },
    });
  });

  test('a client that vanishes leaves no query running', async () => {
    const link = await forThisTest(startLink(postgres.port));
    const running = execute(
      await openFor('select pg_sleep(100)', {}, `${postgres.url}?port=${link.port}`),
    ).catch((error) => error);
    await expect.poll(() => sleepers(), SOON).toHaveLength(1);
    link.cut();
    expect(await running).toMatchObject(failure('connection', /was lost/));
    await expect.poll(() => sleepers(), SOON).toEqual([]);
  });
});

async function expectCancelRequest(server: Postgres, db: string) {
  const cancels = () => server.log().split('canceling statement due to user request').length;
  const before = cancels();
  const cancel = new AbortController();
  const running = execute(
    await open({ db }, { statement: statement('select pg_sleep(100)'), signal: cancel.signal }),
  );
  await expect.poll(() => sleepers(server), SOON).toHaveLength(1);
  cancel.abort();
  await expect(running).rejects.toMatchObject({ kind: 'cancelled' });
  await expect.poll(cancels, SOON).toBe(before + 1);
}

describe('cancelling', () => {
  test('sends a cancel request', () => expectCancelRequest(postgres, postgres.url));

  test.skipIf(!HAS_CONDA).each([13, 18])('on PostgreSQL %i', async (version) => {
    const server = await forThisTest(startPostgres({ version }));
    await expectCancelRequest(server, server.url);
  });
});

describe('behind pgbouncer', () => {
  test('a session keeps one backend, which the host can find, while others take turns', async () => {
    const { url } = await forThisTest(startPgbouncer(postgres, 3));
    const target = await open({ db: url, local: true }, { statement: statement('table orders') });
    for (let round = 0; round < 3; round++) {
      await target.database().session(async (session) => {
        expect(await valueOf(target, 'pg_backend_pid()')).not.toBe(String(session.backendPid));
        expect((await session.execute()).rowCount).toBe(3);
        expect((await session.query('select pg_backend_pid() as pid')).rows).toEqual([
          { pid: String(session.backendPid) },
        ]);
        expect(await (await target.host()).pidOf(session.backendPid)).toBe(session.backendPid);
      });
    }
  });

  test('nothing leaks to the next client', async () => {
    const { url } = await forThisTest(startPgbouncer(postgres, 1));
    const target = await openFor(
      "select set_config('jit', 'off', false), pg_advisory_lock(7)",
      { settings: ["SET LOCAL work_mem = '9MB'"] },
      url,
    );
    const pid = await target
      .database()
      .session(async (session) => (await session.execute()) && session.backendPid);
    await target.close();
    const next = new pg.Client(url);
    await next.connect();
    onTestFinished(() => next.end());
    const { rows } =
      await next.query(`select pg_backend_pid() as pid, (select count(*)::int from pg_locks where locktype = 'advisory') as locks,
      array(select name from pg_settings where source = 'session' and name not in ('application_name', 'client_encoding')) as changed`);
    expect(rows).toEqual([{ pid, locks: 0, changed: [] }]);
  });

  test('cancelling reaches the server', async () => {
    await expectCancelRequest(postgres, (await forThisTest(startPgbouncer(postgres, 2))).url);
  });

  test('statement mode, which could roll nothing back, runs nothing', async () => {
    const { url } = await forThisTest(startPgbouncer(postgres, 2, 'statement'));
    await expect(execute(await openFor('delete from orders', { writes: true }, url))).rejects.toThrow(
      /statement pooling mode/,
    );
    expect(await state()).toEqual(UNTOUCHED);
  });

  test('a wrong password', async () => {
    const { url } = await forThisTest(startPgbouncer(postgres, 1));
    await expect(open({ db: url.replace('pooled', 'wrong') })).rejects.toThrow(/rejected the password/);
  });
});

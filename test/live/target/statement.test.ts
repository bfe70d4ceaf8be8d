import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Unavailable } from '../../../src/errors';
import { sh } from '../../../src/target/quote';
import { HAS_CONDA } from '../../lab/conda';
import { startPgbouncer } from '../../lab/pgbouncer';
import { type Postgres, startPostgres } from '../../lab/postgres';
import { execute, failure, forThisTest, open, SOON, statement, valueOf } from './harness';
import { openFor, postgres, sleepers, state, UNTOUCHED } from './orders';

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
    await expect(open({ db: url.replace(/:\w+@/, ':wrong@') })).rejects.toThrow(/rejected the password/);
  });
});

// These go below the parse-tree guard, to show what the session stops by itself.
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { StatementFailure } from '../../../src/errors';
import { prepareStatement } from '../../../src/sql/prepare';
import { startLink } from '../../lab/link';
import { execute, failure, forThisTest, open, SOON, statement } from './harness';
import { openFor, postgres, sleepers, state, UNTOUCHED } from './orders';

describe('no harm', () => {
  test.each([
    'delete from orders',
    'with gone as (delete from orders returning 1) select * from gone',
    'select purge()',
    "select nextval('orders_id_seq')",
  ])('read-only mode stops %s', async (text) => {
    await expect(execute(await openFor(text), 'ANALYZE')).rejects.toMatchObject({
      message: expect.stringContaining('Allow writes'),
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
      message: expect.stringMatching(/timeout of 1 s.*Raise the target's timeout/),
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

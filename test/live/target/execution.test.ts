import pg from 'pg';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { prepareStatement } from '../../../src/sql/prepare';
import type { Execution } from '../../../src/target/target';
import { startPgbouncer } from '../../lab/pgbouncer';
import { execute, failure, forThisTest, open, SOON, statement } from './harness';
import { openFor, postgres, sleepers } from './orders';

const ANALYZE = 'ANALYZE, FORMAT JSON';
const outputOf = ({ explained }: Execution) => JSON.parse(explained!)[0];

test('a repeated scan under LIMIT reads as much as the first', async () => {
  // Scans are synchronized on a table above a quarter of shared_buffers, which is 4,096 blocks here.
  await postgres.sql(`create unlogged table wide (id int, pad char(500)) with (fillfactor = 10);
    insert into wide select g, '' from generate_series(1, 6000) g`);
  const target = await openFor('select id from wide where id = 5000 limit 1');
  const skipped = async () =>
    outputOf(await execute(target, ANALYZE)).Plan.Plans[0]['Rows Removed by Filter'];
  expect([await skipped(), await skipped(), await skipped()]).toEqual([4999, 4999, 4999]);
});

describe('deferred constraints', () => {
  beforeAll(async () => {
    await postgres.sql(`create table bays (id int primary key); insert into bays values (1), (2), (3);
      create table slots (bay_id int references bays deferrable initially deferred); insert into slots values (1);
      create sequence fired; create table notes (id int);
      create function count_firing() returns trigger language plpgsql as
        $$ begin perform nextval('fired'); if new.id < 0 then raise 'unbalanced'; end if; return null; end $$;
      create constraint trigger counted after insert on notes initially deferred for each row execute function count_firing()`);
  });
  const firings = async () => (await postgres.sql("select nextval('fired')::int as n"))[0].n;

  test('are in the plan', async () => {
    const execution = await execute(
      await openFor('delete from bays where id > 1', { writes: true }),
      ANALYZE,
    );
    expect(outputOf(execution).Triggers).toMatchObject([
      { 'Constraint Name': 'slots_bay_id_fkey', Calls: 2 },
    ]);
    expect(execution.deferredUnchecked).toBeUndefined();
  });

  test('fire in a plain run', async () => {
    const before = await firings();
    await execute(await openFor('insert into notes values (1), (2)', { writes: true }));
    expect(await firings()).toBe(before + 3);
  });

  test.each(['insert into slots values (9)', 'insert into notes values (-1)'])(
    'stay deferred where %s needs the rest of its transaction',
    async (text) => {
      const target = await openFor(text, { writes: true });
      expect(await execute(target, ANALYZE)).toMatchObject({ deferredUnchecked: true });
      const before = await firings();
      expect(await execute(target)).toMatchObject({ deferredUnchecked: true });
      expect(await firings()).toBe(before + 1);
    },
  );

  test('do not hide a constraint that is not deferred', async () => {
    await expect(
      execute(await openFor('insert into bays values (1)', { writes: true })),
    ).rejects.toMatchObject({
      details: { sqlState: '23505' },
    });
  });
});

describe('the generic plan', () => {
  const QUERY = 'select * from invoices where state = $1';
  beforeAll(async () => {
    await postgres.sql(`create table invoices as select g as id, case g when 7 then 'it''s \\new' else 'done' end as state
      from generate_series(1, 5000) g; create index on invoices (id) where state = 'it''s \\new'; analyze invoices;
      create role generic login superuser; alter role generic set plan_cache_mode = force_generic_plan`);
  });
  const values = ["it's \\new"];
  const scanOf = (execution: Execution) => [outputOf(execution).Plan['Node Type'], execution.generic];

  test('is given on request, and shows no value', async () => {
    await (await openFor(QUERY, { values })).database().session(async (session) => {
      expect(session).toMatchObject({ parameterCount: 1, canRun: true });
      const generic = await session.execute(ANALYZE, { generic: true });
      expect(outputOf(generic).Plan).toMatchObject({ Filter: '(state = $1)', 'Actual Rows': 1 });
      expect(JSON.stringify(generic)).not.toContain('new');
      expect(scanOf(await session.execute(ANALYZE))).toEqual(['Index Scan', false]);
    });
  });

  test.each([
    ['the file', ['SET LOCAL plan_cache_mode = force_generic_plan'], 'postgres'],
    ['the role', [], 'generic'],
  ])('is the default where %s forces it', async (_, settings, role) => {
    const target = await openFor(QUERY, { values, settings }, `${postgres.url}?user=${role}`);
    await target.database().session(async (session) => {
      expect(scanOf(await session.execute(ANALYZE))).toEqual(['Seq Scan', true]);
      expect(scanOf(await session.execute(ANALYZE, { generic: false }))).toEqual(['Index Scan', false]);
    });
  });

  test('is what a plain run uses too', async () => {
    await (await openFor(QUERY, { values })).database().session(async (session) => {
      const scans = async () =>
        Number(
          (await session.query("select pg_stat_get_xact_numscans('invoices'::regclass) as n")).rows[0].n,
        );
      await session.execute();
      const before = await scans();
      expect(await session.execute(undefined, { generic: true })).toMatchObject({
        rowCount: 1,
        generic: true,
      });
      expect(await scans()).toBe(before + 1);
    });
  });

  test('is all that a statement without values has', async () => {
    const prepared = await prepareStatement({ kind: 'statement', sql: QUERY }, { planOnly: true });
    await (await open({ db: postgres.url }, { statement: prepared })).database().session(async (session) => {
      expect(session.canRun).toBe(false);
      expect(outputOf(await session.execute('FORMAT JSON')).Plan.Filter).toBe('(state = $1)');
      for (const options of [undefined, ANALYZE]) {
        await expect(session.execute(options)).rejects.toMatchObject(failure('input', /needs a value.*\$1/));
      }
    });
  });

  test.each([
    ['succeeds', 'select $1::int'],
    ['fails', 'select 1 / ($1::int - 100)'],
    ['cannot be prepared', 'select nonsense + $1'],
    ['is cancelled', 'select pg_sleep($1)'],
  ])('leaves nothing prepared behind a pooler when it %s', async (ending, text) => {
    const { url } = await forThisTest(startPgbouncer(postgres, 1));
    const cancel = new AbortController();
    const target = await open(
      { db: url },
      { statement: statement(text, { values: ['100'] }), signal: cancel.signal },
    );
    const running = target.database().session((session) => session.execute(ANALYZE, { generic: true }));
    const succeeded = running.then(
      () => true,
      () => false,
    );
    if (ending === 'is cancelled') {
      await expect.poll(() => sleepers(), SOON).toHaveLength(1);
      cancel.abort();
    }
    expect(await succeeded).toBe(ending === 'succeeds');
    await target.close();
    const next = new pg.Client(url);
    await next.connect();
    onTestFinished(() => next.end());
    expect((await next.query('select name from pg_prepared_statements')).rows).toEqual([]);
  });
});

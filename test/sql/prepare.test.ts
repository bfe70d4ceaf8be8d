import { describe, expect, test } from 'vitest';
import { WriteRefusal } from '../../src/sql/guard';
import { prepareStatement } from '../../src/sql/prepare';
import { statementInSelection, subjectOf } from '../../src/sql/subject';
import { treeOf, walk } from '../../src/sql/tree';
import { lastSubject, prepareLast } from './subject-helpers';

test.each([
  ['EXPLAIN (ANALYZE, FORMAT json) select 1', 'select 1'],
  ['explain analyse verbose -- why\nselect 1', 'select 1'],
  ['explain (select 1) union select 2', '(select 1) union select 2'],
  ['select\u00a01', 'select 1'],
  ['select 1\n\\echo hello\nfrom t', 'select 1\n\nfrom t'],
])('%j runs as %j', async (sql, text) => {
  expect(await prepareLast(sql)).toEqual({ text, values: [], settings: [], writes: false });
});

describe('a write needs leave', () => {
  test.each([
    'insert into t values (1)',
    'explain analyze update t set a = 1',
    'merge into t using s on true when matched then delete',
    'with d as (delete from t returning *) select * from d',
    'select 1 into u union select 2',
    'create temp table u as select 1',
    'create materialized view u as select 1',
    'select * from (select * from t for key share) s',
    "select nextval('s')",
    'select pg_advisory_xact_lock(1)',
  ])('%s', async (sql) => {
    const refusal = await prepareLast(sql).catch((error) => error);
    expect(refusal).toBeInstanceOf(WriteRefusal);
    expect(refusal.message).toMatch(/Allow writes.*locks.*dead rows.*sequences/);
    expect(await prepareLast(sql, { allowWrites: true })).toMatchObject({ writes: true });
  });
});

describe('refused even with leave to write', () => {
  test.each([
    ['select 1; commit; delete from t', '3 statements'],
    ['-- nothing', 'no statement'],
    ['select 1\0; drop table t', 'NUL'],
    ['vacuum t', 'This VACUUM statement cannot be measured'],
    ['do $$ begin end $$', 'inside the block'],
    ['explain execute p(1)', 'its own session'],
    ['create table u as execute p', 'EXECUTE cannot be checked'],
    ["copy (select 1) to program 'true'", 'COPY'],
    ['select 1\n\\if :a\n+ 1\n\\endif\n+ 2', '\\if'],
    ["select set_config('transaction_read_only', null, true)", 'transaction_read_only'],
    ["select 1, pg_catalog.set_config('Statement_Timeout', '0', true)", 'Statement_Timeout'],
    ["select set_config('lock_' || 'timeout', '0', true)", 'computed'],
    ['select pg_terminate_backend(pid) from pg_stat_activity', 'pg_terminate_backend'],
    ['select (pid).pg_cancel_backend from pg_stat_activity', 'pg_cancel_backend'],
    ['select g.pg_advisory_lock from generate_series(1, 2) g', 'pg_advisory_lock'],
    ['select U&"pg_try_advisory_l\\006fck"(1)', 'pg_try_advisory_lock'],
    ["select * from ext.dblink('', 'delete from t') as r(a int)", 'dblink'],
    ["delete from t where a in (select lo_export(1, 'f'))", 'lo_export'],
    ['select lo_unlink(1)', 'large objects'],
    ["select setval('s', 1)", 'setval'],
    ["select pg_drop_replication_slot('s')", 'replication'],
    ["select pg_backup_start('b')", 'backups'],
    ['select pg_stat_statements_reset()', 'statistics'],
    ["select query_to_xml('select 1', true, true, '')", 'SQL given as text'],
  ])('%j', async (sql, cause) => {
    const parameters = { a: '1' };
    await expect(
      prepareStatement({ kind: 'statement', sql }, { allowWrites: true, parameters }),
    ).rejects.toMatchObject({
      kind: 'input',
      message: expect.stringContaining(cause),
    });
  });
});

test.each([
  "select 'delete from t; pg_terminate_backend(1)' as update -- for update",
  'select s.stats_reset, l.dblink_name, setval, pg_sleep(0) from s, l',
  "select set_config('app.tenant', '7', true), count(*) from t",
  "select ts_rewrite('a', 'a', 'b')",
])('no false alarm for %s', async (sql) => expect((await prepareLast(sql)).text).toContain('select'));

test('a syntax error is placed in the file, through parameters and wide characters', async () => {
  const file = "select 1;\r\nexplain select :long_name,\r\n  '😀é', :long_name frm t";
  await expect(prepareLast(file, { parameters: { long_name: '1' } })).rejects.toThrow(
    'line 3, column 25: syntax error at or near "t"',
  );
});

describe('settings', () => {
  const settingsAfter = async (preamble: string) => (await prepareLast(`${preamble};\nselect 1`)).settings;

  test.each([
    ["SET work_mem = '1GB'; set session search_path to a, b", ["work_mem = '1GB'", 'search_path to a, b']],
    ['set work_mem = 64; set jit = off; set WORK_MEM = 128', ['jit = off', 'WORK_MEM = 128']],
    ["set time zone 'UTC'; set role app; reset timezone", ['role app']],
    ['set jit = off; reset all; set app.a = 1; set app.b = 2', ['app.a = 1', 'app.b = 2']],
    ['set jit = on; begin; set local jit = off; commit', ['jit = on']],
    ['begin; set local jit = off', ['jit = off']],
    ['set jit = on; begin; set jit = off; set role app; rollback', ['jit = on']],
    ['begin; set jit = off; commit and chain; set role app; abort', ['jit = off']],
    ['begin; set local jit = off; savepoint a; set role app; rollback to a', ['jit = off']],
    ['set role app; set jit = off; reset all', ['role app']],
    ['set role app; discard all', []],
    ['set jit = off;\n\\c other\nset work_mem = 64', ['work_mem = 64']],
    ["SELECT pg_catalog.set_config('search_path', '', false)", ["search_path = ''"]],
    [`select set_config('search_path', '"$user", App', false)`, ["search_path = '$user', 'app'"]],
    ["select set_config('app.user', 'it''s', false)", [`"app.user" = 'it''s'`]],
    ['\\set s app\nset search_path = :s', ['search_path = app']],
  ])('%j', async (preamble, expected) => {
    expect(await settingsAfter(preamble)).toEqual(expected.map((setting) => `SET LOCAL ${setting}`));
  });

  test.each([
    'SET statement_timeout = 0',
    'set local "Lock_Timeout" to 0',
    'set U&"statement_time\\006fut" = 0',
    'set transaction read write',
    'set session characteristics as transaction read write',
    'set default_transaction_read_only = off',
    'reset transaction_read_only',
    "set names 'SJIS'",
    'set standard_conforming_strings = off',
    "select set_config('statement_timeout', '0', false)",
  ])('%s is left out, from a file or a record', async (setting) => {
    expect(await settingsAfter(setting)).toEqual([]);
    const prepared = await prepareStatement({ kind: 'statement', sql: 'select 1', settings: [setting] });
    expect(prepared.settings).toEqual([]);
  });

  test.each(['set jit = off; commit', 'delete from t', 'set work_mem ='])(
    '%s is no setting',
    async (setting) => {
      const subject = { kind: 'statement' as const, sql: 'select 1', settings: [setting] };
      await expect(prepareStatement(subject)).rejects.toThrow('not a valid SET');
    },
  );

  test('the server is made to read backslashes as the guard did', async () => {
    expect((await prepareLast("select '\\'")).settings).toEqual([
      'SET LOCAL standard_conforming_strings = on',
    ]);
  });
});

test('a selection is one statement, with the settings before it', () => {
  const file = 'set jit = off;\nselect * from (\nselect 1) s; select 2;';
  const from = file.indexOf('select 1');
  expect(subjectOf(file, statementInSelection(file, from, from + 8), 'a.sql')).toMatchObject({
    sql: 'select 1',
    source: { line: 3 },
    settings: ['set jit = off'],
  });
  expect(statementInSelection('set jit = off; select 1;').text).toBe('select 1');
  expect(() => statementInSelection(file)).toThrow('one at a time');
});

test("a tree's locations lead back to the text as written", async () => {
  const subject = lastSubject(
    `\\set t parts\nexplain select '😀', :some_value from orders, :t, таблица where a = ?`,
  );
  const tree = (await treeOf(subject))!;
  const found: string[] = [];
  walk(tree.root, (key, node) => {
    if (key === 'RangeVar') found.push(subject.sql.slice(tree.offsetOf(node.location)).split(/[, ]/)[0]);
  });
  expect(found).toEqual(['orders', ':t', 'таблица']);
  expect(await treeOf(lastSubject('select from from'))).toBeUndefined();
});

import { describe, expect, test } from 'vitest';
import { canInvestigate } from '../../src/sql/investigable';
import { splitStatements, statementAt, statementAtLine } from '../../src/sql/split';

const texts = (sql: string) => splitStatements(sql).map(({ text }) => text);

describe('semicolons that end nothing', () => {
  test.each([
    `select ';', 'it''s;', "a;""b"`,
    String.raw`select E'\';', e'\\', 'ends in \', ';'`,
    String.raw`select E'a'` + '\n' + String.raw`'\';'`,
    String.raw`select U&'d\0061t;', u&"a;", B'01', x'ff', N'a;'`,
    'select $$;$$, $a$ $$; $b$ $a$, $é$;$é$',
    'select a$b$ from t$b$',
    'select /* ; /* ; */ ; */ 1 -- ;\n + 2',
    'select 1 */* ; */ 2',
    'create function f() returns int language sql begin atomic select case when true then 1 end; select 2; end',
    'CREATE OR REPLACE PROCEDURE p() BEGIN ATOMIC END',
    'create rule r as on insert to t do also (insert into a values (1); notify b;)',
    "create function f() returns int as 'begin\nselect 1;\nselect 2; end' language sql",
    'create table begin (atomic int)',
    `select * from (\n${'-'.repeat(100)}\nselect 1) s`,
    'insert into t\n\nselect 1\n\nunion all\n\nselect 2',
    'with a as (\n\nselect 1)\n\nselect * from a for\n\nupdate',
    'select * from unnest(a)\n\nwith ordinality',
    'explain analyze\n\nwith a as (select 1)\n\ndelete from t',
    'grant\n\nselect on t to u',
    'select имя, 名前 from таблица',
  ])('%s', (statement) => {
    expect(texts(`begin; ${statement};\ncommit`)).toEqual(['begin', statement, 'commit']);
  });
});

describe('psql scripts', () => {
  test.each([
    '\\g',
    '\\g out.txt',
    '\\gx',
    '\\gset p_',
    '\\gexec',
    '\\gdesc',
    '\\watch 2',
    '\\;',
    '\\bind 1 \\g',
  ])('%s ends a statement', (command) =>
    expect(texts(`select 1 ${command}\nvalues (2)`)).toEqual(['select 1', 'values (2)']),
  );

  test('commands are no statements, whatever they hold', () => {
    const script = `\\echo it's; here\n\\set a 'x;\\' y'\n\\! ls \\ ; x\nselect 1;\n\\x \\\\ select 2;`;
    expect(texts(script)).toEqual(['select 1', 'select 2']);
  });

  test.each(['\n', '\r\n', '\r'])('COPY data is skipped with %j', (eol) => {
    const lines = [
      'COPY t (a) FROM stdin;',
      "1\tit's; $$",
      '\\N',
      '\\.',
      '\\copy t from stdin',
      'x;',
      '\\.',
      'select 1',
    ];
    expect(splitStatements(lines.join(eol))).toMatchObject([{ line: 1 }, { line: 8, text: 'select 1' }]);
  });

  test('COPY with no end mark takes data, but not SQL', () => {
    expect(texts('copy t from stdin;\n1\ta;\n2\tb')).toEqual(['copy t from stdin']);
    expect(texts('copy t from stdin;\nselect 1')).toEqual(['copy t from stdin', 'select 1']);
  });
});

describe('a half-typed statement leaves its neighbours whole', () => {
  const after = [
    "select 'a', \"b\" from t where c like '%d'",
    'create function f() begin atomic select 1; end',
  ];
  test.each([
    'select * from (select 1;',
    'select * from',
    'select count(',
    'select 1))',
    'sel',
    "select * from t where a = 'x",
    "select * from t where a = 'x;",
    'select "na',
    'select $body$ x',
    'with a as (select 1) select',
    'set work_mem =',
    'create function g() begin atomic select 1;',
    'create rule r as on insert to t do (notify a;',
  ])('%s', (half) => {
    const found = texts(`select 0;\n${half}\n\n${after.join(';\n')};`);
    expect([found[0], ...found.slice(2)]).toEqual(['select 0', ...after]);
  });
});

test('lines and offsets are those of the first token', () => {
  const text = '\ufeff-- é😀\r\n\r\n  select 1 /* a */ ;;\r/* b\n */ select\n2 -- end';
  expect(splitStatements(text)).toMatchObject([
    { text: 'select 1', line: 3, start: text.indexOf('select 1') },
    { text: 'select\n2', line: 5, end: text.indexOf(' -- end') },
  ]);
});

test('a cursor or a line picks the statement that a user means', () => {
  const text = 'select 1; -- one\n\n-- two\nselect\n2;\n';
  const statements = splitStatements(text);
  const at = (mark: string) => statementAt(statements, text.indexOf(mark), text)?.line;
  expect([at('select 1'), at('one'), at('two'), at('2')]).toEqual([1, 1, 4, 4]);
  expect([1, 3, 5, 6].map((line) => statementAtLine(statements, line)?.line)).toEqual([1, 4, 4, undefined]);
  expect(statementAt([], 0)).toBeUndefined();
});

test.each([
  ['SELECT 1', true],
  ['(select 1) union select 2', true],
  ['explain (analyze, buffers) /* why */ delete from t', true],
  ['explain (select 1)', true],
  ['create temp table t (a) as select 1', true],
  ['create materialized view v as table t', true],
  ['create table t (a int generated always as (1) stored)', false],
  ['create view v as select 1', false],
  ["SELECT pg_catalog.set_config('search_path', '', false)", false],
  ['explain', false],
  ['set work_mem = 1', false],
  ['selection', false],
])('a lens for %s: %s', (text, expected) => expect(canInvestigate({ text })).toBe(expected));

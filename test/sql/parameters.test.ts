import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { splitStatements } from '../../src/sql/split';
import { subjectOf } from '../../src/sql/subject';
import { lastSubject, prepareLast } from './subject-helpers';

const parameters = { 1: 'one', 2: 'two', 3: 'three', a: 'A', b: 'B', userId: 'U', имя: 'И' };

test.each([
  ['select $2, $1, $2', 'select $2, $1, $2', ['one', 'two']],
  ['select $3', 'select $1', ['three']],
  ['select :a::int, :b, :a, :userId, :имя', 'select $1::int, $2, $1, $3, $4', ['A', 'B', 'U', 'И']],
  [`select :"a" from t where x=:'b' limit:a`, 'select "A" from t where x=$1 limit $2', ['B', 'A']],
  ['select array[:a, :b], x[1 + :a], x[1: :b]', 'select array[$1, $2], x[1 + $1], x[1: $2]', ['A', 'B']],
  ['select 1 where x=@a and y in (@b)', 'select 1 where x=$1 and y in ($2)', ['A', 'B']],
  [`select %(a)s, x %% 2, y like 'z%%', x=%(b)s`, `select $1, x % 2, y like 'z%', x=$2`, ['A', 'B']],
  ['select %s where x=%s', 'select $1 where x=$2', ['one', 'two']],
  [
    `select '%'||?||'%', j ? 'k' where x>=? limit ?`,
    `select '%'||$1||'%', j ? 'k' where x>=$2 limit $3`,
    ['one', 'two', 'three'],
  ],
  ['select j ?? ?, ?::int', 'select j ? $1, $2::int', ['one', 'two']],
  ['select j->>@a, j#>@b, x%@a, y @>@b', 'select j->>$1, j#>$2, x%$1, y @>$2', ['A', 'B']],
  ['select $a, x=#{b,jdbcType=VARCHAR}, ${a}, {{ b }}', 'select $1, x=$2, $1, $2', ['A', 'B']],
  [
    `select sqlc.arg(a)::int, sqlc.narg('b'), x in (sqlc.slice(a))`,
    'select $1::int, $2, x = ANY ($3)',
    ['A', 'B', '{A}'],
  ],
  ['select ?2 where x=?1 and y = ?2', 'select $1 where x=$2 and y = $1', ['two', 'one']],
  ['select j ? $1, j ?| $2', 'select j ? $1, j ?| $2', ['one', 'two']],
  [`select now() - interval :'a'`, 'select now() - $1::interval', ['A']],
  ['select 1 where :a is null or x = :a', 'select 1 where $1::text is null or x = $2', ['A', 'A']],
  [
    'select 1 where $1 is null or x = $2 or y = $1',
    'select 1 where $1::text is null or x = $3 or y = $2',
    ['one', 'one', 'two'],
  ],
])('%s', async (sql, text, values) => {
  expect(await prepareLast(sql, { parameters })).toMatchObject({ text, values });
});

test.each([
  'select a::text, a :: int, x[1:n], rows[lo:hi], x[:n], x[f(1):n], x[1][a:b], f(a := 1), f(a => 1)',
  `select j ? 'k', j ?| array['a'], j ?& k, j @? '$.a', (j) ? k, j->'a' ? k, zone ? 'k', l1 ?|| l2`,
  'select a @> b, a <@b, v @@q, @ x, @-@ p, a % s, a %s, a%(b), 5 % (s)',
  `select ':a ? $1 %s', $$ :a $1 $$, /* :b ? */ "@a"`,
  `select a$b, $a$ $b $a$, a #b, '{{a}}', sqlc.arg, j ?1, j ?'k'`,
  `select json_object('a':b, k : v, 'c':'d'), json_objectagg(k:v)`,
])('no parameter in %s', async (sql) => {
  expect(lastSubject(sql).parameterNames).toBeUndefined();
  expect(await prepareLast(sql)).toMatchObject({ text: sql, values: [] });
});

test('a missing value is named', async () => {
  await expect(prepareLast('select :a, :id, :constructor', { parameters })).rejects.toMatchObject({
    kind: 'input',
    message: expect.stringContaining('`id`, `constructor`. Supply what is missing.'),
  });
});

test('parameter-styles.sql has the parameters van, van and field', () => {
  const text = readFileSync('test/fixtures/reports/parameter-styles.sql', 'utf8');
  const names = splitStatements(text).map((statement) => subjectOf(text, statement).parameterNames);
  expect(names).toEqual([['van'], ['van'], ['field']]);
});

test.each(['select * from :"t" where id = :id', 'set search_path = :t;\nselect :id'])(
  'even a plan needs t in %j',
  async (sql) => {
    await expect(prepareLast(sql, { planOnly: true })).rejects.toThrow(
      /parameter `t`\. Supply what is missing\.$/,
    );
  },
);

test('values stay values', async () => {
  const given = { ':a': 'NULL', '@b': "'NULL'", c: "'; drop table t; --", d: '', e: 'x"; drop table t; --' };
  expect(await prepareLast('select :a, :b, :c, :d, :"e"', { parameters: given })).toMatchObject({
    text: 'select $1, $2, $3, $4, "x""; drop table t; --"',
    values: [null, 'NULL', given.c, ''],
  });
});

test('\\set is pasted as psql pastes it, unless a value is given', async () => {
  const file = `\\set unused secret\n\\set t orders\n\\set who 'O''Neil'\n\\set n 5\nselect :'who' from :t limit :n`;
  expect(JSON.stringify(lastSubject(file))).not.toMatch(/secret|parameterNames/);
  expect(await prepareLast(file, { parameters: { n: '7' } })).toMatchObject({
    text: `select 'O''Neil' from orders limit $1`,
    values: ['7'],
  });
});

test.each(['\\set n `date`', '\\set n random(1, 10)', '\\set n 10 * :scale', '\\set n 1\n\\unset n'])(
  'the value is asked for after %s',
  (commands) => expect(lastSubject(`${commands}\nselect :n`).parameterNames).toEqual(['n']),
);

test('what \\set pastes is guarded too', async () => {
  await expect(prepareLast(`\\set x '1; delete from t'\nselect :x`)).rejects.toThrow('2 statements');
});

import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { canInvestigate } from '../../src/sql/investigable';
import { prepareStatement } from '../../src/sql/prepare';
import { splitStatements, statementAt, statementAtLine } from '../../src/sql/split';
import { statementInSelection, subjectOf } from '../../src/sql/subject';

const NAMES = readdirSync('test/fixtures/logs').filter((name) => !/\.(md|sql)$/.test(name));
const logOf = (name: string) => readFileSync(`test/fixtures/logs/${name}`, 'utf8');
const OWNER = String.raw`O'Neil "Ö" \, [x]; ?`;

/** Each query, followed by its values. */
function queriesIn(text: string) {
  return splitStatements(text)
    .filter((statement) => canInvestigate(statement) || !statement.log)
    .map(({ text: sql, log }) => [
      sql.replace(/\s+/g, ' '),
      ...[...(log?.binds ?? [])].map(([name, { value }]) => `${name}=${value}`),
    ]);
}

describe.each(NAMES)('%s', (name) => {
  const log = logOf(name);
  const clean = queriesIn(log);

  test('gives its values to the statement, and none to the subject', async () => {
    const statement = splitStatements(log).find(canInvestigate)!;
    const subject = subjectOf(log, statement, name);
    expect(clean).toHaveLength(name.startsWith('postgresql') ? 5 : 1);
    // Django logs the statement with its values in place.
    if (name === 'django.log') return expect(subject.sql).toMatch(/^SELECT .* LIMIT 5$/);
    expect((await prepareStatement(subject)).values).toContain(OWNER);
    expect(JSON.stringify(subject)).not.toContain('Neil');
  });

  test('reads the same however it was saved', () => {
    const asCompose = log.replace(/^(?=.)/gm, 'app-1  | ');
    for (const variant of [
      `\uFEFF${log}`,
      log.trimEnd(),
      `\n\n${log}\n\n`,
      log.replaceAll('\x1b', ''),
      asCompose,
    ]) {
      expect(queriesIn(variant)).toEqual(clean);
    }
    expect(queriesIn(log.replaceAll('\n', '\r\n'))[0]).toEqual(clean[0]);
    expect(queriesIn(log.replaceAll('\n', ' \n'))[0]).toEqual(clean[0]);
  });

  test('may be pasted between statements', () => {
    const text = `select 'before';\n\n${log}\n-- then\nselect 'after'\nfrom t;\n`;
    expect(queriesIn(text)).toEqual([["select 'before'"], ...clean, ["select 'after' from t"]]);
  });
});

test("the server's log gives each statement once, with the values of a failed one and without those cut short", () => {
  for (const name of NAMES.filter((each) => each.startsWith('postgresql'))) {
    expect(queriesIn(logOf(name)).slice(1)).toEqual([
      ['select pg_sleep($1), $2::text', '1=1', '2=a\nb'],
      ['select $1::text, $2::int', '2=null'],
      ['select 1'],
      ['select 2'],
    ]);
  }
});

// These are constructed, after the captured logs.
test.each([
  ['```\nLOG:  statement: select 1\n```', ['select 1']],
  [
    `2025-03-04 10:11:12 UTC;app;shop;7;;;;;;;;LOG;0;execute a: select $1, 2;parameters: $1 = 'x';;`,
    ['select $1, 2', '1=x'],
  ],
  ["LOG:  execute a1: select $1\nDETAIL:  parameters: $1 = 'x'", ['select $1', '1=x']],
  [
    "SELECT 12 LOG:  execute S_1/C_2: select $1\nSELECT 12 DETAIL:  parameters: $1 = 'x'",
    ['select $1', '1=x'],
  ],
  [
    "[7] LOG:  execute <unnamed>: -- name: One :one\n\t\n\tselect\n\n\t$1\n\t\n[7] DETAIL:  parameters: $1 = 'x'",
    ['select $1', '1=x'],
  ],
  [
    "LOG: execute <unnamed>: select a\n    from t\nwhere b = $1\nDETAIL: parameters: $1 = 'x'",
    ['select a from t where b = $1', '1=x'],
  ],
  ["LOG:  Dauer: 1.2 ms  Ausführen <unnamed>: select $1\nDETAIL:  Parameter: $1 = 'x'", ['select $1', '1=x']],
  [
    "select a from t where b = $1\n2025-03-04 10:11:12 UTC [7] DETAIL:  parameters: $1 = 'x'",
    ['select a from t where b = $1', '1=x'],
  ],
  ["LOG:  execute a: select $1;\nDETAIL:  parameters: $1 = 'x'", ['select $1', '1=x']],
  [
    "LOG:  execute a: /* app */ (select $1) union (select 2)\nDETAIL:  parameters: $1 = 'x'",
    ['(select $1) union (select 2)', '1=x'],
  ],
  [
    "LOG:  duration: 9.1 ms  plan:\n\tQuery Text: select $1\n\tQuery Parameters: $1 = 'x'\n\tResult  (cost=0.00..0.01 rows=1 width=32)",
    ['select $1', '1=x'],
  ],
  [
    'ERROR:  SELECT DISTINCT ON expressions must match\nSTATEMENT:  select distinct on (a) b from t order by b',
    ['select distinct on (a) b from t order by b'],
  ],
  [
    'Started GET "/" for 127.0.0.1\n  Comment Load (0.3ms)  SELECT * FROM c LIMIT $1  [["LIMIT", 1]]\n  ↳ app/c.rb:3\nCompleted 200 OK',
    ['SELECT * FROM c LIMIT $1', '1=1'],
  ],
  ['Comment Load (0.3ms)  SELECT * FROM c\nCompleted 200 OK in 5ms (Views: 0.2ms)', ['SELECT * FROM c']],
  [
    'SELECT * FROM c WHERE a = $1 ORDER BY b  [[nil, nil]]',
    ['SELECT * FROM c WHERE a = $1 ORDER BY b', '1=null'],
  ],
  [
    'User Load (0.3ms)  SELECT $1, $2  [["email", "[FILTERED]"], ["at", 2025-03-04 10:11:12 UTC]]',
    ['SELECT $1, $2', '2=2025-03-04 10:11:12 UTC'],
  ],
  [
    "(0.001) SELECT %s, %s; args=(Decimal('1.5'), datetime.date(2025, 3, 4)); alias=default",
    ['SELECT %s, %s', '1=1.5', '2=2025-03-04'],
  ],
  ["SELECT 'a'; args=('a',); alias=default", ["SELECT 'a'"]],
  [
    "Boom\n[SQL: select %(a)s,\n%(b)s]\n[parameters: {'a': datetime.timedelta(days=1), 'b': Jsonb({'k': [None, 1]})}]\n(Background on this error)",
    ['select %(a)s, %(b)s', 'a=86400 seconds', 'b={"k":[null,1]}'],
  ],
  [
    "INFO:sqlalchemy.engine.Engine:select %(a)s, %(b)s\nINFO:sqlalchemy.engine.Engine:[cached since 3s ago] {'a': 'x ... (9 characters truncated) ... x', 'b': datetime.datetime(2025, 3, 4, 0, 0, tzinfo=datetime.timezone(datetime.timedelta(days=-1, seconds=68400)))}",
    ['select %(a)s, %(b)s', 'b=2025-03-04 00:00:00-05:00'],
  ],
  [
    'Hibernate: select ?, ?\nTRACE o.h.t.d.s.BasicBinder : binding parameter [1] as [VARCHAR] - [null]\nTRACE o.h.t.d.s.BasicBinder : binding parameter [2] as [VARBINARY] - [[B@1b6d3586]',
    ['select ?, ?', '1=null'],
  ],
  ['Executed (default): SELECT $1; "x" Elapsed time: 3ms', ['SELECT $1', '1=x']],
  ['Executed (default): SELECT 1 Elapsed time: 3ms', ['SELECT 1']],
  [
    'query is slow: SELECT $1 -- PARAMETERS: [9007199254740993]\nexecution time: 1200',
    ['SELECT $1', '1=9007199254740993'],
  ],
  ['SELECT $1 -- PARAMETERS: [{"type":"Buffer","data":[1,255]}]', ['SELECT $1', '1=\\x01ff']],
  ['Query: SELECT $1, $2\nParams: [1]', ['SELECT $1, $2']],
  ['[2025-03-04 10:11:12] local.INFO: select ? {"bindings":["x"],"time":1.2}', ['select ?', '1=x']],
  ['{"level":30,"db":{"sql":"select $1","params":[["a,b",null]]}}', ['select $1', '1={"a,b",NULL}']],
  [
    "-- @__id_0='7'\n-- @p=NULL (DbType = Int32)\nSELECT @__id_0, @p",
    ['SELECT @__id_0, @p', '__id_0=7', 'p=null'],
  ],
  [
    "Executed DbCommand (2ms) [Parameters=[@a='?' (DbType = Int32), @b={ '1', '2', ... } (DbType = Object)], CommandType='Text', CommandTimeout='30']\nSELECT @a, @b",
    ['SELECT @a, @b'],
  ],
  [
    '[debug] QUERY OK db=1.0ms\nSELECT 1 FROM t WHERE a = ANY($1) [["a", "b"]]',
    ['SELECT 1 FROM t WHERE a = ANY($1)', '1={"a","b"}'],
  ],
  [
    '[debug] QUERY OK db=1.0ms\nSELECT $1 FROM t ORDER BY t."id" [5]',
    ['SELECT $1 FROM t ORDER BY t."id"', '1=5'],
  ],
  ['[debug] QUERY OK db=1.0ms\nSELECT 1 FROM t []\n[%Parcel{id: 1}]', ['SELECT 1 FROM t']],
])('%j', (text, query) => expect(queriesIn(text)).toEqual([query]));

test.each([
  'select $1, tags [1]',
  'select $1 = any (array [1])',
  "select 'LOG:  statement: select 1', '\x1b[0m'",
  "insert into logs values ('a\nLOG:  execute a: select $1\nDETAIL:  parameters: $1 = ''x''')",
  'select 1 -- took (0.3ms) \nunion select 2',
  'select $1, {{a}}',
  'wiht a as (select 1) select * from a',
])('%j is not a log', (sql) => {
  expect(splitStatements(`${sql};\nselect 2`)).toMatchObject([{ text: sql }, { text: 'select 2' }]);
  expect(splitStatements(sql)).toEqual([{ text: sql, start: 0, end: sql.length, line: 1 }]);
});

describe('among other entries', () => {
  const entry = (value: string) => `LOG:  execute a: select $1\nDETAIL:  parameters: $1 = '${value}'\n`;
  const log = `LOG:  statement: SET work_mem = '1GB'\n${entry('one')}${entry('two')}LOG:  statement: COMMIT\n`;
  const statements = splitStatements(log);
  const prepare = (statement = statements[0], parameters = {}) =>
    prepareStatement(subjectOf(log, statement), { parameters });

  test("the line of a statement's values means that statement, and another session's SET does not apply", async () => {
    expect(await prepare(statementAtLine(statements, 3))).toMatchObject({ values: ['one'], settings: [] });
    expect((await prepare(statementAt(statements, log.indexOf('one'), log))).values).toEqual(['one']);
  });

  test('a selection has its values, with or without their line', async () => {
    const from = log.lastIndexOf('select');
    for (const to of [from + 'select $1'.length, log.length]) {
      expect((await prepare(statementInSelection(log, from, to))).values).toEqual(['two']);
    }
  });

  test('a value that is given replaces the logged one', async () => {
    expect((await prepare(statements[1], { 1: 'NULL' })).values).toEqual([null]);
  });
});

test('a value that was cut short is asked for, with the reason', async () => {
  const log = "LOG:  execute a: select $1, $2\nDETAIL:  parameters: $1 = 'abc...', $2 = '1'";
  await expect(prepareStatement(subjectOf(log, statementInSelection(log)))).rejects.toThrow(
    '`$1`, which the log hides or cuts short',
  );
});

test('a log that is cut or spliced anywhere splits into ordered statements', () => {
  const piece = fc
    .tuple(fc.constantFrom(...NAMES.map(logOf)), fc.nat(1500), fc.nat(1500))
    .map(([log, from, length]) => log.slice(from % log.length, (from % log.length) + length));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 4 }), (pieces) => {
      const text = pieces.join('');
      let previous = 0;
      for (const { text: sql, start, end, line } of splitStatements(text)) {
        expect(sql !== '' && start >= previous && end > start && end <= text.length).toBe(true);
        expect(line).toBe(text.slice(0, start).split('\n').length);
        previous = start;
      }
    }),
    { seed: 11, numRuns: 1500 },
  );
});

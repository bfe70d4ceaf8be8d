// SQL as people have it: from a log, from pg_stat_statements, or with parameters that have no type or no value.
import { readdirSync, readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { type PrepareOptions, prepareStatement } from '../../src/sql/prepare';
import { splitStatements } from '../../src/sql/split';
import { canInvestigate } from '../../src/sql/investigable';
import { subjectOf } from '../../src/sql/subject';
import { investigate } from '../investigate';
import { pgplumb } from '../lab/cli';
import { HAS_CONDA } from '../lab/conda';
import { type Postgres, startPostgres } from '../lab/postgres';
import { execute, open, shared } from './target/harness';

const LOGS = 'test/fixtures/logs';
const REPORTS = 'test/fixtures/reports';
const read = (file: string) => readFileSync(file, 'utf8');
const numbered = (values: string[]) => Object.fromEntries(values.map((value, at) => [at + 1, value]));

async function startWithParcels(options?: Parameters<typeof startPostgres>[0]) {
  const server = await startPostgres(options);
  await server.sql(read(`${LOGS}/schema.sql`));
  return server;
}

const postgres = shared(() => startWithParcels({ settings: { timezone: 'UTC' } }));

async function run(
  text: string,
  options: PrepareOptions = {},
  explain?: string,
  server: Postgres = postgres,
) {
  const subject = subjectOf(text, splitStatements(text).find(canInvestigate)!);
  return execute(
    await open({ db: server.url }, { statement: await prepareStatement(subject, options) }),
    explain,
  );
}

const estimate = (text: string, server?: Postgres) =>
  run(text, { planOnly: true }, 'SETTINGS, FORMAT JSON', server);

test.each(readdirSync(LOGS).filter((name) => !/\.(md|sql)$/.test(name)))(
  '%s runs with its values',
  async (name) => {
    expect((await run(read(`${LOGS}/${name}`))).rowCount).toBe(3);
  },
);

test("a number that Hibernate binds as NUMERIC hides an integer's index here too", async () => {
  const { explained } = await run(
    'Hibernate: select * from parcels where id=?\nbinding parameter [1] as [NUMERIC] - [4]',
    {},
    '',
  );
  expect(explained).toContain('(id)::numeric');
});

describe('parameters whose type cannot be inferred', () => {
  const CASES: [string, string[], number][] = [
    ['select from parcels where id = $1 + $2', ['1', '2'], 1],
    ['select from parcels where weight < $1 * $2', ['2', '2.25'], 4],
    ['select from parcels where id = -$1', ['-3'], 1],
    ['select from parcels where $1 < $2', ['9', '10'], 20],
    ['select from parcels where $1 = $2', ['9', 'nine'], 0],
    ['select from parcels where owner = concat($1, $2)', ['ot', 'her'], 10],
    ["select from parcels where concat($1, id) = '2025-03-04T10:00Z1'", ['2025-03-04T10:00Z'], 1],
    ['select from parcels where concat($1, id) <> owner and id = $1', ['7'], 1],
    [
      `select from parcels where jsonb_build_object($1, $2, $3, $4) = '{"a":1,"b":"x"}'`,
      ['a', '1', 'b', 'x'],
      20,
    ],
    ['select from parcels where sent_at > now() - $1', ['100 years'], 20],
    ['select from parcels where sent_at::date = $1::date + $2', ['2025-03-01', '3'], 20],
    ['select from parcels where sent_at >= date_trunc($1, $2)', ['day', '2025-03-04 23:00+00'], 20],
    ['select from parcels where id > $1 and id < $2', ['17.5', '99999999999'], 3],
    ['select from generate_series($1, $2)', ['1', '4'], 4],
    ['select from generate_series($1, $2, $3)', ['2025-03-01', '2025-03-04', '1 day'], 4],
    [
      'select from unnest($1) as u (id) join parcels using (id) where cardinality($2) = 2',
      ['{1,2,99}', '{a,b}'],
      2,
    ],
    ['select from parcels where id = any(array[$1, $2]) and owner <> $3', ['1', '2', '123'], 2],
    ['select from parcels having sum(case when fragile then $1 else $2 end) = 19', ['1', '0'], 1],
    ['select from parcels where owner <> case when fragile then $1 else $2 end', ['1', '0'], 20],
    ['select from parcels where id = greatest($1, $2) and weight = 10', ['9', '10'], 1],
    [
      'with v (code, token, id) as (values ($1, $2, $3), ($4, $5, $6)) select from v join parcels p on p.id = v.id and p.token = v.token and p.owner <> v.code',
      ['11', '0b5e8a3c-1d2f-4e6a-9b7c-5d4e3f2a1b0c', '1', '12', '0b5e8a3c-1d2f-4e6a-9b7c-5d4e3f2a1b0c', '2'],
      2,
    ],
    [
      "select 'é😀😀😀😀', lower($1) from parcels where id in (select $2) and id < $3 + $4",
      ['12', '3', '2', '2'],
      1,
    ],
    ['select id % $1, count(*) from parcels group by id % $2', ['4', '4'], 4],
    ["select date_trunc($1, sent_at) from parcels group by date_trunc('hour', sent_at)", ['hour'], 1],
    ['select distinct on (id % 2) id % $1 from parcels order by id % $2, id', ['2', '2'], 2],
    [
      'select from parcels where sent_at < timestamp with time zone $1 + interval $2 minute',
      ['2025-03-04 10:00Z', '3'],
      2,
    ],
    [
      'select from parcels where extract($1 from sent_at)::int % 10 = $2 and sent_at > date $3',
      ['minute', '0', '2025-01-01'],
      2,
    ],
    ['select from parcels where id in ($1 /*, ... */) and id not in ($2 /*, ... */)', ['1,2,3', '{3}'], 2],
    [
      'select from parcels where id = any(array[$1 /*, ... */]) and weight > double precision $2',
      ['1,2,3', '1'],
      2,
    ],
  ];

  test.each(CASES)('%s with %j', async (sql, values, rowCount) => {
    expect((await run(sql, { parameters: numbered(values) })).rowCount).toBe(rowCount);
  });

  test.each(CASES.map(([sql]) => sql))('%s with no values', async (sql) => {
    expect(await estimate(sql)).toMatchObject({
      generic: true,
      explained: expect.stringContaining('"Plan"'),
    });
  });

  test('many at once', async () => {
    const sums = Array.from(
      { length: 40 },
      (_, at) => `sum(case when id = $${3 * at + 1} then $${3 * at + 2} else $${3 * at + 3} end)`,
    );
    expect((await estimate(`select ${sums.join(', ')} from parcels`)).explained).toContain('Aggregate');
  });

  test.each([
    ['select nonesuch($1, $2)', ['1', 'a'], /function nonesuch\(unknown, unknown\) does not exist/],
    ['select from parcels where id = $1', ['seven'], /invalid input syntax for type integer: \$1/],
    ['select from parcels where (owner || $1)::int = 1', [''], /invalid input syntax for type integer/],
    ['select from unnest($1) where nonesuch', ['{1}'], /column "nonesuch" does not exist/],
    ['select id % $1 from parcels group by id % $2', ['3', '4'], /must appear in the GROUP BY/],
  ])('%s is still wrong, and says why', async (sql, values, message) => {
    await expect(run(sql, { parameters: numbered(values) })).rejects.toThrow(message);
  });

  test("a hopeless search leaves few errors in the server's log", async () => {
    const errors = () => postgres.log().split('function hopeless').length;
    await expect(estimate('select hopeless($1, $2, $3, $4, $5, $6, $7, $8, $9)')).rejects.toThrow(
      'hopeless(unknown',
    );
    expect(errors()).toBeLessThan(35);
  });
});

describe.skipIf(!HAS_CONDA).each([13, 18])('pg_stat_statements of PostgreSQL %i', (version) => {
  const server = shared(() =>
    startWithParcels({ version, settings: { shared_preload_libraries: 'pg_stat_statements' } }),
  );
  const QUERIES = [
    "select 1 from parcels where sent_at > now() - interval '1 day' and id in (1, 2, 3) and id = any(array[1, 2, 3])",
    "select round(extract(year from sent_at)::numeric, 1) from parcels where sent_at > date '2020-01-01' limit 3",
    "select from parcels where sent_at at time zone 'UTC' > timestamp(3) '2020-01-01' + interval '1' day",
    "select from parcels where token = uuid '0b5e8a3c-1d2f-4e6a-9b7c-5d4e3f2a1b0c' and owner like 'a%' escape '!'",
    "select date_trunc('day', sent_at), sum(case when fragile then 1 else 0 end) from parcels group by date_trunc('day', sent_at)",
    "select jsonb_build_object('id', id, 'n', 1), concat('a', owner), count(1) from parcels where 1 = 1 group by id",
    "select coalesce(weight, 0) * (1 + 2), to_char(sent_at, 'YYYY'), substring(owner, 1, 2) from parcels",
    'update parcels set weight = case id when 1 then 2 else 3 end from (values (1, true)) v (n, b) where id = n and fragile = b',
  ];

  test('every statement is planned as it stands there', async () => {
    await server.sql('create extension pg_stat_statements');
    for (const query of QUERIES) await server.sql(query);
    const rows = await server.sql(
      "select query from pg_stat_statements where query ~ '^(select|update).* parcels'",
    );
    expect(rows).toHaveLength(QUERIES.length);
    for (const { query } of rows) {
      const record = await investigate('plan-estimate', query, { name: 'lab', db: server.url });
      expect([query, record.failure, record.steps[0].status]).toEqual([query, undefined, 'done']);
    }
  });
});

test('an estimate with no values shows every partition, where a NULL would prune them all', async () => {
  await postgres.sql(`create table visits (day int, site int) partition by list (day);
    create table visits_1 partition of visits for values in (1); create table visits_2 partition of visits for values in (2);
    create table visits_3 partition of visits for values in (3)`);
  const { explained = '' } = await estimate('select * from visits where day = $1');
  expect(explained.match(/(?<="Relation Name": ")\w+/g)).toEqual(['visits_1', 'visits_2', 'visits_3']);
  expect(explained).not.toContain('enable_partition_pruning');
});

describe('in the terminal', () => {
  const cli = (playbook: string, ...args: string[]) =>
    pgplumb(['run', playbook, ...args, '--db', postgres.url, '--json']);
  beforeAll(() => postgres.sql("create table builds as select 1 as id, 'abc' as note"));

  test('logged-statement.sql needs no flags, and its value stays out of the subject', async () => {
    const { stdout, status } = await cli('query-plan', `${REPORTS}/logged-statement.sql`);
    const record = JSON.parse(stdout);
    expect([status, record.subject.sql]).toEqual([0, 'SELECT id FROM builds\n\tWHERE note = $1']);
    expect(JSON.stringify({ ...record.subject, source: undefined })).not.toContain('abc');
    expect(stdout).toContain("note = 'abc'");
  });

  test('parameter-styles.sql takes its parameters, and a spare one is reported', async () => {
    for (const [line, given, spare] of [
      [1, 'van=3', 'field'],
      [2, 'van=3', 'field'],
      [3, 'field=a', 'van'],
    ]) {
      const { status, stderr } = await cli(
        'plan-estimate',
        `${REPORTS}/parameter-styles.sql:${line}`,
        '--param',
        `${given}`,
        '--param',
        `${spare}=1`,
      );
      expect([status, stderr]).toEqual([0, expect.stringContaining(`no parameter \`${spare}\``)]);
    }
  });

  test('only plan-estimate does without values, and the others say so', async () => {
    const sql = ['--sql', 'select * from parcels where owner = $1'];
    expect(await cli('triage', ...sql)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('`plan-estimate`'),
    });
    expect(await cli('plan-estimate', ...sql)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('owner = $1'),
    });
  });
});

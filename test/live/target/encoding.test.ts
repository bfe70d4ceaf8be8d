import pg from 'pg';
import { beforeAll, expect, test } from 'vitest';
import { investigate } from '../../investigate';
import { startPostgres } from '../../lab/postgres';
import { execute, open, shared, statement, valueOf } from './harness';

const postgres = shared(startPostgres);
const legacy = () => postgres.url.replace(/postgres$/, 'legacy');

beforeAll(async () => {
  await postgres.sql("create database legacy encoding 'SQL_ASCII' template template0");
  const client = new pg.Client(legacy());
  await client.connect();
  await client.query(String.raw`create table towns as select g as id, E'K\xf6ln' as name from generate_series(1, 99) g;
    insert into towns values (100, 'Zürich');
    create view latin as select * from towns where name = E'K\xf6ln'; analyze towns`);
  await client.end();
});

test.each(['query-plan', 'triage'])(
  '%s finishes on Latin-1 rows in a SQL_ASCII database',
  async (playbook) => {
    const record = await investigate(playbook, 'select * from latin', { name: 'lab', db: legacy() });
    expect([record.status, record.failure]).toEqual(['done', undefined]);
    expect(JSON.stringify(record.steps)).toContain('Seq Scan');
  },
);

test("UTF-8 text there still matches, and pgplumb's own queries can read either", async () => {
  const target = await open(
    { db: legacy() },
    { statement: statement("select from towns where name = 'Zürich'") },
  );
  expect((await execute(target)).rowCount).toBe(1);
  expect(await valueOf(target, "(select string_agg(distinct name, ' ') from towns)")).toBe(
    'K\uFFFDln Zürich',
  );
});

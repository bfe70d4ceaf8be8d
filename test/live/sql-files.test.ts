// What prepareStatement writes must mean the same to a real server as what the user wrote.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connect } from '../../src/target/connect';
import { AGREEABLE } from '../investigate';
import { startPostgres, type Postgres } from '../lab/postgres';
import { prepareLast } from '../sql/subject-helpers';

let postgres: Postgres;

beforeAll(async () => {
  postgres = await startPostgres();
  await postgres.sql(`CREATE SCHEMA "Shop";
    CREATE TABLE "Shop".orders AS
    SELECT n AS id, 'n' || n AS note, jsonb_build_object('k' || n % 2, n) AS doc, now() - n * interval '1 day' AS at
    FROM generate_series(1, 10) AS n`);
});
afterAll(() => postgres?.stop());

const DUMP_PREAMBLE = `SET statement_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SELECT pg_catalog.set_config('search_path', '', false);
SET row_security = off;
SELECT set_config('search_path', '"$user", "Shop"', false);
`;

test.each([
  ['select * from orders where :id is null or id = :id', { id: 'NULL' }, 10],
  ['select * from orders where :id is null or id = :id', { id: '3' }, 1],
  ['select * from orders where id = any(@ids)', { ids: '{1,2,3}' }, 3],
  ["explain analyze select * from orders where at > now() - interval :'age'", { age: '60 hours' }, 2],
  ["select * from orders where doc ?? ? and note like '%'||? limit ?", { 1: 'k0', 2: '0', 3: '5' }, 1],
  ["select * from orders where id %% %(n)s = 0 and note like 'n%%'", { n: '5' }, 2],
  ['select id % :n from :"t" group by id % :n', { n: '4', t: 'orders' }, 4],
  ['select * from orders where note = $2', { 2: "' or true --" }, 0],
  ["select 1 where current_setting('statement_timeout') <> '0'", {}, 1],
  ["set app.id = :id;\nselect * from orders where id <= current_setting('app.id')::int", { id: '6' }, 6],
  ["set time zone 'Asia/Tokyo';\nselect 1 where current_setting('timezone') = 'Asia/Tokyo'", {}, 1],
])('%j with %j', async (sql, parameters, rowCount) => {
  const statement = await prepareLast(DUMP_PREAMBLE + sql, { parameters });
  const options = { statement, prompts: AGREEABLE, signal: new AbortController().signal };
  const target = await connect({ name: 'lab', db: postgres.url }, options);
  try {
    expect(await target.database().session((session) => session.execute())).toMatchObject({ rowCount });
  } finally {
    await target.close();
  }
});

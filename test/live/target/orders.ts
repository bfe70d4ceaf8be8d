// A database for the file that imports this, with a table of orders that is made anew for each test.
import { beforeEach } from 'vitest';
import { type PreparedStatement } from '../../../src/sql/prepare';
import { type Postgres, startPostgres } from '../../lab/postgres';
import { open, shared, statement } from './harness';

export const postgres = shared(startPostgres);
export const openFor = (text: string, rest?: Partial<PreparedStatement>, db = postgres.url) =>
  open({ db }, { statement: statement(text, rest) });
export const sleepers = (server: Postgres = postgres) =>
  server.sql("select from pg_stat_activity where wait_event = 'PgSleep'");
export const state = async () =>
  (await postgres.sql("select (select count(*)::int from orders) as orders, to_regclass('made') as made"))[0];
export const UNTOUCHED = { orders: 3, made: null };

beforeEach(async () => {
  await postgres.sql(`drop table if exists orders cascade; create table orders (id serial); insert into orders select from generate_series(1, 3);
    create or replace function purge() returns int language sql as 'delete from orders returning 1'`);
});

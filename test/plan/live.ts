// A small shop to plan queries against.
import pg from 'pg';
import { type Postgres, startPostgres } from '../lab/postgres';

const SHOP = `
  CREATE TABLE customers AS SELECT i AS id, 'name ' || i AS name, i % 50 AS city, i % 50 AS zip FROM generate_series(1, 5000) i;
  ALTER TABLE customers ADD PRIMARY KEY (id);
  CREATE TABLE orders AS
    SELECT i AS id, i % 5000 + 1 AS customer, i % 100 AS kind, i % 100 AS twin, i * 7 % 60000 AS total, md5(i::text) AS note
    FROM generate_series(1, 60000) i;
  ALTER TABLE orders ADD PRIMARY KEY (id);
  CREATE INDEX orders_kind ON orders (kind);
  CREATE TABLE "Größe" ("Maß" int PRIMARY KEY);
  CREATE TABLE events (day int, what text) PARTITION BY RANGE (day);
  CREATE TABLE events_a PARTITION OF events FOR VALUES FROM (0) TO (10);
  CREATE TABLE events_b PARTITION OF events FOR VALUES FROM (10) TO (20);
  INSERT INTO events SELECT i % 20, 'x' FROM generate_series(1, 200) i;`;

export const PARALLEL =
  'SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0';

export interface Shop extends Postgres {
  /** EXPLAIN's output, from a transaction that is rolled back. `before` is SQL to run in it first. */
  explain(options: string, sql: string, before?: string): Promise<string>;
}

export async function startShop(version?: number, more = '', settings = {}): Promise<Shop> {
  const server = await startPostgres({
    version,
    settings: {
      autovacuum: 'off',
      jit: 'off',
      max_parallel_workers_per_gather: 0,
      synchronous_commit: 'on',
      ...settings,
    },
  });
  await server.sql(SHOP + more);
  await server.sql('VACUUM ANALYZE');
  const connect = async () => {
    const client = new pg.Client({ connectionString: server.url, types: { getTypeParser: () => String } });
    await client.connect();
    return client;
  };
  let client = await connect();
  return {
    ...server,
    async explain(options, sql, before = '') {
      try {
        await client.query(`BEGIN; ${before}`);
        const { rows } = await client.query(`EXPLAIN (${options}) ${sql}`);
        return rows.map((row) => row['QUERY PLAN']).join('\n');
      } finally {
        await client.query('ROLLBACK');
      }
    },
    async restart() {
      await client.end();
      await server.restart();
      client = await connect();
    },
    async stop() {
      await client.end();
      await server.stop();
    },
  };
}

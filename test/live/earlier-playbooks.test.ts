// The built-in playbooks of 0.1.0, which users have copied, as their own. Never edit the copies.
import { readdirSync } from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { loadPlaybook } from '../../src/playbook/load';
import { factsIn, findingIn, investigate, problemsIn } from '../investigate';
import { type Postgres, startPostgres } from '../lab/postgres';

const FOLDER = path.join(import.meta.dirname, '..', 'fixtures', 'playbooks-0.1');
const copyOf = (id: string) => path.join(FOLDER, `${id}.yaml`);

let postgres: Postgres;
beforeAll(async () => {
  postgres = await startPostgres();
  await postgres.sql(`CREATE TABLE orders AS SELECT n AS id, n % 50000 AS customer_id FROM generate_series(1, 400000) n;
    ANALYZE orders`);
});
afterAll(() => postgres?.stop());

test('all fourteen load', async () => {
  const ids = readdirSync(FOLDER).map((file) => path.basename(file, '.yaml'));
  expect(ids).toHaveLength(14);
  for (const id of ids) expect(await loadPlaybook(copyOf(id))).toMatchObject({ id, file: copyOf(id) });
});

test('query-plan finds a wasteful scan, and offers its index', async () => {
  const sql = 'SELECT * FROM orders WHERE customer_id = 7';
  const record = await investigate(copyOf('query-plan'), sql, { name: 'lab', db: postgres.url });
  expect(problemsIn(record)).toContain('wasteful-scan');
  expect(JSON.stringify(findingIn(record, 'wasteful-scan').remedies)).toMatch(
    /CREATE INDEX.*orders \(customer_id\)/,
  );
});

test('triage finds a held lock, and names its holder', async () => {
  const holder = new pg.Client({ connectionString: postgres.url });
  await holder.connect();
  onTestFinished(() => holder.end());
  const { rows } = await holder.query('SELECT pg_backend_pid() AS pid');
  await holder.query('BEGIN; LOCK TABLE orders');
  const target = { name: 'lab', db: postgres.url, statementTimeoutSeconds: 2 };
  const record = await investigate(copyOf('triage'), 'SELECT count(*) FROM orders', target);
  expect(problemsIn(record)[0]).toBe('lock-wait');
  expect(factsIn(record).blockerPid).toBe(rows[0].pid);
});

// Cases that people report: triage ranks the cause first, and its first remedy, really applied, ends it.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { splitStatements } from '../../src/sql/split';
import { findingIn, investigate, problemsIn, stepIn } from '../investigate';
import { HAS_CONDA } from '../lab/conda';
import { LAB_PASSWORD } from '../lab/password';
import { type Postgres, startPostgres } from '../lab/postgres';
import { applyCure, firstCode, paste } from '../plan/cure';

const read = (name: string) =>
  readFileSync(path.join(import.meta.dirname, '../fixtures/reports', name), 'utf8');

async function start(options = {}) {
  const started = await startPostgres({ ...options, settings: { autovacuum: 'off' } });
  await started.sql(`CREATE ROLE app LOGIN PASSWORD '${LAB_PASSWORD}'`);
  return started;
}

let server: Postgres;
beforeAll(async () => void (server = await start()));
afterAll(() => server?.stop());

/** A database of its own, which an ordinary role owns. */
async function databaseFor(name: string, on = server) {
  await on.sql(`CREATE DATABASE "${name}" OWNER app`);
  return on.url.replace('postgres@', 'app@').replace(/postgres$/, name);
}

async function connect(url: string, application = 'test') {
  const client = new pg.Client({ connectionString: url, application_name: application });
  await client.on('error', () => {}).connect();
  onTestFinished(() => client.end());
  return client;
}

interface Expected {
  id: string;
  says: RegExp;
  code: RegExp;
  options?: object;
  timeout?: number;
  /** The statement cannot be run here for its rows, or its rewrite may give others. */
  rowsDiffer?: boolean;
}

async function expectCured(on: Postgres, url: string, sql: string, expected: Expected) {
  const { id, says, code, options, timeout, rowsDiffer } = expected;
  const triage = (text: string, seconds?: number) =>
    investigate('triage', text, { name: 'reports', db: url, statementTimeoutSeconds: seconds }, options);
  const record = await triage(sql, timeout);
  expect(problemsIn(record)[0]).toBe(id);
  const finding = findingIn(record, id);
  expect([finding.headline, finding.message, finding.remedies[0].text].join('\n')).toMatch(says);
  expect(firstCode(finding)).toMatch(code);

  const cured = await applyCure(on, url, finding, sql);
  const after = await triage(cured);
  expect(after.status).toBe('done');
  expect(problemsIn(after)).not.toContain(id);
  if (cured !== sql && !rowsDiffer && !options) {
    const client = await connect(url);
    const rowsOf = async (text: string) =>
      [await client.query({ text, rowMode: 'array' })].flat().at(-1)!.rows.map(String).sort();
    expect(await rowsOf(cured)).toEqual(await rowsOf(sql));
  }
  return record;
}

const CASES: Record<string, Expected> = {
  'order-limit-index': {
    id: 'inefficient-index',
    says: /385,001 rows of `pings` through `pings_pkey`/,
    code: /^CREATE INDEX CONCURRENTLY ON public\.pings \(device_id, id\);$/,
  },
  'not-in-subplan': {
    id: 'repeated-subplan',
    says: /too many to hash.*NULLs differ/s,
    code: /NOT EXISTS/,
    timeout: 1,
    rowsDiffer: true,
  },
  'deferred-foreign-key': {
    id: 'slow-trigger',
    says: /slots_bay_id_fkey.*`COMMIT`/s,
    code: /^CREATE INDEX CONCURRENTLY ON public\.slots \(bay_id\);$/,
    options: { allowWrites: true },
  },
  'generic-plan': {
    id: 'generic-plan',
    says: /invoices_id_idx/,
    code: /force_custom_plan/,
    options: { parameters: { 1: 'new' } },
  },
  'ilike-or': {
    id: 'wasteful-scan',
    says: /only 10 matched .*title ILIKE/,
    code: /^CREATE EXTENSION IF NOT EXISTS pg_trgm;\n.*\(title gin_trgm_ops\);\n.*\(handle gin_trgm_ops\);$/,
  },
  'volatile-function': {
    id: 'wasteful-scan',
    says: /`badge_code\(\)` is VOLATILE/,
    code: /^ALTER FUNCTION public\.badge_code\(n integer\) STABLE;$/,
  },
  'numeric-in-composite': {
    id: 'wasteful-scan',
    says: /`seat` is `integer`, but is cast to `numeric`/,
    code: /^SELECT holder .* seat = 24001;$/,
  },
  'cte-fence': {
    id: 'wasteful-scan',
    says: /342,858 rows only 17/,
    code: /^WITH finished AS NOT MATERIALIZED/,
  },
  'latest-per-group': {
    id: 'wasteful-scan',
    says: /400,000 rows of pump_samples to find 25/,
    code: /^SELECT DISTINCT ON.*LATERAL.*LIMIT 1/s,
  },
  'join-fan-out': {
    id: 'join-fan-out',
    says: /900,000 rows/,
    code: /^SELECT c\.id, \(SELECT count\(DISTINCT m\.id\) FROM members m WHERE/,
  },
  'now-many-partitions': {
    id: 'planning-overhead',
    says: /99\d partitions of `beats`/,
    code: /AND at >= '\d{4}-/,
  },
  'tuple-in-list': { id: 'long-value-list', says: /1,500/, code: /IN \(VALUES \(1, 1\), \(8, 1\)/ },
  'toasted-filter': {
    id: 'toast-reads',
    says: /TOAST/,
    code: /ADD body_region text GENERATED.*SELECT id, body_region, body_state/s,
  },
  'gin-pending-list': {
    id: 'gin-pending-list',
    says: /edits_touched/,
    code: /fastupdate = off.*gin_clean_pending_list/s,
  },
};

test.each(Object.entries(CASES))('%s', async (name, expected) => {
  const url = await databaseFor(name);
  await paste(server, url, read(`${name}.setup.sql`));
  const record = await expectCured(server, url, read(`${name}.sql`), expected);
  if (name === 'join-fan-out') expect(findingIn(record, 'disk-spill').verdict).toBe('found');
  if (name === 'gin-pending-list') expect(findingIn(record, 'dead-rows').verdict).toBe('ruled-out');
  if (name !== 'not-in-subplan') return;
  const target = { name, db: url, statementTimeoutSeconds: 1 };
  const alone = await investigate('query-plan', read(`${name}.sql`), target);
  expect(problemsIn(alone)).toEqual(['repeated-subplan', 'statement-failed']);
  expect(stepIn(alone, 'plan').plan?.executed).toBe(false);
});

test('dead-rows-queue', async () => {
  const url = await databaseFor('dead-rows-queue');
  await paste(server, url, read('dead-rows-queue.setup.sql'));
  const [holder, bystander] = [await connect(url, 'nightly export'), await connect(url)];
  await holder.query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
  const [{ pid }] = (await holder.query('SELECT pg_backend_pid() AS pid')).rows;
  await paste(server, url, 'DELETE FROM chores WHERE id <= 299000; VACUUM ANALYZE chores;');

  const [first, second] = splitStatements(read('dead-rows-queue.sql')).map(({ text }) => text);
  const says = new RegExp(
    String.raw`blocks.*session ${pid} \(\`nightly export\`.*rolls back its open transaction`,
    's',
  );
  const scan = await investigate('triage', second, { name: 'queue', db: url });
  expect(problemsIn(scan)[0]).toBe('dead-rows');
  expect(findingIn(scan, 'dead-rows').message).toContain(`session ${pid}`);
  await expectCured(server, url, first, {
    id: 'dead-rows',
    says,
    code: /pid = \d+ AND xact_start = .*\nVACUUM public\.chores;$/,
  });
  await expect(holder.query('SELECT 1')).rejects.toThrow();
  await bystander.query('SELECT 1');
});

test('subtransaction-overflow', async () => {
  const url = await databaseFor('subtransaction-overflow');
  await (await connect(url, 'importer')).query(read('subtransaction-overflow.hold.sql'));
  await paste(server, url, read('subtransaction-overflow.setup.sql'));
  const expected = {
    id: 'subtransaction-overflow',
    says: /over 64.*`importer`/s,
    code: /pg_terminate_backend/,
  };
  await expectCured(server, url, read('subtransaction-overflow.sql'), expected);
});

test.skipIf(!HAS_CONDA)('sort-by-expression', async () => {
  const vectors = await start({ version: 18, extensions: ['pgvector'] });
  onTestFinished(() => vectors.stop());
  await paste(vectors, vectors.url, read('sort-by-expression.setup.sql'));
  await expectCured(vectors, vectors.url, read('sort-by-expression.sql'), {
    id: 'wasteful-scan',
    says: /distance itself, ascending.*approximate/s,
    code: /^SELECT id FROM memos ORDER BY vec <=> '\[[\d,]+\]' LIMIT 5;$/,
    rowsDiffer: true,
  });
});

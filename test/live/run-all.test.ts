// pgplumb run --all, and what a run says of its cost, against a real server.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { investigate } from '../investigate';
import { pgplumb, spawnPgplumb } from '../lab/cli';
import { startPostgres, type Postgres } from '../lab/postgres';
import { scratchFolder } from '../lab/scratch';

let postgres: Postgres;
let scratch: Awaited<ReturnType<typeof scratchFolder>>;

beforeAll(async () => {
  [postgres, scratch] = await Promise.all([startPostgres(), scratchFolder('run-all')]);
  await postgres.sql(`CREATE TABLE orders AS SELECT n AS id FROM generate_series(1, 1000000) AS n; ANALYZE orders;
    CREATE SEQUENCE runs;
    CREATE FUNCTION leave() RETURNS boolean LANGUAGE sql AS 'SELECT pg_terminate_backend(pg_backend_pid())'`);
});
afterAll(() => Promise.all([postgres?.stop(), scratch?.remove()]));

const inScratch = (name: string) => path.join(scratch.path, name);
const all = (playbook: string, input: string, ...flags: string[]) =>
  pgplumb(['run', playbook, '-', '--all', '--db', postgres.url, ...flags], { input });

test('a statement that fails, is refused or loses its backend does not stop the others', async () => {
  const sql = [
    'SET work_mem = 4096;',
    'SELECT * FROM missing;',
    'DELETE FROM orders;',
    'SELECT :other;',
    'SELECT leave();',
    'SELECT :id; SELECT 2;',
  ].join('\n');
  const out = inScratch('records');
  const { status, stdout, stderr } = await all('query-plan', sql, '--json', '--param', 'id=1', '--out', out);
  const { statements } = JSON.parse(stdout);
  expect(statements).toMatchObject([
    { line: 2, text: 'SELECT * FROM missing', record: { failure: { kind: 'input' } } },
    { line: 3, skipped: expect.stringContaining('DELETE') },
    { line: 4, skipped: expect.stringContaining('`other`') },
    { line: 5, record: { failure: { kind: 'connection' } } },
    { line: 6, timeMs: expect.any(Number), record: { status: 'done' } },
    { line: 6, record: { status: 'done', subject: { settings: [expect.stringContaining('work_mem')] } } },
  ]);
  expect(status).toBe(3);
  expect(stderr).toMatch(/Line 2: .*"missing"[^]*Line 3 .*--allow-writes[^]*Line 4 .*--param other=VALUE/);
  expect(stderr.match(/really runs on the server/g)).toHaveLength(1);

  expect((await readdir(out)).sort()).toEqual(
    ['2', '5', '6-2', '6'].map((name) => `stdin-${name}.plumb.json`),
  );
  expect(JSON.parse(await readFile(path.join(out, 'stdin-6-2.plumb.json'), 'utf8'))).toEqual(
    statements[5].record,
  );
});

test('the text gives each problem its remedy, and ends with the slowest statement first', async () => {
  const { status, stdout } = await all('query-plan', 'SELECT 1;\nSELECT * FROM orders WHERE id = 7;');
  expect(stdout).toMatch(/CREATE INDEX[^]*2 statements, the slowest first\n.*line 2 [^]*line 1 +SELECT 1/);
  expect(status).toBe(1);
});

test('the status is 0 only if every statement ran, and --allow-writes takes in the writes', async () => {
  const sql = 'SELECT 1; CREATE TABLE one AS SELECT 1;';
  expect((await all('query-plan', sql)).status).toBe(2);
  expect((await all('query-plan', sql, '--allow-writes')).status).toBe(0);
});

test('a target that cannot be used is tried once', async () => {
  const { status, stdout, stderr } = await all('query-plan', 'SELECT 1; SELECT 2;', '--production', '--json');
  expect(stderr.match(/Nothing was run.*--yes/g)).toHaveLength(1);
  const skipped = expect.stringContaining('needs consent');
  expect([status, JSON.parse(stdout).statements]).toMatchObject([3, [{ skipped }, { skipped }]]);
});

test('Ctrl-C ends the statement at hand, and starts no other', async () => {
  const args = ['run', 'query-plan', '-', '--all', '--json', '--db', postgres.url];
  const cli = await spawnPgplumb(args, { input: 'SELECT pg_sleep(60); SELECT 2;' });
  await vi.waitUntil(() => cli.stderr().includes('[1/'), { timeout: 60_000 });
  cli.child.kill('SIGINT');
  const { status, stdout } = await cli.result;
  expect([status, JSON.parse(stdout).statements]).toMatchObject([
    3,
    [{ record: { status: 'cancelled' } }, { skipped: expect.stringContaining('Cancelled') }],
  ]);
});

test('bad usage is refused before anything runs, and no file is lost', async () => {
  await writeFile(inScratch('stdin-1.plumb.json'), 'my notes');
  const refusals = [
    [['--out', scratch.path], 'replaces only a record'],
    [['--out', inScratch('all.plumb.json')], 'needs a folder'],
    [['--param', 'di=1'], 'This file has no parameter `di`'],
    [['--sql', 'SELECT 1'], 'cannot be used with'],
  ] as const;
  for (const [flags, message] of refusals) {
    const result = await all('query-plan', 'SELECT :id', ...flags);
    expect(result).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  }
  expect(await readFile(inScratch('stdin-1.plumb.json'), 'utf8')).toBe('my notes');
});

test('on production, triage says how often the statement will run, and keeps to it', async () => {
  const confirm = vi.fn(async () => true);
  const target = { name: 'live', db: postgres.url, production: true, statementTimeoutSeconds: 30 };
  const prompts = { confirm, secret: async () => undefined };
  await investigate('triage', "SELECT nextval('runs')", target, { prompts, allowWrites: true });
  expect(confirm).toHaveBeenCalledWith(
    expect.objectContaining({ detail: expect.stringMatching(/twice as a rule.* 25 s.* after 30 s/) }),
  );
  expect(await postgres.sql('SELECT last_value FROM runs')).toEqual([{ last_value: '2' }]);
});

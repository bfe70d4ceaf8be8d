// Triage against a real server on loopback. The machine may be busy, so no test expects an idle CPU.
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { divideTime } from '../../src/attribution/breakdown';
import type { Investigation } from '../../src/record/investigation';
import { observationOf } from '../../src/sampling/observation';
import type { TargetConfig } from '../../src/target/config';
import { factsIn, findingIn, investigate, problemsIn, stepIn } from '../investigate';
import { startPostgres, type Postgres } from '../lab/postgres';
import { startSshd, type Sshd } from '../lab/sshd';

let postgres: Postgres;
let sshd: Sshd;
const targets = {} as Record<'shell' | 'superuser' | 'application', TargetConfig>;

beforeAll(async () => {
  [postgres, sshd] = await Promise.all([
    startPostgres({ settings: { jit: 'off', parallel_setup_cost: 0 } }),
    startSshd(),
  ]);
  await postgres.sql(`
    CREATE ROLE app LOGIN;
    CREATE TABLE accounts AS SELECT id FROM generate_series(1, 10) AS id;
    CREATE TABLE events WITH (parallel_workers = 2, fillfactor = 10) AS SELECT id FROM generate_series(1, 20000) AS id;
    CREATE FUNCTION burn() RETURNS boolean PARALLEL SAFE COST 1000 LANGUAGE plpgsql
      AS 'BEGIN WHILE clock_timestamp() < statement_timestamp() + interval ''1.6 s'' LOOP END LOOP; RETURN true; END';
    GRANT SELECT ON accounts, events TO app;
    ANALYZE`);
  targets.shell = sshd.target(postgres);
  targets.superuser = { name: 'superuser', db: postgres.url };
  targets.application = { name: 'application', db: postgres.url.replace('postgres@', 'app@') };
});
afterAll(() => Promise.all([postgres?.stop(), sshd?.stop()]));

/** A session that lasts to the end of the test. */
async function openSession(name: string) {
  const client = new pg.Client({ connectionString: postgres.url, application_name: name });
  await client.on('error', () => {}).connect();
  const pid: number = (await client.query('SELECT pg_backend_pid() AS pid')).rows[0].pid;
  onTestFinished(async () => void (await postgres.sql(`SELECT pg_terminate_backend(${pid})`)));
  return { client, pid };
}

async function holdAccounts() {
  const { client, pid } = await openSession('migration');
  await client.query('BEGIN; LOCK TABLE accounts');
  return pid;
}

function barOf(record: Investigation) {
  const bar = stepIn(record, 'time').blocks.find((block) => block.kind === 'stack');
  return Object.fromEntries(bar!.parts.map(({ label, value }) => [label, value]));
}

const verdictsOf = (record: Investigation) =>
  Object.fromEntries(record.findings.map(({ id, verdict }) => [id, verdict]));

describe('by SQL alone', () => {
  test("an application's role rules out what SQL shows, and leaves the kernel unknown", async () => {
    const record = await investigate('triage', 'SELECT pg_sleep(0.3)', targets.application);
    expect(record.status).toBe('done');
    expect(verdictsOf(record)).toMatchObject({
      'lock-wait': 'ruled-out',
      'slow-storage': 'ruled-out',
      'own-work': 'ruled-out',
      'cpu-throttled': 'unknown',
      'memory-reclaim': 'unknown',
    });
    expect(findingIn(record, 'cpu-throttled').message).toContain('Add a shell to the target');
    expect(factsIn(record)).not.toHaveProperty('userCpuMs');
    expect(barOf(record).Sleeping).toBeGreaterThan(0);
  });

  test('a large result is blamed on sending it', async () => {
    const sql = "SELECT repeat('x', 100000) FROM generate_series(1, 300)";
    const record = await investigate('triage', sql, targets.application);
    expect(factsIn(record)).toMatchObject({
      resultRows: 300,
      resultBytes: expect.toSatisfy((size) => size > 3e7),
    });
    expect(problemsIn(record)).toContain('result-transfer');
  });
});

test.each(['shell', 'superuser'] as const)('parallel workers are counted, through a %s', async (kind) => {
  const record = await investigate('triage', 'SELECT count(*) FROM events WHERE burn()', targets[kind]);
  const facts = factsIn(record);
  expect(facts.parallelWorkers).toBe(2);
  expect(facts.userCpuMs).toBeGreaterThan(0);
  expect(Object.values(barOf(record)).reduce((total, ms) => total + ms)).toBeCloseTo(Number(facts.wallMs));
});

describe('a held lock', () => {
  test('stands above the failure that it causes, and its holder is named', async () => {
    const holder = await holdAccounts();
    const record = await investigate('triage', 'SELECT * FROM accounts', {
      ...targets.superuser,
      statementTimeoutSeconds: 2,
    });
    expect(problemsIn(record).slice(0, 2)).toEqual(['lock-wait', 'statement-failed']);
    expect(factsIn(record)).toMatchObject({
      blockerPid: holder,
      blockerState: 'idle in transaction',
      blockerApplication: 'migration',
      lockName: 'AccessShareLock on `accounts`',
    });
  });

  test.each([
    ['backend', 'superuser'],
    ['process', 'shell'],
    ['host', 'superuser'],
  ] as const)('is found by watching a %s', async (kind, target) => {
    const holder = await holdAccounts();
    const { client, pid } = await openSession('waiter');
    client.query('SELECT * FROM accounts').catch(() => {});
    const waiting = `SELECT FROM pg_stat_activity WHERE pid = ${pid} AND wait_event_type = 'Lock' AND now() - query_start > '${kind === 'host' ? 1 : 0} s'`;
    await vi.waitUntil(async () => (await postgres.sql(waiting)).length > 0, {
      timeout: 30_000,
      interval: 100,
    });

    const record = await investigate(
      'triage',
      kind === 'host' ? { kind, seconds: 1 } : { kind, pid, seconds: 1 },
      targets[target],
    );
    expect(problemsIn(record)).toContain('lock-wait');
    expect(factsIn(record).blockerPid).toBe(holder);
    expect(verdictsOf(record)).not.toHaveProperty('jit-overhead');
    expect(verdictsOf(record)).not.toHaveProperty('statement-failed');
  });
});

describe.each(['shell', 'superuser'] as const)('the timeline, through a %s', (kind) => {
  test('tells a sleep from the work that follows it', async () => {
    const sql = `SELECT pg_sleep(0.8), burn()`;
    const timeline = observationOf(stepIn(await investigate('triage', sql, targets[kind]), 'time').evidence);
    const [early, late] = [0, 1000].map(
      (fromMs) => divideTime(timeline, 'statement', { fromMs, toMs: fromMs + 600 }).breakdown,
    );
    expect(early!.sleep).toBeGreaterThan(late!.sleep);
    expect(early!.user + early!.kernel).toBeLessThan(late!.user + late!.kernel);
  });

  test("holds the host's counters from within the watch", async () => {
    const record = await investigate('triage', { kind: 'host', seconds: 2.5 }, targets[kind]);
    const timeline = observationOf(stepIn(record, 'time').evidence);
    const counted = (window?: { fromMs: number; toMs: number }) =>
      Object.entries(divideTime(timeline, 'host', window).activity.stalls).flatMap(([name, ms]) =>
        ms === undefined ? [] : name,
      );
    expect(stepIn(record, 'time').evidence.map(({ name }) => name)).toContain('counter-samples');
    expect(counted({ fromMs: 1000, toMs: 2000 })).toEqual(counted());
  });
});

test('a wait with no part of its own is named by its event', async () => {
  await postgres.sql('CREATE EXTENSION dblink');
  const sql = `SELECT * FROM remote_nap`;
  await postgres.sql(
    `CREATE VIEW remote_nap AS SELECT * FROM dblink('${postgres.socketConninfo}', 'SELECT pg_sleep(1.6)') AS nap(nothing text)`,
  );
  const record = await investigate('triage', sql, targets.superuser);
  expect(problemsIn(record)).toContain('internal-wait');
  expect(factsIn(record).internalWaitEvent).toMatch(/^Extension/);
});

describe('a statement that fails', () => {
  test('by its timeout is evidence', async () => {
    const record = await investigate('triage', 'SELECT pg_sleep(60)', {
      ...targets.shell,
      statementTimeoutSeconds: 1,
    });
    expect(record.status).toBe('done');
    expect(factsIn(record)).toMatchObject({ sqlState: '57014', sharedMemoryRanOut: false });
    expect(findingIn(record, 'statement-failed')).toMatchObject({ verdict: 'found', severity: 'error' });
    expect(findingIn(record, 'result-transfer')).toMatchObject({
      verdict: 'unknown',
      message: 'The statement takes too long to measure its plan, so there is only the estimate.',
    });
  });

  test.each([
    ['SELECT * FROM nowhere', '42P01'],
    ['SELECT 1 / (id - 5) FROM accounts', '22012'],
  ])('by its own mistake is bad input: %s', async (sql, sqlState) => {
    const { failure } = await investigate('triage', sql, targets.application);
    expect(failure).toEqual({
      kind: 'input',
      message: expect.stringContaining(sqlState),
      redacted: expect.stringContaining(sqlState),
    });
  });
});

test.each([
  ['backend', 'No backend has PID 4194303'],
  ['process', 'There is no process 4194303'],
] as const)('a %s that does not exist is bad input', async (kind, message) => {
  const { failure } = await investigate('triage', { kind, pid: 4_194_303, seconds: 1 }, targets.shell);
  expect(failure).toEqual({ kind: 'input', message: expect.stringContaining(message) });
});

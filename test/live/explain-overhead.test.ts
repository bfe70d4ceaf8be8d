// The first playbook through the built CLI, over real SSH, and every way it can end early.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { provesFastClock } from '../../src/probes/clock/read-cost';
import { readRecord } from '../../src/record/file';
import { rowsOf } from '../../src/sampling/evidence';
import { factsIn, findingIn, investigate, newRun, problemsIn, stepIn, STORY_QUERY } from '../investigate';
import { pgplumb, spawnPgplumb } from '../lab/cli';
import { startPostgres, type Postgres } from '../lab/postgres';
import { freePort, IS_ROOT } from '../lab/processes';
import { scratchFolder } from '../lab/scratch';
import { generateKey } from '../lab/ssh-keys';
import { startSshd, type Sshd } from '../lab/sshd';

let postgres: Postgres;
let sshd: Sshd;
let scratch: Awaited<ReturnType<typeof scratchFolder>>;

beforeAll(async () => {
  [postgres, sshd, scratch] = await Promise.all([
    startPostgres({ hba: ['host all guarded 127.0.0.1/32 scram-sha-256'] }),
    startSshd(),
    scratchFolder('clock'),
  ]);
  await postgres.sql("CREATE ROLE guarded LOGIN PASSWORD 'right'");
});
afterAll(() => Promise.all([postgres?.stop(), sshd?.stop(), scratch?.remove()]));

const file = (name: string) => path.join(scratch.path, name);
/** It runs pg_test_timing on any clock, so its third step lasts a second. */
const EARLIER_PLAYBOOK = path.join(import.meta.dirname, '../fixtures/playbooks-0.1/explain-overhead.yaml');
const overSsh = (config = sshd.sshConfig) => ['--ssh', sshd.alias, '--ssh-config', config];
const run = (...args: string[]) => pgplumb(['run', 'explain-overhead', ...args]);
const errorsIn = (stderr: string) => stderr.split('\n').filter((line) => line !== '' && !/^\[\d/.test(line));

test.each([
  ["Debian's", undefined, /call .*<clock_gettime@plt>/],
  ["conda-forge's 18", 18, /call \*.*\(%rip\)/],
] as const)('it names the clock call in %s binary', async (_name, version, instruction) => {
  const server = version ? await startPostgres({ version }) : postgres;
  try {
    const { stdout } = await run('--sql', STORY_QUERY, '--db', server.url, ...overSsh(), '--yes', '--json');
    const record = JSON.parse(stdout);
    expect(record.status).toBe('done');
    expect(factsIn(record)).toMatchObject({ clockCall: 'clock_gettime', predictedClockReads: 20_006 });
    expect(factsIn(record).clockReadNs).toBeGreaterThan(0);
    const listing = stepIn(record, 'disassembly').blocks.find((block) => block.kind === 'listing');
    expect(listing?.lines.filter(({ marked }) => marked).map(({ text }) => text)).toEqual([
      expect.stringMatching(instruction),
    ]);
    expect(stepIn(record, 'overhead').plan?.nodes[1]).toMatchObject({
      rows: 10_000,
      correctedSelfMs: expect.any(Number),
    });
  } finally {
    if (version) await server.stop();
  }
});

test('it reads FILE:LINE, saves the record, and shows it again with no connection', async () => {
  writeFileSync(file('two.sql'), `SELECT 1;\n\n${STORY_QUERY};\n`);
  const ambiguous = await run(file('two.sql'), '--db', postgres.url);
  expect(ambiguous).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('at lines 1, 3'),
  });

  const ran = await run(`${file('two.sql')}:3`, '--db', postgres.url, '--out', file('saved.plumb.json'));
  const record = await readRecord(file('saved.plumb.json'));
  expect(record.subject).toMatchObject({ sql: STORY_QUERY, source: { line: 3 } });
  expect(ran.status).toBe(problemsIn(record).length > 0 ? 1 : 0);
  expect(await pgplumb(['show', file('saved.plumb.json')])).toMatchObject({
    status: ran.status,
    stdout: ran.stdout,
  });
});

test('--out never replaces a file that is not a record', async () => {
  writeFileSync(file('precious.sql'), 'SELECT 1;');
  const { status, stderr } = await run(
    file('precious.sql'),
    '--db',
    postgres.url,
    '--out',
    file('precious.sql'),
  );
  expect([status, readFileSync(file('precious.sql'), 'utf8')]).toEqual([2, 'SELECT 1;']);
  expect(stderr).toContain('--out replaces only a record');
});

test('without consent nothing is traced, and the counts stay unknown', async () => {
  const record = JSON.parse(
    (await run('--sql', STORY_QUERY, '--db', postgres.url, ...overSsh(), '--json')).stdout,
  );
  expect(stepIn(record, 'syscalls')).toMatchObject({ status: 'skipped', evidence: [], facts: {} });
  expect(findingIn(record, 'clock-syscalls')).toMatchObject({
    verdict: 'unknown',
    message: expect.stringContaining('Run again and agree'),
  });
});

test('it goes one step at a time, and a parallel plan is counted whole', async () => {
  await postgres.sql('CREATE TABLE wide AS SELECT n FROM generate_series(1, 20000) AS n; ANALYZE wide');
  const parallel = ['parallel_setup_cost', 'parallel_tuple_cost', 'min_parallel_table_scan_size'].map(
    (name) => `SET ${name} = 0;`,
  );
  const investigation = await newRun(
    'explain-overhead',
    `${parallel.join('\n')}\nSELECT count(*) FROM wide`,
    sshd.target(postgres),
  );
  const first = await investigation.next();
  expect([first.status, ...first.steps.slice(0, 2).map(({ status }) => status)]).toEqual([
    'paused',
    'done',
    'pending',
  ]);
  expect(first.steps[0]?.plan?.nodes.map(({ type }) => type)).toContain('Gather');

  const record = await investigation.all();
  expect(record.steps[0]).toBe(first.steps[0]);
  // Whether perf may attach, and has breakpoints, depends on this machine; a count must be whole or absent.
  const step = stepIn(record, 'libc-calls');
  if (step.status === 'done') expect(step.facts.libcClockCalls).toBeGreaterThan(40_000);
  else expect([IS_ROOT && !/breakpoint|PERFMON/.test(step.reason ?? ''), step.facts]).toEqual([false, {}]);
});

test('by SQL alone, the cost of the loop is taken off the cost of a read', async () => {
  const record = await investigate('explain-overhead', STORY_QUERY, { name: 'sql', db: postgres.url });
  const batches = JSON.parse(
    stepIn(record, 'clock-cost').evidence.find(({ name }) => name === 'batches').output,
  );
  // A loop that the planner has dropped takes next to no time, on any machine.
  expect(Number(batches.idle_ns)).toBeGreaterThan(batches.reading_ns / 100);
});

test('pg_test_timing runs unless SQL proves the clock fast, and always by default', async () => {
  const evidenceOf = async (playbook: string) =>
    stepIn(await investigate(playbook, STORY_QUERY, sshd.target(postgres)), 'clock-cost').evidence;
  const [batches, ...rest] = await evidenceOf('explain-overhead');
  expect(rest.map(({ name }) => name)).toEqual(provesFastClock(rowsOf(batches)) ? [] : ['pg_test_timing']);
  expect((await evidenceOf(EARLIER_PLAYBOOK)).map(({ name }) => name)).toEqual(['pg_test_timing']);
});

test('a write runs once in each of the three ways', async () => {
  await postgres.sql('CREATE TABLE visits (id serial)');
  const run = await newRun(
    'explain-overhead',
    'INSERT INTO visits DEFAULT VALUES',
    { name: 'sql', db: postgres.url },
    { allowWrites: true },
  );
  await run.next().finally(() => run.cancel());
  expect(await postgres.sql('SELECT last_value::int FROM visits_id_seq')).toEqual([{ last_value: 3 }]);
});

test('a slow statement is not run thirty times', async () => {
  const investigation = await newRun('explain-overhead', 'SELECT pg_sleep(0.45)', {
    name: 'lab',
    db: postgres.url,
  });
  expect(factsIn(await investigation.next()).rounds).toBe(3);
  await investigation.cancel();
});

describe('one clear message', () => {
  async function expectFailure(args: string[], status: number, message: RegExp) {
    const result = await run(...args, '--json');
    expect(result.status).toBe(status);
    expect(errorsIn(result.stderr)).toEqual([expect.stringMatching(message)]);
    expect(JSON.parse(result.stdout).failure.message).toMatch(message);
    return result;
  }

  function configWithKnownHosts(name: string, content: string) {
    writeFileSync(file(name), content);
    writeFileSync(
      file(`${name}.config`),
      readFileSync(sshd.sshConfig, 'utf8').replace(sshd.knownHosts, file(name)),
    );
    return ['--sql', STORY_QUERY, '--db', postgres.url, '--yes', ...overSsh(file(`${name}.config`))];
  }

  test('for a wrong password', async () => {
    const db = postgres.url.replace('postgres@', 'guarded:hunter2@');
    const { stdout, stderr } = await expectFailure(
      ['--sql', STORY_QUERY, '--db', db, ...overSsh()],
      3,
      /password/i,
    );
    expect(stdout + stderr).not.toContain('hunter2');
  });

  test('for an unknown host key', () => expectFailure(configWithKnownHosts('empty', ''), 3, /SHA256:/));

  test('for a changed host key', async () => {
    await generateKey(file('other'));
    const line = `[127.0.0.1]:${sshd.port} ${readFileSync(file('other.pub'), 'utf8')}`;
    await expectFailure(configWithKnownHosts('changed', line), 3, /changed/i);
  });

  test('for an unreachable host', async () => {
    const destination = `127.0.0.1:${await freePort()}`;
    await expectFailure(
      ['--sql', STORY_QUERY, '--ssh', destination, '--ssh-config', sshd.sshConfig],
      3,
      /refused|nothing listens/i,
    );
  });

  test('for an SQL error', () =>
    expectFailure(
      ['--sql', 'SELECT * FROM nowhere', '--db', postgres.url, ...overSsh()],
      2,
      /relation "nowhere" does not exist/,
    ));

  test('for a cancelled run, which keeps its finished steps', async () => {
    const out = file('cancelled.plumb.json');
    const cli = await spawnPgplumb([
      'run',
      EARLIER_PLAYBOOK,
      '--sql',
      STORY_QUERY,
      '--db',
      postgres.url,
      ...overSsh(),
      '--out',
      out,
    ]);
    await vi.waitUntil(() => cli.stderr().includes('[3/9]') && existsSync(out), {
      timeout: 60_000,
      interval: 10,
    });
    cli.child.kill('SIGINT');
    const { status, stdout, stderr } = await cli.result;
    expect([status, errorsIn(stderr)]).toEqual([3, [expect.stringContaining('Cancelled')]]);
    expect(stdout).toContain('Clock reads predicted');
    const statuses = (await readRecord(out)).steps.map((step) => step.status);
    expect([...statuses.slice(0, 2), statuses.at(-1)]).toEqual(['done', 'done', 'cancelled']);
  });
});

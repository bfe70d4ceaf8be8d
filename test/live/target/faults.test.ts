// Each kind of observer is interrupted in each way, in the middle of a step of the real CLI.
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { readRecord } from '../../../src/record/file';
import { sh } from '../../../src/target/quote';
import { factsIn } from '../../investigate';
import { pgplumb, type RunningCli, spawnPgplumb } from '../../lab/cli';
import { type Link, startSshLink } from '../../lab/link';
import { startPostgres } from '../../lab/postgres';
import { IS_ROOT, runProgram } from '../../lab/processes';
import { startSshd } from '../../lab/sshd';
import {
  descendantsWith,
  execute,
  failure,
  forThisTest,
  open,
  shared,
  sharedFolder,
  SOON,
  statement,
  withinPromise,
} from './harness';

const folder = sharedFolder('faults');
const hostTemp = () => path.join(folder.path, 'tmp');
const postgres = shared(startPostgres);
const sshd = shared(async () => {
  await mkdir(hostTemp());
  await writeFile(path.join(folder.path, 'perf'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  return startSshd({ env: { TMPDIR: hostTemp() } });
});

const backends = () =>
  postgres.sql("select pid, wait_event from pg_stat_activity where application_name = 'pgplumb'");
const sleepers = async () => (await backends()).filter(({ wait_event }) => wait_event === 'PgSleep');
const hostProcesses = () => descendantsWith(`TMPDIR=${hostTemp()}`);
const CLEAN = { processes: [], files: [], backends: [] };
const traces = async () => ({
  processes: await hostProcesses(),
  files: await readdir(hostTemp()),
  backends: await backends(),
});

/** `watcher` is a process that must be on the host in mid-step, or the fault would interrupt nothing. */
const OBSERVERS = [
  { kind: 'tracer', probe: 'clock-syscalls', watcher: /^(perf|strace)$/ },
  { kind: 'tracer behind a prefix', probe: 'clock-syscalls', watcher: /^strace$/, withoutPerf: true },
  { kind: 'counter snapshot', probe: 'transparent-huge-pages', watcher: /^sh$/ },
  { kind: 'sampler', probe: 'wall-time', watcher: /^sleep$/ },
];

interface Scene {
  cli: RunningCli;
  link: Link;
}
/** `told` is how the run must end. A killed client says nothing. */
const FAULTS = [
  { fault: 'cancelling', strike: ({ cli }: Scene) => cli.child.kill('SIGINT'), told: /Cancelled/ },
  { fault: 'killing the client', strike: ({ cli }: Scene) => cli.child.kill('SIGKILL') },
  {
    fault: 'dropping SSH',
    strike: ({ link }: Scene) => link.cut(),
    told: /connection to \S+ was lost|stopped answering/,
  },
  {
    fault: 'ending the backend',
    strike: async () => postgres.sql('select pg_terminate_backend($1)', [(await sleepers())[0].pid]),
    told: /PostgreSQL was lost/,
  },
  { fault: 'restarting PostgreSQL', strike: () => postgres.restart(), told: /PostgreSQL was lost/ },
];

let runs = 0;
async function argumentsFor(step: object, sql: string, sshConfig = sshd.sshConfig) {
  const [playbook, out] = ['yaml', 'plumb.json'].map((ending) =>
    path.join(folder.path, `${runs++}.${ending}`),
  );
  const steps = [
    {
      id: 'first',
      question: 'What is it?',
      probe: 'sql',
      with: { query: 'SELECT 42 AS answer', facts: { answer: 'number' } },
    },
    { id: 'watched', question: 'What happens?', ...step },
  ];
  await writeFile(
    playbook,
    JSON.stringify({ id: 'faults', title: 'Faults', summary: 'Two steps.', steps, rules: [] }),
  );
  const target = ['--ssh', sshd.alias, '--ssh-config', sshConfig, '--db', postgres.url, '--yes'];
  return { out, args: ['run', playbook, '--sql', sql, '--out', out, ...target] };
}

const statusesIn = async (file: string) => (await readRecord(file)).steps.map(({ status }) => status);

describe.each(OBSERVERS)('a $kind', ({ kind, probe, watcher, withoutPerf }) => {
  beforeEach(({ skip }) => skip(kind.startsWith('tracer') && !IS_ROOT, 'only root may attach to a backend'));

  test.each(FAULTS)(
    '$fault leaves the host clean, the record readable and the next run working',
    async ({ strike, told }) => {
      const link = await forThisTest(startSshLink(sshd));
      const { out, args } = await argumentsFor({ probe }, 'select pg_sleep(100)', link.sshConfig);
      const prefix = withoutPerf ? ['--exec', `env PATH=${folder.path}:$PATH`] : [];
      const cli = await spawnPgplumb([...args, ...prefix]);
      await expect.poll(sleepers, SOON).toHaveLength(1);
      await expect.poll(() => statusesIn(out), SOON).toEqual(['done', 'running']);
      await expect.poll(hostProcesses, SOON).toContainEqual(expect.stringMatching(watcher));

      await strike({ cli, link });
      await expect.poll(traces, withinPromise()).toEqual(CLEAN);

      const { status, stderr } = await cli.result;
      if (told) expect({ status, stderr }).toEqual({ status: 3, stderr: expect.stringMatching(told) });
      const record = await readRecord(out);
      expect(record.steps[0]).toMatchObject({ status: 'done', facts: { answer: 42 } });
      expect(record.status).not.toBe('done');

      const next = await argumentsFor({ probe }, 'select pg_sleep(0.05)', link.sshConfig);
      expect((await pgplumb([...next.args, ...prefix])).status).toBe(0);
      expect(await statusesIn(next.out)).toEqual(['done', 'done']);
      await expect.poll(traces, withinPromise()).toEqual(CLEAN);
    },
  );
});

test('on a link that goes silent, deadlines clean the host, and the client gives up', async () => {
  const link = await forThisTest(startSshLink(sshd));
  const config = { ...sshd.target(postgres), sshConfig: link.sshConfig, statementTimeoutSeconds: 5 };
  const endlessRows = statement("select repeat('x', 10000), generate_series(1, 1e9::int)");
  const target = await open(config, { statement: endlessRows });
  const job = await (
    await target.host()
  ).start({ script: sh`echo READY; tail -f /dev/null`, scratch: true, timeoutMs: 8000 });
  await job.ready;
  const endings = Promise.allSettled([execute(target), job.finish()]);
  const running = () =>
    postgres.sql("select from pg_stat_activity where state = 'active' and query = $1", [endlessRows.text]);
  await expect.poll(running, SOON).toHaveLength(1);
  link.silence();

  const left = async () => [
    (await hostProcesses()).includes('tail'),
    (await readdir(hostTemp())).length,
    (await running()).length,
  ];
  expect(await left()).toEqual([true, 1, 1]);
  const lost = { reason: failure('connection', /was lost|stopped answering/) };
  expect(await endings).toMatchObject([lost, lost]);
  await expect.poll(left, SOON).toEqual([false, 0, 0]);
});

test('runs at once each count their own backend, and cancelling one stops no other', async ({ skip }) => {
  const event = 'syscalls:sys_enter_openat';
  const canCount = IS_ROOT && (await runProgram('perf', ['stat', '-e', event, 'true']).catch(() => ''));
  skip(!canCount, "it needs root, and the kernel's tracepoints");
  // A sequence is seen outside any snapshot, so it can hold all three runs in mid-statement.
  await postgres.sql(`create sequence gate;
    create function opens_after_gate(times int) returns void language plpgsql as $$ begin
      while not (select is_called from gate) loop perform pg_sleep(0.05); end loop;
      for turn in 1..times loop perform pg_read_file('PG_VERSION'); end loop;
    end $$`);
  const [few, many, cancelled] = await Promise.all(
    [1000, 3000, 5000].map(async (times) => {
      const step = { probe: 'perf-events', with: { facts: { opens: event } } };
      const { args, out } = await argumentsFor(step, `select opens_after_gate(${times})`);
      return { out, cli: await spawnPgplumb(args) };
    }),
  );
  await expect.poll(sleepers, SOON).toHaveLength(3);
  cancelled.cli.child.kill('SIGINT');
  expect((await cancelled.cli.result).status).toBe(3);
  await postgres.sql("select nextval('gate')");

  const thousands = async ({ cli, out }: typeof few) => {
    await cli.result;
    return Math.floor(Number(factsIn(await readRecord(out)).opens) / 1000);
  };
  expect([await thousands(few), await thousands(many)]).toEqual([1, 3]);
  await expect.poll(traces, withinPromise()).toEqual(CLEAN);
});

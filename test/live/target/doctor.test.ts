import { describe, expect, test } from 'vitest';
import type { Diagnosis } from '../../../src/engine/doctor';
import { startSshdWithAccounts } from '../../lab/accounts';
import { pgplumb } from '../../lab/cli';
import { startBusyboxContainer } from '../../lab/container';
import { startPostgres } from '../../lab/postgres';
import { freePort, IS_ROOT } from '../../lab/processes';
import { forThisTest, shared } from './harness';

const postgres = shared(startPostgres);

/** Each check as "yes: DETAIL" or "no: DETAIL", by its id. */
async function doctor(...flags: string[]) {
  const { status, stdout, stderr } = await pgplumb(['doctor', '--json', ...flags]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  const { checks } = JSON.parse(stdout) as Diagnosis;
  return Object.fromEntries(
    checks.map(({ id, available, detail }) => [id, `${available ? 'yes' : 'no'}: ${detail}`]),
  );
}

test('on a managed server, it says what SQL alone gives and how to unlock the rest', async () => {
  await postgres.sql('create user "App"');
  const { stdout } = await pgplumb(['doctor', '--db', `${postgres.url}?user=App`]);
  expect(stdout).toMatch(/^yes +Plans, timings.*\n +PostgreSQL \d+.* as App\./m);
  expect(stdout).toMatch(/^no +Other sessions.*\n.*GRANT pg_monitor TO "App";/m);
  expect(stdout).toMatch(/^no +CPU, memory.*\n[^]*--ssh/m);
});

test('a database that is down is status 3', async () => {
  const result = await pgplumb(['doctor', '--db', `${postgres.url}?port=${await freePort()}`]);
  expect(result).toEqual({ status: 3, stdout: '', stderr: expect.stringContaining('connection refused') });
});

describe.skipIf(!IS_ROOT)('with a shell (needs root, to make accounts and namespaces)', () => {
  const sshd = shared(startSshdWithAccounts);
  const as = (user: string) =>
    doctor('--ssh', `${user}@lab`, '--ssh-config', sshd.sshConfig, '--db', postgres.url, '--yes');

  test('with sudo', async () => {
    const checks = await as('admin');
    expect(checks).toMatchObject({
      root: 'yes: sudo works.',
      strace: 'yes: strace works.',
      disassembly: 'yes: gdb is installed.',
    });
    expect(checks.host).toMatch(/^yes: .*proven/);
    // Where perf can trace, missing counters are the machine's doing, and no matter of rights.
    if (checks.perf.startsWith('yes'))
      expect(checks['hardware-counters']).toMatch(/^yes|exposes no hardware counters/);
  });

  test('without sudo', async () => {
    const checks = await as('plain');
    expect(checks.host).toMatch(/^yes/);
    expect(checks.root).toMatch(/^no: .*Allow plain to use sudo/);
    expect(checks.strace).toMatch(/^no: .*needs root/);
  });

  test('in a container with no tools and no database', async () => {
    const checks = await doctor('--exec', (await forThisTest(startBusyboxContainer())).prefix);
    expect(checks.sql).toMatch(/^no: PostgreSQL could not be reached/);
    expect(checks.perf).toMatch(/^no: perf is not installed.*Install `perf`/);
  });
});

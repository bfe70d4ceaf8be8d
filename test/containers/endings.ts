// The ways in which a run can be cut short, while its sampler is at work.
import { expect, test } from 'vitest';
import { type RunningCli, spawnPgplumb } from '../lab/cli';
import type { GuestUser } from '../lab/guest';
import { PATIENTLY, type Server } from './server';

const SLEEPING = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'";

/** Of the guest's logins, all but the one that runs this. */
const OTHER_LOGINS =
  '$(ps -eo pid=,args= | awk -v own=$PPID \'$2 == "sshd:" && /@notty/ && $1 != own { print $1 }\')';
const ENGINE_CLIENTS =
  "$(ps -eo pid=,args= | awk '$2 ~ /^(docker|podman|kubectl)$/ && / exec / { print $1 }')";

const ENDINGS: Record<string, (cli: RunningCli, server: Server) => unknown> = {
  'Ctrl-C': (cli) => cli.child.kill('SIGINT'),
  'kill -9 of pgplumb': (cli) => cli.child.kill('SIGKILL'),
  'a lost SSH link': (_, { guest }) => guest.run(`kill -KILL ${OTHER_LOGINS}`),
  "kill -9 of the engine's clients": (_, { guest }) => guest.run(`kill -KILL ${ENGINE_CLIENTS}`),
};

export function endsHarmlessly(serverOf: () => Server, user?: GuestUser) {
  const start = (...more: string[]) => {
    const { ssh, sshConfig, docker, kubectl, exec } = serverOf().target(user);
    const flags = Object.entries({ ssh, 'ssh-config': sshConfig, docker, kubectl, exec });
    const target = flags.flatMap(([flag, value]) => (value ? [`--${flag}`, value] : []));
    return spawnPgplumb(['run', 'triage', ...target, '--yes', '--sql', 'SELECT pg_sleep(600)', ...more]);
  };

  test.each(Object.keys(ENDINGS))('%s', async (ending) => {
    const [server, cli] = [serverOf(), await start()];
    await expect.poll(() => server.sql(`SELECT count(*) ${SLEEPING}`), PATIENTLY).toBe('1');
    await ENDINGS[ending](cli, server);
    expect([3, null]).toContain((await cli.result).status);
    await server.expectNoRestart();
    await expect.poll(() => server.sql(`SELECT count(*) ${SLEEPING}`), PATIENTLY).toBe('0');
  });

  test('a timeout', async () => {
    const { stdout, stderr } = await (await start('--timeout', '3')).result;
    expect(stdout + stderr).toMatch(/timeout/);
    await serverOf().expectNoRestart();
  });
}

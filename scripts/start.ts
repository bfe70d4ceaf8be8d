// `npm start`: investigates an example on a throwaway PostgreSQL, over a throwaway sshd.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { splitStatements } from '../src/sql/split';
import type { TargetConfig } from '../src/target/config';
import { quote } from '../src/target/quote';
import { startPostgres } from '../test/lab/postgres';
import { findProgram, IS_ROOT, REPOSITORY } from '../test/lab/processes';
import { startSshd } from '../test/lab/sshd';
import { interruption, runInForeground, runMain } from './setup/foreground';
import { installAdvice, installPackages } from './setup/install';
import { missingPackages, SERVERS, TRACERS } from './setup/requirements';

const EXAMPLE = 'examples/practice.sql';
const TABLES = 'examples/practice-tables.sql';
/** One for each of the example's first statements. */
const PLAYBOOKS = ['explain-overhead', 'triage'];
const RECORDING = 'playbooks/cases/clock.plumb.json';

const pgplumb = (...args: string[]): Promise<number> =>
  runInForeground(process.execPath, ['dist/cli.js', ...args]);

const read = (file: string): Promise<string> => readFile(path.join(REPOSITORY, file), 'utf8');

/** The CLI's status 1 means that it found something, which is no failure here. */
const exitStatusFor = (cliStatus: number): number => (cliStatus === 1 ? 0 : cliStatus);

async function main(): Promise<number> {
  const { values } = parseArgs({ options: { headless: { type: 'boolean' } } });
  await installPackages([...SERVERS, ...TRACERS]);
  if ((await runInForeground(process.execPath, ['scripts/build.mjs'])) !== 0) return 1;

  const obstacle = whyNoLiveRun();
  if (obstacle) {
    console.error(`${obstacle}\nHere is a recorded investigation instead.\n`);
    return exitStatusFor(await pgplumb('show', RECORDING));
  }
  return practise(values.headless ? undefined : findProgram('code'));
}

function whyNoLiveRun(): string | undefined {
  if (process.platform !== 'linux') {
    return (
      'The practice servers need Linux, with the packages postgresql and openssh-server. ' +
      'To investigate a server of your own from here, see `node dist/cli.js run --help`.'
    );
  }
  if (missingPackages(SERVERS).length === 0) return undefined;
  return `For a live investigation, ${installAdvice(missingPackages([...SERVERS, ...TRACERS]))}`;
}

async function practise(code: string | undefined): Promise<number> {
  console.error('Starting a throwaway PostgreSQL and sshd on this machine...');
  const interrupted = interruption();
  // The superuser needs no password, so only the owner of the socket may reach it.
  const settings = { listen_addresses: '', unix_socket_permissions: '0700' };
  const [postgres, sshd] = await Promise.all([startPostgres({ settings }), startSshd({ alias: 'practice' })]);
  try {
    const target = {
      name: 'practice',
      ssh: sshd.alias,
      sshConfig: sshd.sshConfig,
      db: postgres.socketConninfo,
    };
    const flags = ['--ssh', target.ssh, '--ssh-config', target.sshConfig, '--db', target.db];
    await postgres.sql(await read(TABLES));
    const statements = splitStatements(await read(EXAMPLE));
    let status = 0;
    for (const [at, playbook] of PLAYBOOKS.entries()) {
      const place = `${EXAMPLE}:${statements[at]?.line}`;
      status ||= exitStatusFor(await pgplumb('run', playbook, place, ...flags, '--yes'));
    }
    if (status === 0 && code && (await openEditor(code, target))) {
      console.error(`
VS Code is opening ${EXAMPLE}: click "Investigate" above a statement. From another terminal:
  node dist/cli.js run triage --sql 'SELECT 1' ${flags.map(quote).join(' ')}
The practice target stays up until you press Ctrl-C.`);
      await interrupted;
    }
    return status;
  } finally {
    await Promise.all([postgres.stop(), sshd.stop()]);
  }
}

/** Runs the extension from this checkout, in a profile of its own so that the user's is left as it is. */
async function openEditor(code: string, target: TargetConfig): Promise<boolean> {
  const profile = path.join(REPOSITORY, 'node_modules', '.cache', 'practice-profile');
  await mkdir(path.join(profile, 'User'), { recursive: true });
  const settings = { 'pgplumb.targets': [target], 'workbench.startupEditor': 'none' };
  await writeFile(path.join(profile, 'User', 'settings.json'), JSON.stringify(settings, null, 2));
  const example = path.join(REPOSITORY, EXAMPLE);
  const status = await runInForeground(code, [
    `--extensionDevelopmentPath=${REPOSITORY}`,
    `--user-data-dir=${profile}`,
    '--disable-workspace-trust',
    // VS Code does not start as root otherwise.
    ...(IS_ROOT ? ['--no-sandbox'] : []),
    path.dirname(example),
    example,
  ]);
  if (status !== 0) console.error(`VS Code did not open: code ended with status ${status}.`);
  return status === 0;
}

runMain(main);

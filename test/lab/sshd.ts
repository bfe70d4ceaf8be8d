// A throwaway OpenSSH server on loopback, which logs in the current user by key.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import path from 'node:path';
import type { TargetConfig } from '../../src/target/config';
import type { Postgres } from './postgres';
import { findProgram, freePort, IS_ROOT, startProgram, waitUntilReady } from './processes';
import { scratchFolder } from './scratch';
import { type SshFiles, writeSshFiles } from './ssh-keys';

export interface SshdOptions {
  /** Lines for sshd_config. They override the defaults; a `Match` block may end them. */
  extraConfig?: string;
  /** Variables for every session, such as a PATH that hides a tool. */
  env?: Record<string, string>;
  alias?: string;
  /** Added to the environment of sshd itself. */
  serverEnv?: NodeJS.ProcessEnv;
}

export interface Sshd extends SshFiles {
  port: number;
  user: string;
  /** Holds the keys, and is free for a test's own files. */
  dir: string;
  /** $HOME in sessions, so that the user's start-up files are not run. */
  home: string;
  pid: number;
  target(postgres: Postgres): TargetConfig;
  log(): string;
  /** Ends the server and its open connections. */
  stop(): Promise<void>;
}

export async function startSshd({
  extraConfig = '',
  env,
  alias = 'lab',
  serverEnv,
}: SshdOptions = {}): Promise<Sshd> {
  const binary = findProgram('sshd');
  if (!binary) throw new Error('No SSH server is installed. Install the package openssh-server.');
  // Root's sshd needs this folder, which only the system's service would otherwise make.
  if (IS_ROOT) await mkdir('/run/sshd', { recursive: true, mode: 0o755 });

  const scratch = await scratchFolder('sshd');
  const home = path.join(scratch.path, 'home');
  await mkdir(home);
  const port = await freePort();
  const user = userInfo().username;
  const files = await writeSshFiles(scratch.path, { alias, port, user });
  const variables = Object.entries({ HOME: home, ...env }).map(([name, value]) => `"${name}=${value}"`);
  const defaults = `ListenAddress 127.0.0.1:${port}
HostKey ${files.hostKey}
AuthorizedKeysFile ${files.authorizedKeys}
PidFile none
StrictModes no
PermitUserRC no
PasswordAuthentication no
KbdInteractiveAuthentication no
UsePAM ${(await isLockedRoot()) ? 'yes' : 'no'}
SetEnv ${variables.join(' ')}
`;
  // sshd keeps the first value it reads, and an included file's Match block ends with that file.
  const extraFile = path.join(scratch.path, 'sshd_config.extra');
  const configFile = path.join(scratch.path, 'sshd_config');
  await writeFile(extraFile, `${extraConfig}\n`);
  await writeFile(configFile, `Include ${extraFile}\n${defaults}`);

  const server = startProgram(binary, ['-D', '-e', '-f', configFile], {
    env: { ...process.env, ...serverEnv },
  });
  await waitUntilReady('sshd', server, () => server.output().includes('Server listening'));

  return {
    ...files,
    port,
    user,
    home,
    dir: scratch.path,
    pid: server.pid,
    target: (postgres) => ({ name: alias, ssh: alias, sshConfig: files.sshConfig, db: postgres.url }),
    log: server.output,
    async stop() {
      await server.stop();
      await scratch.remove();
    },
  };
}

/** Without PAM, sshd turns away an account whose password is locked, even with a key. */
async function isLockedRoot(): Promise<boolean> {
  return IS_ROOT && /^root:!/m.test(await readFile('/etc/shadow', 'utf8'));
}

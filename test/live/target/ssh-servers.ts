// An SSH server and a database for the file that imports this, and ways to vary the client's side.
import { existsSync } from 'node:fs';
import { appendFile, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import type { ConnectOptions } from '../../../src/target/connect';
import { startPostgres } from '../../lab/postgres';
import { runProgram, startProgram, waitUntilReady } from '../../lab/processes';
import { generateKey } from '../../lab/ssh-keys';
import { startSshd, type Sshd } from '../../lab/sshd';
import { BARE_ENV, open, shared, sharedFolder } from './harness';

const folder = sharedFolder('ssh');
let files = 0;
export const newFile = () => path.join(folder.path, `file-${files++}`);
export async function written(text: string) {
  const file = newFile();
  await writeFile(file, text, { mode: 0o600 });
  return file;
}

export const keys = { authority: '', rsaHost: '' };
export const sshd = shared(async () => {
  Object.assign(keys, { authority: newFile(), rsaHost: newFile() });
  await generateKey(keys.authority);
  await generateKey(keys.rsaHost, { type: 'rsa' });
  return startSshd({
    extraConfig: `HostKey ${keys.rsaHost}\nTrustedUserCAKeys ${keys.authority}.pub\nMaxAuthTries 3`,
  });
});
export const postgres = shared(startPostgres);

/** The lab's block for `server` under the name `alias`, with these directives in place of its own. */
export async function block(
  alias: string,
  directives: Record<string, string | number> = {},
  server: Sshd = sshd,
) {
  const own = (await readFile(server.sshConfig, 'utf8')).split('\n').slice(1);
  const kept = own.filter((line) => !(line.trim().split(' ')[0] in directives));
  return [`Host ${alias}`, ...Object.entries(directives).map((pair) => `  ${pair.join(' ')}`), ...kept].join(
    '\n',
  );
}

export async function openWith(
  directives: Record<string, string | number>,
  options?: Partial<ConnectOptions>,
) {
  return open(
    { ssh: 'db', sshConfig: await written(await block('db', directives)), db: postgres.url },
    options,
  );
}

export async function startAgent(...keyFiles: string[]) {
  const socket = newFile();
  const agent = startProgram('ssh-agent', ['-D', '-a', socket]);
  onTestFinished(() => agent.stop());
  await waitUntilReady('ssh-agent', agent, () => existsSync(socket));
  await runProgram('ssh-add', keyFiles, { env: { ...BARE_ENV, SSH_AUTH_SOCK: socket } });
  return socket;
}

export async function newKey(options?: Parameters<typeof generateKey>[1], authorized = true) {
  const file = newFile();
  const line = await generateKey(file, options);
  if (authorized) await appendFile(sshd.authorizedKeys, line);
  return file;
}

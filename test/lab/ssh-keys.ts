// Keys and client configuration for a lab's SSH server, kept apart from the user's ~/.ssh.
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { runProgram } from './processes';

export interface SshFiles {
  /** An ssh_config file that defines `alias`. */
  sshConfig: string;
  alias: string;
  /** Private keys; each has its `.pub` beside it. */
  hostKey: string;
  clientKey: string;
  authorizedKeys: string;
  knownHosts: string;
}

/** Writes a key pair, and gives the public key's line. */
export async function generateKey(file: string, { type = 'ed25519', passphrase = '' } = {}): Promise<string> {
  await runProgram('ssh-keygen', ['-q', '-t', type, '-N', passphrase, '-C', 'lab', '-f', file]);
  return readFile(`${file}.pub`, 'utf8');
}

export async function writeSshFiles(
  folder: string,
  { alias, port, user }: { alias: string; port: number; user: string },
): Promise<SshFiles> {
  const files = {
    alias,
    sshConfig: path.join(folder, 'ssh_config'),
    hostKey: path.join(folder, 'host_key'),
    clientKey: path.join(folder, 'client_key'),
    authorizedKeys: path.join(folder, 'authorized_keys'),
    knownHosts: path.join(folder, 'known_hosts'),
  };
  await writeFile(files.knownHosts, `[127.0.0.1]:${port} ${await generateKey(files.hostKey)}`);
  await writeFile(files.authorizedKeys, await generateKey(files.clientKey));
  await writeFile(
    files.sshConfig,
    `Host ${alias}
  HostName 127.0.0.1
  Port ${port}
  User ${user}
  IdentityFile ${files.clientKey}
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile ${files.knownHosts}
  GlobalKnownHostsFile /dev/null
`,
  );
  return files;
}

// An SSH server with accounts, passwords, PAM and sudo rules of its own. They exist only in its private
// mount namespace, so the machine's accounts are left alone. It needs root.
import { chmod, mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { serverAccount } from './postgres';
import { findProgram, freePort, runProgram, startProgram, waitUntilReady } from './processes';
import { scratchFolder } from './scratch';
import { type SshFiles, writeSshFiles } from './ssh-keys';

export const PASSWORD = `it's a "$ecret"`;
export const LOGIN_SHELLS = ['bash', 'dash', 'zsh', 'tcsh', 'fish'];

/** Each login shell has an account of its name. These others use bash, but for `tunnel`, which has no shell. */
const ACCOUNTS = ['plain', 'admin', 'guarded', 'password', 'interactive', 'twofactor', 'tunnel'];
const FIRST_UID = 61001;
const BANNER = "echo 'Welcome! READY'; printf 'no line end'; sh -c 'echo You have mail >&2'\n";

export interface AccountsSshd extends SshFiles {
  stop(): Promise<void>;
}

export async function startSshdWithAccounts({ hidePids = false } = {}): Promise<AccountsSshd> {
  const scratch = await scratchFolder('accounts');
  await chmod(scratch.path, 0o755);
  const port = await freePort();
  const files = await writeSshFiles(scratch.path, { alias: 'lab', port, user: 'plain' });
  const hash = (await runProgram('openssl', ['passwd', '-6', PASSWORD])).trim();
  const names = [...ACCOUNTS, ...LOGIN_SHELLS];
  const shellOf = (name: string) =>
    findProgram(name === 'tunnel' ? 'nologin' : LOGIN_SHELLS.includes(name) ? name : 'bash');
  const pam =
    'auth required pam_unix.so nodelay\naccount required pam_permit.so\nsession required pam_permit.so\n';
  const contents = {
    passwd: [
      'root:x:0:0::/:/bin/sh',
      `sshd:x:${FIRST_UID - 1}:${serverAccount()!.gid}::/run/sshd:/bin/false`,
      ...names.map(
        (name, at) => `${name}:x:${FIRST_UID + at}:${FIRST_UID}::${scratch.path}/home:${shellOf(name)}`,
      ),
    ].join('\n'),
    shadow: names.map((name) => `${name}:${hash}:20000::::::`).join('\n'),
    sudoers:
      'Defaults !fqdn, !syslog, timestamp_timeout=0\nadmin ALL=(ALL) NOPASSWD: ALL\nguarded ALL=(ALL) ALL',
    'pam.d/sshd': pam,
    'pam.d/sudo': pam,
    'home/.bashrc': BANNER,
    'home/.zshenv': BANNER,
    'home/.tcshrc': BANNER,
    'home/.config/fish/config.fish': BANNER,
    sshd_config: `ListenAddress 127.0.0.1:${port}
HostKey ${files.hostKey}
AuthorizedKeysFile ${files.authorizedKeys}
PidFile none
StrictModes no
UsePAM yes
AuthenticationMethods publickey
Match User password
  AuthenticationMethods password
Match User interactive
  AuthenticationMethods keyboard-interactive
Match User twofactor
  AuthenticationMethods publickey,keyboard-interactive`,
  };
  for (const [name, text] of Object.entries(contents)) {
    const file = path.join(scratch.path, name);
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, `${text}\n`, { mode: name === 'sudoers' ? 0o440 : 0o644 });
  }
  const script = `
    for name in passwd shadow sudoers pam.d; do mount --bind $name /etc/$name; done
    mount -t tmpfs -o mode=755 tmpfs /run; mkdir -m 755 /run/sshd
    [ ! -d /var/lib/sudo ] || mount -t tmpfs -o mode=711 tmpfs /var/lib/sudo
    ${hidePids ? 'mount -t proc -o hidepid=2 proc /proc' : ''}
    exec ${findProgram('sshd')} -D -e -f "$PWD/sshd_config"`;
  const server = startProgram('unshare', ['--mount', 'sh', '-ec', script], { cwd: scratch.path });
  await waitUntilReady('sshd', server, () => server.output().includes('Server listening'));
  return {
    ...files,
    async stop() {
      await server.stop();
      await scratch.remove();
    },
  };
}

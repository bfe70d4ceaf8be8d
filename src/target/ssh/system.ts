// The system's ssh, for what ssh2 lacks: certificates, security keys, smart cards, Kerberos, some
// forms of key and of key exchange, and a shared connection.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import ssh2 from 'ssh2';
import { outputOf, pipesOf, startProcess } from '../programs';
import { ShellChannel } from '../shell/channel';
import { ForwardingRefused, type TargetRuntime, type Transport } from '../transport';
import { ignore, unlessAborted } from '../waiting';
import { agentSocket } from './credentials';
import { linkLost } from './handshake';
import { isOn, knownKeys } from './known-hosts';
import type { SshOptions } from './options';

const BEYOND_SSH2 = ['certificatefile', 'pkcs11provider', 'knownhostscommand', 'revokedhostkeys'];
const CERTIFICATE_OR_SECURITY_KEY = /^(sk-|\S+-cert-v01@)/m;
const KEY_EXCHANGE_OF_SSH2 = /(^|,)(curve25519-|ecdh-sha2-|diffie-hellman-)/;

/** ssh has no terminal to ask on, and the user's interactive settings must not apply. */
const PLAIN_SESSION = [
  ...['BatchMode=yes', 'RequestTTY=no', 'RemoteCommand=none', 'ClearAllForwardings=yes', 'ForwardAgent=no'],
  ...['ForwardX11=no', 'PermitLocalCommand=no', 'ServerAliveInterval=5', 'ServerAliveCountMax=3'],
].flatMap((option) => ['-o', option]);

export async function needsSystemSsh(hop: SshOptions, env: NodeJS.ProcessEnv): Promise<boolean> {
  if (!hop.sshArguments) return false;
  if (BEYOND_SSH2.some((name) => hop.get(name)) || hasSharedConnection(hop)) return true;
  if ((await knownKeys(hop)).some(({ marker }) => marker === '@cert-authority')) return true;
  if (!KEY_EXCHANGE_OF_SSH2.test(hop.get('kexalgorithms') ?? 'curve25519-sha256')) return true;
  if ((await Promise.all(hop.files('identityfile').map(isBeyondSsh2))).includes(true)) return true;
  const agent = agentSocket(hop, env);
  const publicFiles = hop.files('identityfile').flatMap((file) => [`${file}.pub`, `${file}-cert.pub`]);
  const publicKeys = await Promise.allSettled([
    ...publicFiles.map((file) => readFile(file, 'utf8')),
    ...(agent ? [outputOf('ssh-add', ['-L'], { ...env, SSH_AUTH_SOCK: agent })] : []),
  ]);
  return publicKeys.some(
    (keys) => keys.status === 'fulfilled' && CERTIFICATE_OR_SECURITY_KEY.test(keys.value ?? ''),
  );
}

/** A private key in a form that ssh2 cannot read, such as PKCS#8. */
async function isBeyondSsh2(file: string): Promise<boolean> {
  const text = (await readFile(file, 'utf8').catch(ignore)) ?? '';
  if (!/^-----BEGIN .*PRIVATE KEY-----/m.test(text)) return false;
  const key = ssh2.utils.parseKey(text);
  return key instanceof Error && !/passphrase/i.test(key.message);
}

export async function hasKerberosTicket(
  hops: readonly SshOptions[],
  env: NodeJS.ProcessEnv,
): Promise<boolean> {
  if (!hops.some((hop) => isOn(hop.get('gssapiauthentication')))) return false;
  return (await outputOf('klist', ['-s'], env).catch(ignore)) !== undefined;
}

function hasSharedConnection(options: SshOptions): boolean {
  return options.files('controlpath').some((socket) => existsSync(socket));
}

/** Throws Unavailable, with what ssh said, when it cannot log in. */
export async function systemTransport(options: SshOptions, runtime: TargetRuntime): Promise<Transport> {
  // One login serves every shell, so a security key is touched once. Windows' ssh cannot share.
  const socket = path.join(os.tmpdir(), `pgplumb-${randomBytes(8).toString('hex')}`);
  const ownsMaster = process.platform !== 'win32' && !hasSharedConnection(options);
  const start = (master: boolean): ReturnType<typeof startProcess> => {
    const sharing = ownsMaster ? ['-S', socket, '-o', 'ControlPersist=no'] : [];
    const role = ['-o', `ControlMaster=${master && ownsMaster ? 'yes' : 'no'}`];
    const args = [...PLAIN_SESSION, ...sharing, ...role, ...(options.sshArguments ?? []), 'exec /bin/sh'];
    return startProcess('ssh', args, runtime.env);
  };

  // It runs an idle shell, so that it ends with its input even when pgplumb is killed.
  const master = start(true);
  const pipes = pipesOf(master);
  const close = (): void => {
    master.kill();
    pipes.abandon();
  };
  await unlessAborted(runtime.signal, ShellChannel.open(pipes)).catch((error: unknown) => {
    close();
    throw error;
  });
  pipes.closed.then(() => runtime.end(linkLost(options.alias)), ignore);
  return {
    name: options.alias,
    user: options.user,
    remote: true,
    openShell: (prefix) => ShellChannel.open(pipesOf(start(false)), prefix),
    // `ssh -W` does not say when it has connected, and only its newest versions reach a socket.
    dial: () => Promise.reject(new ForwardingRefused()),
    close,
  };
}

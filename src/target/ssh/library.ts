// A machine reached with ssh2, through its jump hosts or proxy command.
import type { Duplex } from 'node:stream';
import type { Client, ClientChannel } from 'ssh2';
import { Failure, messageOf } from '../../errors';
import { dialDirectly, networkReason } from '../dial';
import { pipesOf, socketOf, startProcess } from '../programs';
import { ShellChannel, type Pipes } from '../shell/channel';
import { ForwardingRefused, type Address, type TargetRuntime, type Transport } from '../transport';
import { ignore, unlessAborted, within } from '../waiting';
import { connectTimeoutMs, handshake, linkLost, unreachable } from './handshake';
import { knownKeys } from './known-hosts';
import type { SshOptions } from './options';

const ADMINISTRATIVELY_PROHIBITED = 1;

/** Jump hosts, then the destination. */
export type Hops = [...SshOptions[], SshOptions];

export async function libraryTransport(hops: Hops, runtime: TargetRuntime): Promise<Transport> {
  const { alias, user } = hops.at(-1) as SshOptions;
  const clients: Client[] = [];
  const sockets: Duplex[] = [];
  const close = (): void => {
    for (const client of clients.toReversed()) client.end();
    for (const socket of sockets) socket.destroy();
  };
  try {
    for (const hop of hops) {
      let complaint = '';
      const socket = await reach(hop, clients.at(-1), runtime, (text) => (complaint += text));
      sockets.push(socket);
      const client = await handshake(socket, hop, await knownKeys(hop), runtime).catch((error: unknown) => {
        throw complaint && socket.readableEnded
          ? unreachable(hop, `its ProxyCommand said "${complaint.trim()}"`)
          : error;
      });
      clients.push(client);
    }
  } catch (error) {
    close();
    throw error;
  }
  const lose = (): void => {
    runtime.end(linkLost(alias));
    close();
  };
  for (const each of clients) each.on('error', lose).on('end', lose).on('close', lose);
  const client = clients.at(-1) as Client;
  return {
    name: alias,
    user,
    remote: true,
    openShell: async (prefix) => ShellChannel.open(await execShell(client), prefix),
    dial: (address) => forward(client, address),
    close,
  };
}

async function reach(
  hop: SshOptions,
  previous: Client | undefined,
  { env, signal }: TargetRuntime,
  onComplaint: (text: string) => void,
): Promise<Duplex> {
  const proxyCommand = hop.get('proxycommand');
  if (proxyCommand && !previous) {
    const proxy = startProcess(
      `${process.platform === 'win32' ? '' : 'exec '}${hop.expand(proxyCommand)}`,
      'shell',
      env,
    );
    proxy.stderr.on('data', (chunk: Buffer) => onComplaint(chunk.toString()));
    return socketOf(pipesOf(proxy)).once('close', () => proxy.kill('SIGHUP'));
  }
  const address = { host: hop.hostName, port: hop.port };
  try {
    if (!previous) return await dialDirectly(address, signal, connectTimeoutMs(hop));
    return await within(connectTimeoutMs(hop), unlessAborted(signal, forward(previous, address)), () => {
      throw new Error('no answer in time');
    });
  } catch (error) {
    throw error instanceof Failure ? error : unreachable(hop, networkReason(error));
  }
}

/** The one command that every login shell reads alike. Scripts then come on its input. */
function execShell(client: Client): Promise<Pipes> {
  return new Promise((resolve, reject) => {
    client.exec('exec /bin/sh', (error, channel) => {
      if (error) return reject(error);
      const ends = [channel, channel.stderr].map(
        (stream) => new Promise((ended) => stream.once('end', ended)),
      );
      const closed = new Promise<void>((done) => {
        channel.once('close', () => setImmediate(done));
        void Promise.all(ends).then(() => done());
      });
      resolve({
        stdin: channel,
        stdout: channel,
        stderr: channel.stderr,
        closed,
        abandon: () => channel.close(),
      });
    });
  });
}

function forward(client: Client, address: Address): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    const done = (error: (Error & { reason?: number }) | undefined, channel: ClientChannel): void => {
      if (!error) return resolve(channel.on('error', ignore));
      const reason = messageOf(error)
        .replace(/^.*Channel open failure: /, '')
        .toLowerCase();
      // sshd words a forbidden socket just like a missing one.
      const forbidden = error.reason === ADMINISTRATIVELY_PROHIBITED || 'path' in address;
      reject(forbidden ? new ForwardingRefused('the SSH server forwards no connections') : new Error(reason));
    };
    if ('path' in address) client.openssh_forwardOutStreamLocal(address.path, done);
    else client.forwardOut('127.0.0.1', 0, address.host, address.port, done);
  });
}

// A network link to a port on loopback, which can be slow, go silent or be cut.
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import type { Sshd } from './sshd';

export interface Link {
  port: number;
  /** How often the client has spoken after the server, which is how many round trips it has waited for. */
  turns(): number;
  /** Nothing more passes, in either direction, and neither end is told. */
  silence(): void;
  /** Closes what is open. New connections still work. */
  cut(): void;
  stop(): Promise<void>;
}

export async function startLink(toPort: number, { roundTripMs = 0 } = {}): Promise<Link> {
  const sockets = new Set<net.Socket>();
  let silent = false;
  let turns = 0;
  let serverSpokeLast = true;
  const pass = (action: () => void) => {
    if (silent) return;
    if (roundTripMs > 0) setTimeout(action, roundTripMs / 2);
    else action();
  };
  const server = net.createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const upstream = net.connect({ host: '127.0.0.1', port: toPort, noDelay: true, allowHalfOpen: true });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.on('data', (chunk) => {
        if (from === client && serverSpokeLast) turns++;
        serverSpokeLast = from === upstream;
        pass(() => to.write(chunk));
      });
      from.on('end', () => pass(() => to.end()));
      from.on('error', () => pass(() => to.destroy()));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    for (const socket of sockets) socket.destroy();
    sockets.clear();
    silent = false;
  };
  return {
    port: (server.address() as net.AddressInfo).port,
    turns: () => turns,
    silence() {
      silent = true;
      for (const socket of sockets) socket.pause();
    },
    cut,
    async stop() {
      cut();
      await once(server.close(), 'close');
    },
  };
}

/** A link to a lab's SSH server, and an ssh_config in which the server's alias leads through it. */
export async function startSshLink(
  sshd: Sshd,
  options?: { roundTripMs?: number },
): Promise<Link & { sshConfig: string }> {
  const link = await startLink(sshd.port, options);
  const sshConfig = path.join(sshd.dir, `ssh_config.${link.port}`);
  await writeFile(
    sshConfig,
    `Port ${link.port}\nHostKeyAlias [127.0.0.1]:${sshd.port}\nInclude ${sshd.sshConfig}\n`,
  );
  return { ...link, sshConfig };
}

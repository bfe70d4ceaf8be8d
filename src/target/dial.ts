// Opens a socket from this machine, and says why that failed.
import { once } from 'node:events';
import net from 'node:net';
import type { Duplex } from 'node:stream';
import { messageOf } from '../errors';
import { CONNECT_TIMEOUT_MS } from './limits';
import type { Address } from './transport';
import { ignore, unlessAborted, within } from './waiting';

export async function dialDirectly(
  address: Address,
  signal?: AbortSignal,
  timeoutMs = CONNECT_TIMEOUT_MS,
): Promise<Duplex> {
  const socket = net.connect({ ...address, noDelay: true, keepAlive: true, keepAliveInitialDelay: 10_000 });
  const connected = once(socket, 'connect');
  try {
    await within(timeoutMs, signal ? unlessAborted(signal, connected) : connected, () => {
      throw Object.assign(new Error('timed out'), { code: 'ETIMEDOUT' });
    });
    return socket.on('error', ignore);
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

const NETWORK_ERRORS: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'the connection was reset',
  ENOTFOUND: 'no such host name',
  EAI_AGAIN: 'the host name could not be looked up',
  ETIMEDOUT: 'no answer in time',
  EHOSTUNREACH: 'no route to the host',
  ENETUNREACH: 'the network is unreachable',
  ENOENT: 'no such socket',
  EACCES: 'permission denied',
};

export function networkReason(error: unknown): string {
  return NETWORK_ERRORS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
}

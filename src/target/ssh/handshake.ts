// Logs in to one SSH server, over a stream that already reaches it.
import type { Duplex } from 'node:stream';
import ssh2, { type AuthHandlerMiddleware, type ServerHostKeyAlgorithm } from 'ssh2';
import { Failure } from '../../errors';
import { networkReason } from '../dial';
import { CONNECT_TIMEOUT_MS } from '../limits';
import type { Prompts } from '../prompts';
import type { TargetRuntime } from '../transport';
import { unlessAborted } from '../waiting';
import { Credentials } from './credentials';
import { verifyHostKey, type KnownKey } from './known-hosts';
import type { SshOptions } from './options';

const KEEPALIVE = { keepaliveInterval: 5000, keepaliveCountMax: 3 };

const NO_COMMON_ALGORITHM = /^Handshake failed: no matching /;

const HOST_KEY_ALGORITHMS: ServerHostKeyAlgorithm[] = [
  ...(['ssh-ed25519', 'ecdsa-sha2-nistp256', 'ecdsa-sha2-nistp384', 'ecdsa-sha2-nistp521'] as const),
  ...(['rsa-sha2-512', 'rsa-sha2-256', 'ssh-rsa'] as const),
];

/** The server was reached and trusted, and took none of the credentials. */
export class LoginRefused extends Failure {
  /** The server and ssh_config both allow Kerberos, which only the system's ssh can try. */
  allowsKerberos = false;
}

/** ssh2 and the server have no key exchange, cipher or type of host key in common. */
export class NoCommonAlgorithm extends Failure {}

export function connectTimeoutMs(options: SshOptions): number {
  return 1000 * Number(options.get('connecttimeout')) || CONNECT_TIMEOUT_MS;
}

export function unreachable(options: SshOptions, reason: string): Failure {
  const { alias, hostName, port } = options;
  const where = `${alias === hostName ? '' : `${hostName}, `}port ${port}`;
  return new Failure(
    'connection',
    `SSH could not reach ${alias} (${where}): ${reason}. Check the address, and that \`ssh\` gets there.`,
  );
}

export function linkLost(host: string): Failure {
  const advice = 'What was running there stops by itself. Check the network, then run again.';
  return new Failure('connection', `The SSH connection to ${host} was lost. ${advice}`);
}

export async function handshake(
  sock: Duplex,
  options: SshOptions,
  known: readonly KnownKey[],
  runtime: TargetRuntime,
): Promise<ssh2.Client> {
  const client = new ssh2.Client();
  let timer: NodeJS.Timeout | undefined;
  const loggedIn = new Promise<void>((resolve, reject) => {
    // The server has a deadline to answer. The user, at a prompt, has none.
    const startClock = (): void => {
      timer = setTimeout(
        () => reject(unreachable(options, 'no answer in time')),
        connectTimeoutMs(options),
      ).unref();
    };
    const offClock = <T>(asking: Promise<T>): Promise<T> => {
      clearTimeout(timer);
      return asking.finally(startClock);
    };
    const prompts: Prompts = {
      confirm: (question) => offClock(runtime.prompts.confirm(question)),
      secret: (request) => offClock(runtime.prompts.secret(request)),
    };
    const credentials = new Credentials(options, prompts, runtime.env);
    const authHandler: AuthHandlerMiddleware = (accepted, _partly, next) => {
      credentials
        .next(accepted)
        .then((offer) => (offer ? next(offer) : reject(refused(options, credentials))), reject);
    };
    let trusted: Buffer | undefined;
    // Not async: ssh2 would take the promise for a yes.
    const hostVerifier = (key: Buffer, verdict: (valid: boolean) => void): void => {
      if (trusted) return verdict(trusted.equals(key));
      verifyHostKey(key, known, options, prompts).then(() => {
        trusted = key;
        verdict(true);
      }, reject);
    };
    const fail = (reason: string): void =>
      reject(
        credentials.tried.size > 0 ? refused(options, credentials, reason) : unreachable(options, reason),
      );

    client.once('ready', resolve).once('close', () => fail('the connection was closed'));
    client.on('error', (error) => {
      if (!NO_COMMON_ALGORITHM.test(error.message))
        return error.level === 'agent' || fail(networkReason(error));
      const advice = 'Install OpenSSH, whose ssh may have one.';
      reject(
        new NoCommonAlgorithm('connection', `SSH to ${options.alias} failed. ${error.message}. ${advice}`),
      );
    });
    startClock();
    client.connect({
      ...{ sock, username: options.user, readyTimeout: 0, tryKeyboard: true, authHandler, hostVerifier },
      ...KEEPALIVE,
      algorithms: { serverHostKey: knownTypesFirst(known) },
    });
  });
  try {
    await unlessAborted(runtime.signal, loggedIn);
    return client;
  } catch (error) {
    sock.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** Otherwise a server with several keys may show one that known_hosts lacks, and look changed. */
function knownTypesFirst(known: readonly KnownKey[]): ServerHostKeyAlgorithm[] {
  const isKnown = (algorithm: string): boolean =>
    known.some(
      ({ marker, type, portless }) =>
        !marker && !portless && type === algorithm.replace(/^rsa-sha2-.*/, 'ssh-rsa'),
    );
  return HOST_KEY_ALGORITHMS.toSorted((a, b) => Number(isKnown(b)) - Number(isKnown(a)));
}

function refused({ alias, user }: SshOptions, credentials: Credentials, reason?: string): Failure {
  const { tried, accepted } = credentials;
  const offered =
    tried.size > 0 ? `pgplumb tried ${[...tried].join(', ')}` : 'There was no key or password to try';
  const refusal = new LoginRefused(
    'connection',
    `${alias} refused the SSH login as ${user}${reason ? ` (${reason})` : ''}. ${offered}; the server takes ` +
      `${accepted.join(', ')}. Check the user's name and the key or password.`,
  );
  return Object.assign(refusal, { allowsKerberos: credentials.allowsKerberos() });
}

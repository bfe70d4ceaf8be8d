// TLS by libpq's rules, over any stream. node-pg's own reading of sslmode differs from psql's.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import tls from 'node:tls';
import { Failure, messageOf } from '../../errors';
import { ignore } from '../waiting';
import { userFile, type Settings } from './settings';

const SSL_REQUEST = Buffer.from([0, 0, 0, 8, 4, 210, 22, 47]);

export class TlsFailed extends Error {}

export async function tlsOptions(settings: Settings, env: NodeJS.ProcessEnv): Promise<tls.ConnectionOptions> {
  const read = (
    key: 'sslrootcert' | 'sslcert' | 'sslkey' | 'sslcrl',
    usual: string,
  ): Promise<Buffer | undefined> => {
    const named = settings[key];
    if (!named) return readFile(userFile(env, `.postgresql/${usual}`, usual)).catch(ignore);
    return readFile(named).catch((error: unknown) => {
      throw new Failure('input', `The ${key} file cannot be read: ${messageOf(error)}.`);
    });
  };
  const systemRoots = settings.sslrootcert === 'system';
  const [ca, cert, key, crl] = await Promise.all([
    systemRoots ? undefined : read('sslrootcert', 'root.crt'),
    read('sslcert', 'postgresql.crt'),
    read('sslkey', 'postgresql.key'),
    read('sslcrl', 'root.crl'),
  ]);
  // Anyone can get a public authority's certificate for some name, so those count only with the name checked.
  if (settings.sslmode === 'verify-ca' && !ca) {
    throw new Failure('input', "sslmode=verify-ca needs sslrootcert, the file of the server's authority.");
  }
  return {
    ca,
    crl,
    ...(cert && { cert, key, passphrase: settings.sslpassword }),
    rejectUnauthorized: settings.sslmode === 'verify-full' || systemRoots || ca !== undefined,
    ...(settings.sslmode !== 'verify-full' && !systemRoots && { checkServerIdentity: ignore }),
  };
}

/** Undefined when the server has no TLS. The stream can then go on in the clear. */
export async function startTls(
  stream: Duplex,
  host: string,
  options: tls.ConnectionOptions,
): Promise<tls.TLSSocket | undefined> {
  const answer = await new Promise<string>((resolve, reject) => {
    stream.once('data', (chunk: Buffer) => {
      stream.pause();
      resolve(chunk.toString('latin1'));
    });
    stream.once('close', () => reject(new Error('the connection was closed at once')));
    stream.write(SSL_REQUEST);
  });
  if (answer === 'N') return undefined;
  if (answer !== 'S') throw new Error('what answers there does not speak like PostgreSQL');
  try {
    const secure = tls.connect({
      ...options,
      socket: stream,
      host,
      servername: isIP(host) ? undefined : host,
    });
    await once(secure, 'secureConnect');
    return secure.on('error', ignore);
  } catch (error) {
    throw new TlsFailed(messageOf(error).trim());
  }
}

// Logs in along one route: TLS as sslmode asks, then a password from the settings, .pgpass or the user.
import type { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';
import pg from 'pg';
import { Failure, type Hide, marked, messageOf } from '../../errors';
import { networkReason } from '../dial';
import { CONNECT_TIMEOUT_MS, PASSWORD_ATTEMPTS } from '../limits';
import type { TargetRuntime } from '../transport';
import { ignore, unlessAborted, within } from '../waiting';
import { guardAuthentication } from './authentication';
import { Connection } from './connection';
import { limitReached, TooManyConnections } from './full-server';
import { lookUpPassword } from './passfile';
import type { Route } from './routes';
import { strayNote, type Settings } from './settings';
import { startTls, TlsFailed, tlsOptions } from './tls';
import { Wire } from './wire';

/** Nothing usable answered, so the next route is worth a try. */
export class Unreachable extends Error {}
class PasswordWanted extends Error {}

const AS_TEXT = { getTypeParser: () => (value: string) => value } as pg.CustomTypesConfig;
const NO_HBA_ENTRY = '28000';

export class Login {
  private password?: string;
  /** Whether to ask for TLS, in the order to try. A way that has worked stays first. */
  private encryption: boolean[];

  constructor(
    readonly route: Route,
    private readonly settings: Settings,
    private readonly runtime: TargetRuntime,
  ) {
    const byMode: Record<string, boolean[]> = {
      disable: [false],
      allow: [false, true],
      prefer: [true, false],
    };
    this.encryption = route.isSocket ? [false] : (byMode[settings.sslmode] ?? [true]);
  }

  async open(): Promise<Connection> {
    const { user, passfileHosts, port, dbname, description } = this.route;
    const { passfile } = this.settings;
    const stored = await lookUpPassword(passfile, { hosts: passfileHosts, port, dbname, user });
    this.password ??= this.settings.password ?? stored.password;
    for (let asked = 0; ; asked++) {
      try {
        return await this.tryEachEncryption();
      } catch (error) {
        const wrong = isWrongPassword(error);
        if (!wrong && !(error instanceof PasswordWanted)) throw this.explain(error);
        // Asking happens between connections, since a server does not wait long for a password.
        const request = {
          key: `postgres:${user}@${description}`,
          prompt: `Password for ${user} at ${description}`,
        };
        const { prompts, signal } = this.runtime;
        const mayAsk = asked < PASSWORD_ATTEMPTS;
        this.password = mayAsk
          ? await unlessAborted(signal, prompts.secret({ ...request, retry: asked > 0 }))
          : undefined;
        if (this.password) continue;
        const problem = wrong ? 'rejected the password' : 'wants a password';
        const advice = stored.tooOpen
          ? `${passfile} was passed over because others can read it: chmod 600 it.`
          : `Give the right one when asked, in PGPASSWORD, or in ${passfile} under the host ${passfileHosts[0]}.`;
        throw new Failure(
          'connection',
          marked(
            (hide) =>
              `PostgreSQL at ${hide(description)} ${problem} for ${hide(user)}. ${hide(advice + strayNote(this.settings))}`,
          ),
        );
      }
    }
  }

  private async tryEachEncryption(): Promise<Connection> {
    let firstError: unknown;
    for (const encrypted of this.encryption) {
      try {
        const connection = await this.attempt(encrypted);
        this.encryption = [encrypted];
        return connection;
      } catch (error) {
        const mayDiffer = error instanceof TlsFailed || (error as pg.DatabaseError).code === NO_HBA_ENTRY;
        if (!mayDiffer && !/SSL required/.test(messageOf(error))) throw error;
        firstError ??= error;
      }
    }
    throw firstError;
  }

  private async attempt(encrypted: boolean): Promise<Connection> {
    const { signal } = this.runtime;
    const opened: Duplex[] = [];
    const handshake = async (): Promise<Connection> => {
      const socket = await this.dial(encrypted, opened);
      const wire = new Wire(socket);
      const client = new pg.Client({
        ...{
          host: 'stream',
          user: this.route.user,
          database: this.route.dbname,
          options: this.settings.options,
        },
        ...{ ssl: false, sslnegotiation: 'postgres', stream: () => wire, pipeline: true, types: AS_TEXT },
        application_name: this.settings.application_name ?? 'pgplumb',
        enableChannelBinding: socket instanceof TLSSocket && this.settings.channel_binding !== 'disable',
        password: () => this.password ?? Promise.reject(new PasswordWanted()),
      });
      client.on('error', ignore);
      guardAuthentication(client, this.settings, socket instanceof TLSSocket);
      await client.connect();
      return new Connection(client, wire, () => this.dial(socket instanceof TLSSocket, []), signal);
    };
    const timeoutMs = 1000 * Math.max(0, Number(this.settings.connect_timeout)) || CONNECT_TIMEOUT_MS;
    const pending = handshake();
    try {
      return await within(timeoutMs, unlessAborted(signal, pending), () => {
        throw new Error(`no answer within ${timeoutMs / 1000} s`);
      });
    } catch (error) {
      for (const socket of opened) socket.destroy();
      pending.then((late) => late.close(), ignore);
      throw error;
    }
  }

  private async dial(encrypted: boolean, opened: Duplex[]): Promise<Duplex> {
    const options = encrypted && (await tlsOptions(this.settings, this.runtime.env));
    const socket = await this.route.dial();
    opened.push(socket);
    if (!options) return socket;
    const secure = await startTls(socket, this.route.host, options);
    if (secure || this.settings.sslmode === 'prefer') return secure ?? socket;
    throw new TlsFailed('the server does not offer it');
  }

  private explain(error: unknown): Error {
    const { description } = this.route;
    if (error instanceof Failure) return error;
    if (error instanceof TlsFailed) {
      const advice = `Check sslmode (now ${this.settings.sslmode}), sslrootcert and the host's name.`;
      return new Failure(
        'connection',
        `TLS to PostgreSQL at ${description} failed: ${error.message}. ${advice}`,
      );
    }
    if (!(error instanceof pg.DatabaseError) || error.code === '57P03')
      return new Unreachable(networkReason(error));
    const refusal = (hide: Hide): string =>
      `PostgreSQL at ${hide(description)} refused the connection: ${hide(error)}.`;
    const limit = limitReached(error);
    if (limit) return new TooManyConnections(limit, marked(refusal));
    const advice =
      error.code === '3D000'
        ? 'Name the database in the connection string.'
        : error.code === NO_HBA_ENTRY
          ? "Check the user's name, and the server's pg_hba.conf."
          : '';
    const note = strayNote(this.settings);
    return new Failure(
      'connection',
      marked((hide) => `${refusal(hide)} ${advice}`.trim() + (note && hide(note))),
    );
  }
}

/** pgbouncer reports it under a general code. */
function isWrongPassword(error: unknown): boolean {
  return (
    error instanceof pg.DatabaseError &&
    (error.code === '28P01' || /(password|SASL|LDAP|PAM) authentication failed/.test(error.message))
  );
}

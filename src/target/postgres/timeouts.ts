// pgplumb's timeouts and the server's own. The stricter one holds.
import { formatFigure } from '../../units';
import { IDLE_IN_TRANSACTION_TIMEOUT_MS, LOCK_TIMEOUT_MS, OWN_QUERY_TIMEOUT_MS } from '../limits';
import { isSqlError, type Connection } from './connection';

export interface Timeout {
  ms: number;
  /** Where it is not pgplumb's own, as in "the role's statement_timeout of 2 s". */
  serverLimit?: string;
}

/** Those that pgplumb sets in each transaction. */
export type Timeouts = Record<
  'statement_timeout' | 'lock_timeout' | 'idle_in_transaction_session_timeout',
  Timeout
>;

/** Those that are on when pgplumb logs in. */
export type ServerTimeouts = Partial<Timeouts & { transaction_timeout: Timeout }>;

const MAX_SETTING = 2 ** 31 - 1;
const NAMES = `unnest(ARRAY['statement_timeout', 'lock_timeout', 'idle_in_transaction_session_timeout',
  'transaction_timeout']) AS name`;
const VALUES = `SELECT name, pg_catalog.current_setting(name, true) AS value FROM ${NAMES}`;
const WITH_SOURCES = `SELECT name, value, source FROM (${VALUES}) AS v JOIN pg_catalog.pg_settings USING (name)`;
const OWNERS: Record<string, string> = {
  user: "the role's",
  'database user': "the role's",
  database: "the database's",
  client: "the connection string's",
  session: "the pooled connection's",
};
const UNIT_MS: Record<string, number> = { us: 0.001, s: 1000, min: 60_000, h: 3_600_000, d: 86_400_000 };

/** Reads a setting such as `1500ms` or `2min`. */
export function settingMs(value: string): number {
  return parseFloat(value) * (UNIT_MS[/[a-z]*$/.exec(value.trim())?.[0] ?? ''] ?? 1);
}

export async function readServerTimeouts(connection: Connection): Promise<ServerTimeouts> {
  const rows = await connection.script(WITH_SOURCES, OWN_QUERY_TIMEOUT_MS).catch((error: unknown) => {
    // Some servers keep pg_settings from ordinary roles.
    if (isSqlError(error)) return connection.script(VALUES, OWN_QUERY_TIMEOUT_MS);
    throw error;
  });
  const entries = rows.flatMap(({ name, value, source }) => {
    const ms = settingMs(value ?? '0');
    const serverLimit = `${OWNERS[source ?? ''] ?? "the server's"} ${name} of ${formatFigure(ms, 'ms')}`;
    return ms > 0 ? [[name, { ms, serverLimit }]] : [];
  });
  return Object.fromEntries(entries) as ServerTimeouts;
}

/** What is kept free of a transaction_timeout, which ends the whole connection and not just a statement. */
export function marginMs({ ms }: Timeout): number {
  return Math.ceil(Math.min(ms / 2, Math.max(500, ms / 10)));
}

function strictest(ownMs: number, ...others: (Timeout | undefined)[]): Timeout {
  const own: Timeout = { ms: Math.min(ownMs, MAX_SETTING) };
  return others.reduce<Timeout>((least, other) => (other && other.ms <= least.ms ? other : least), own);
}

export function timeoutsFor(statementMs: number, server: ServerTimeouts): Timeouts {
  const whole = server.transaction_timeout;
  const withinWhole = whole && { ...whole, ms: Math.max(1, whole.ms - marginMs(whole)) };
  return {
    statement_timeout: strictest(statementMs, server.statement_timeout, withinWhole),
    lock_timeout: strictest(LOCK_TIMEOUT_MS, server.lock_timeout),
    idle_in_transaction_session_timeout: strictest(
      IDLE_IN_TRANSACTION_TIMEOUT_MS,
      server.idle_in_transaction_session_timeout,
    ),
  };
}

/** The timeout behind an error. A cancel request and NOWAIT have the same codes, but come sooner. */
export function timeoutBehind(
  sqlState: string | undefined,
  elapsedMs: number,
  { statement_timeout, lock_timeout }: Timeouts,
): Timeout | undefined {
  const timeout = sqlState === '57014' ? statement_timeout : sqlState === '55P03' ? lock_timeout : undefined;
  return timeout && elapsedMs >= timeout.ms ? timeout : undefined;
}

// A database: one connection for the statement, and a second for watching it.
import { Failure, Unavailable } from '../../errors';
import type { TargetSummary } from '../../record/investigation';
import type { Witness } from '../host';
import { OWN_QUERY_TIMEOUT_MS } from '../limits';
import type { Database } from '../target';
import type { Surroundings } from '../transport';
import { ahead, ignore, Turns } from '../waiting';
import type { Connection } from './connection';
import type { Route } from './routes';
import { findServer } from './server';
import { beginSession } from './session';
import type { Settings } from './settings';
import { limitedQuery, safeguards, Transaction, type Rules } from './transaction';

export interface OpenDatabase extends Database {
  summary: Partial<TargetSummary>;
  witness: Witness;
  close(): Promise<void>;
}

export async function openDatabase(
  routes: readonly Route[],
  settings: Settings,
  run: Omit<Rules, 'server'>,
  surroundings: Surroundings,
): Promise<OpenDatabase> {
  const { login, connection, server } = await findServer(routes, settings, surroundings);
  const rules = { ...run, server: server.rules };
  const ownRules = { timeoutMs: OWN_QUERY_TIMEOUT_MS, server: server.rules };
  const second = ahead(login.open());
  const sessions = new Turns();
  const queries = new Turns();
  const direct = connection.announcedPid === server.backend.pid;
  let inSession = false;
  let ending = Promise.resolve();

  const ownQuery = async (
    on: Connection,
    sql: string,
    values: readonly string[],
  ): ReturnType<Database['query']> => {
    const [begun, result] = await Promise.allSettled([
      on.script(`BEGIN READ ONLY; ${safeguards(ownRules)}`, OWN_QUERY_TIMEOUT_MS),
      limitedQuery(on, ownRules, sql, values),
      on.script('ROLLBACK', OWN_QUERY_TIMEOUT_MS),
    ]);
    if (result.status === 'rejected') throw result.reason;
    if (begun.status === 'rejected') throw begun.reason;
    return result.value;
  };

  return {
    versionNumber: server.versionNumber,
    superuser: server.superuser,
    summary: {
      database: login.route.dbname,
      databaseHost: login.route.host,
      databaseUser: login.route.user,
      serverVersion: server.version,
    },
    witness: { backend: server.backend, direct },

    async query(sql, values = []) {
      const watcher = await second.catch((error: unknown) => {
        surroundings.signal.throwIfAborted();
        if (!inSession) return undefined;
        const reason = error instanceof Failure ? ` ${error.message}` : '';
        throw new Unavailable(
          `Watching the statement needs a second connection, which was refused.${reason}`,
        );
      });
      if (watcher) return queries.take(() => ownQuery(watcher, sql, values));
      return sessions.take(() => ending.then(() => ownQuery(connection, sql, values)));
    },

    session: (work) =>
      sessions.take(async () => {
        // A pooler may change backends between transactions, so the next starts only when the last has ended.
        if (!direct) await ending;
        inSession = true;
        const transaction = new Transaction(connection, rules);
        try {
          return await work(await beginSession(transaction));
        } finally {
          inSession = false;
          ending = transaction.end();
        }
      }),

    async close() {
      await Promise.all([connection.close(), second.then((each) => each.close(), ignore)]);
    },
  };
}

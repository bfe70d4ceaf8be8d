// The one way the user's SQL runs: in a transaction that is never committed, under timeouts.
import { Failure, StatementFailure, Unavailable } from '../../errors';
import type { PreparedStatement } from '../../sql/prepare';
import { IDLE_IN_TRANSACTION_TIMEOUT_MS, LOCK_TIMEOUT_MS, MAX_RESULT_BYTES, SILENCE_MS } from '../limits';
import type { ExecuteOptions, Execution, Session } from '../target';
import { ahead, ignore, Turns } from '../waiting';
import { isSqlError, type Connection } from './connection';
import { execute, UNDO } from './execution';

export interface Rules {
  statement?: PreparedStatement;
  timeoutMs: number;
  /** Whether the server can notice, in mid-statement, that its client has gone. */
  checksClient: boolean;
}

const MAX_SETTING = 2 ** 31 - 1;
const SAVE = 'SAVEPOINT pgplumb';
/** Otherwise a repeated scan of a large table starts where the last one stopped, next to its row. */
const SCAN_FROM_START = 'SET LOCAL synchronize_seqscans = off';
const ABOUT_SESSION = `SELECT pg_catalog.pg_backend_pid() AS pid,
  pg_catalog.current_setting('plan_cache_mode') AS plan_cache_mode`;
/** Classes of SQLSTATE that no constraint raises: bad SQL, a conflict, a lack of resources, a timeout. */
const NOT_FROM_A_CHECK = /^(?:08|0A|25|4[02]|5[3-8]|XX)/;

/** Statements whose deferred checks failed. Later sessions spare the server that run. */
const failsDeferredChecks = new WeakSet<PreparedStatement>();

/** All LOCAL: behind a pooler, a plain SET would stay with the backend and reach other clients. */
export function timeouts({ timeoutMs, checksClient }: Rules): string {
  const noticeLostClient = [
    'SET LOCAL client_connection_check_interval = 1000',
    // No statement timeout ends a backend that is stuck sending rows into a silent link.
    `SET LOCAL tcp_user_timeout = ${Math.min(timeoutMs + SILENCE_MS, MAX_SETTING)}`,
  ];
  return [
    `SET LOCAL statement_timeout = ${Math.min(timeoutMs, MAX_SETTING)}`,
    `SET LOCAL lock_timeout = ${LOCK_TIMEOUT_MS}`,
    `SET LOCAL idle_in_transaction_session_timeout = ${IDLE_IN_TRANSACTION_TIMEOUT_MS}`,
    ...(checksClient ? noticeLostClient : []),
  ].join('; ');
}

export async function beginSession(connection: Connection, rules: Rules): Promise<Session> {
  const { statement, timeoutMs } = rules;
  const readOnly = statement?.writes ? '' : '; SET TRANSACTION READ ONLY';
  connection.countRows(MAX_RESULT_BYTES);
  const begun = connection.script(`BEGIN; ${timeouts(rules)}${readOnly}`, timeoutMs);
  const settings = (statement?.settings ?? []).map((each) =>
    ahead(applySetting(connection, each, timeoutMs)),
  );
  // Again, so that no setting from the file can lift them.
  const saved = connection.script(
    `${timeouts(rules)}${readOnly}; ${SCAN_FROM_START}; ${SAVE}; ${ABOUT_SESSION}`,
    timeoutMs,
  );
  // After one error the others only say that the transaction is aborted, so the first must be the one told.
  await begun.catch(refuseToBegin);
  for (const setting of settings) await setting;
  const [backend] = await saved.catch(refuseToBegin);

  const turns = new Turns();
  /** The undoing is sent along with the work, so no lock waits on the network. */
  const undone = <T>(work: () => Promise<T>): Promise<T> =>
    turns.take(async () => {
      const [result, undo] = await Promise.allSettled([work(), connection.script(UNDO, timeoutMs)]);
      if (result.status === 'rejected') throw result.reason;
      if (undo.status === 'fulfilled') return result.value;
      if (!isSqlError(undo.reason)) throw undo.reason;
      // Whatever ran next would run outside the transaction.
      await connection.close();
      throw new Failure(
        'input',
        `The statement could not be undone, so the run was stopped: ${undo.reason.message}.`,
      );
    });

  let planCacheMode = backend?.plan_cache_mode;

  const executeOnce = async (explainOptions?: string, options: ExecuteOptions = {}): Promise<Execution> => {
    if (!statement) throw new Unavailable('This needs a statement to run, and none is being investigated.');
    const forced = planCacheMode === 'force_generic_plan';
    const generic = hasGenericPlan(statement) && (!!statement.missing || (options.generic ?? forced));
    const changesMode = hasGenericPlan(statement) && generic !== forced;
    const mode = changesMode
      ? [`SET LOCAL plan_cache_mode = force_${generic ? 'generic' : 'custom'}_plan`]
      : [];
    const run = (setUp: string[]): Promise<Execution> =>
      undone(() => execute(connection, { statement, timeoutMs, explainOptions, generic, setUp }));
    if (!statement.writes) return run(mode);

    // A rollback never fires deferred triggers, so their cost would be missed.
    if (!failsDeferredChecks.has(statement)) {
      try {
        return await run([...mode, 'SET CONSTRAINTS ALL IMMEDIATE']);
      } catch (error) {
        if (!(error instanceof StatementFailure) || NOT_FROM_A_CHECK.test(error.details.sqlState))
          throw error;
      }
    }
    const execution = await run(mode);
    failsDeferredChecks.add(statement);
    return { ...execution, deferredUnchecked: true };
  };

  return {
    backendPid: Number(backend?.pid),
    parameterCount: statement?.values.length ?? 0,
    canRun: !statement?.missing,
    execute: executeOnce,
    query: (sql, values = []) => undone(() => connection.query(sql, values, timeoutMs)),
    set: (name, value) =>
      undone(async () => {
        const set = connection.query('SELECT pg_catalog.set_config($1, $2, true)', [name, value], timeoutMs);
        await Promise.all([set, connection.script(SAVE, timeoutMs).catch(ignore)]);
        if (name === 'plan_cache_mode') planCacheMode = value;
      }),
  };
}

/** PostgreSQL plans the query of a CREATE TABLE AS anew each time, with its values. */
function hasGenericPlan({ values, createsTable }: PreparedStatement): boolean {
  return values.length > 0 && !createsTable;
}

function refuseToBegin(error: unknown): never {
  throw isSqlError(error)
    ? new Failure('input', `No transaction could be started: ${error.message}.`)
    : error;
}

/** A session's advisory locks survive a rollback, and a pooler would hand them to its next client. */
export async function endSession(connection: Connection, { timeoutMs }: Rules): Promise<void> {
  await Promise.allSettled([
    connection.script(`${UNDO}; SELECT pg_catalog.pg_advisory_unlock_all()`, timeoutMs),
    connection.script('ROLLBACK', timeoutMs),
  ]);
}

async function applySetting(connection: Connection, setting: string, timeoutMs: number): Promise<void> {
  await connection.statement(setting, [], timeoutMs).catch((error: unknown) => {
    if (!isSqlError(error)) throw error;
    throw new Failure(
      'input',
      `PostgreSQL rejected a SET that comes before the statement: ${error.message}.`,
    );
  });
}

// The one way the user's SQL runs: in a transaction that is never committed, under timeouts.
import type pg from 'pg';
import { Failure, StatementFailure, Unavailable } from '../../errors';
import type { PreparedStatement } from '../../sql/prepare';
import { IDLE_IN_TRANSACTION_TIMEOUT_MS, LOCK_TIMEOUT_MS, MAX_RESULT_BYTES, SILENCE_MS } from '../limits';
import type { Execution, Session } from '../target';
import { ahead, ignore, Turns } from '../waiting';
import { isSqlError, refuseOversized, type Connection } from './connection';

export interface Rules {
  statement?: PreparedStatement;
  timeoutMs: number;
  /** Whether the server can notice, in mid-statement, that its client has gone. */
  checksClient: boolean;
}

const MAX_SETTING = 2 ** 31 - 1;
const SAVE = 'SAVEPOINT pgplumb';
const UNDO = 'ROLLBACK TO SAVEPOINT pgplumb';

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
    `${timeouts(rules)}${readOnly}; ${SAVE}; SELECT pg_catalog.pg_backend_pid() AS pid`,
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

  return {
    backendPid: Number(backend?.pid),
    execute: (explainOptions) => undone(() => execute(connection, rules, explainOptions)),
    query: (sql, values = []) => undone(() => connection.query(sql, values, timeoutMs)),
    set: (name, value) =>
      undone(async () => {
        const set = connection.query('SELECT pg_catalog.set_config($1, $2, true)', [name, value], timeoutMs);
        await Promise.all([set, connection.script(SAVE, timeoutMs).catch(ignore)]);
      }),
  };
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

async function execute(connection: Connection, rules: Rules, explainOptions?: string): Promise<Execution> {
  const { statement, timeoutMs } = rules;
  if (!statement) throw new Unavailable('This needs a statement to run, and none is being investigated.');
  const explaining = explainOptions !== undefined;
  const sql = explaining
    ? `EXPLAIN ${explainOptions && `(${explainOptions}) `}${statement.text}`
    : statement.text;
  const tally = connection.countRows(explaining ? MAX_RESULT_BYTES : 0);
  const startedAt = performance.now();
  try {
    const rows = await connection.statement(sql, statement.values, timeoutMs);
    const execution = {
      sql,
      clientMs: performance.now() - startedAt,
      rowCount: tally.rows,
      resultBytes: tally.bytes,
    };
    if (!explaining) return execution;
    refuseOversized(tally);
    return { ...execution, explained: rows.map((row) => Object.values(row)[0]).join('\n') };
  } catch (error) {
    if (!isSqlError(error)) throw error;
    const elapsedMs = performance.now() - startedAt;
    const serverMessage = withoutValues(error.message, statement);
    const details = { sqlState: error.code ?? '', serverMessage, sql, elapsedMs };
    throw new StatementFailure(withoutValues(describe(error, elapsedMs, rules), statement), details);
  }
}

function describe(error: pg.DatabaseError, elapsedMs: number, { timeoutMs, statement }: Rules): string {
  if (error.code === '57014' && elapsedMs >= timeoutMs) {
    return `The statement was stopped at its timeout of ${timeoutMs / 1000} s. Raise it (--timeout, or the target's statementTimeoutSeconds), or try it on less data.`;
  }
  if (error.code === '55P03' && elapsedMs >= LOCK_TIMEOUT_MS) {
    return `The statement waited ${LOCK_TIMEOUT_MS / 1000} s for a lock that another session holds, and was stopped. Run again when that session has finished.`;
  }
  if (error.code === '25006' && !statement?.writes) {
    return `The statement writes, and was stopped: ${error.message}. Allow writes (--allow-writes) to run it and roll it back.`;
  }
  const hint = error.hint ?? listHint(error, statement);
  return `PostgreSQL rejected the statement: ${error.message} (SQLSTATE ${error.code}).${hint ? ` ${hint}` : ''}`;
}

/** Some drivers expand `IN (:ids)` into a list, which PostgreSQL itself does not. */
function listHint({ code }: pg.DatabaseError, statement?: PreparedStatement): string | undefined {
  if (code !== '22P02' || !/\bin\s*\(\s*\$\d+\s*\)/i.test(statement?.text ?? '')) return undefined;
  return 'A parameter holds one value: for a list, write `= ANY(:ids)` and give `{1,2,3}`.';
}

/** The server quotes a value that it cannot read, and a parameter's value may be a secret. */
function withoutValues(message: string, { values }: PreparedStatement): string {
  return values.reduce<string>(
    (text, value, at) => (value ? text.replaceAll(`"${value}"`, () => `$${at + 1}`) : text),
    message,
  );
}

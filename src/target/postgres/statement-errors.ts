// Words the server's refusal of the user's statement.
import type pg from 'pg';
import { StatementFailure } from '../../errors';
import type { PreparedStatement } from '../../sql/prepare';
import { LOCK_TIMEOUT_MS } from '../limits';

interface FailedRun {
  statement: PreparedStatement;
  timeoutMs: number;
  sql: string;
  elapsedMs: number;
}

export function statementFailure(error: pg.DatabaseError, run: FailedRun): StatementFailure {
  const { statement, sql, elapsedMs } = run;
  const serverMessage = withoutValues(error.message, statement);
  const details = { sqlState: error.code ?? '', serverMessage, sql, elapsedMs };
  return new StatementFailure(withoutValues(describe(error, run), statement), details);
}

function describe(error: pg.DatabaseError, { statement, timeoutMs, elapsedMs }: FailedRun): string {
  if (error.code === '57014' && elapsedMs >= timeoutMs) {
    return `The statement was stopped at its timeout of ${timeoutMs / 1000} s. Raise it (--timeout, or the target's statementTimeoutSeconds), or try it on less data.`;
  }
  if (error.code === '55P03' && elapsedMs >= LOCK_TIMEOUT_MS) {
    return `The statement waited ${LOCK_TIMEOUT_MS / 1000} s for a lock that another session holds, and was stopped. Run again when that session has finished.`;
  }
  if (error.code === '25006' && !statement.writes) {
    return `The statement writes, and was stopped: ${error.message}. Allow writes (--allow-writes) to run it and roll it back.`;
  }
  const hint = error.hint ?? listHint(error, statement);
  return `PostgreSQL rejected the statement: ${error.message} (SQLSTATE ${error.code}).${hint ? ` ${hint}` : ''}`;
}

/** Some drivers expand `IN (:ids)` into a list, which PostgreSQL itself does not. */
function listHint({ code }: pg.DatabaseError, statement: PreparedStatement): string | undefined {
  if (code !== '22P02' || !/\bin\s*\(\s*\$\d+\s*\)/i.test(statement.text)) return undefined;
  return 'A parameter holds one value: for a list, write `= ANY(:ids)` and give `{1,2,3}`.';
}

/** The server quotes a value that it cannot read, and a parameter's value may be a secret. */
function withoutValues(message: string, { values }: PreparedStatement): string {
  return values.reduce<string>(
    (text, value, at) => (value ? text.replaceAll(`"${value}"`, () => `$${at + 1}`) : text),
    message,
  );
}

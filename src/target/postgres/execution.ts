// One run of the user's statement, inside a session's savepoint.
import { randomBytes } from 'node:crypto';
import { missingValues } from '../../sql/parameters';
import type { PreparedStatement } from '../../sql/prepare';
import { quoteLiteral } from '../../sql/tokens';
import { MAX_RESULT_BYTES } from '../limits';
import type { Execution } from '../target';
import { ignore } from '../waiting';
import { isSqlError, refuseOversized, type Connection, type Rows } from './connection';
import { statementFailure } from './statement-errors';
import type { Timeouts } from './timeouts';
import { UNDO } from './transaction';

export interface Run {
  statement: PreparedStatement;
  timeoutMs: number;
  timeouts: Timeouts;
  explainOptions?: string;
  generic: boolean;
  /** pgplumb's own statements, which hold for this run alone. */
  setUp: string[];
}

const GENERIC_NOTE = '\n-- prepared, under plan_cache_mode = force_generic_plan';

function runsStatement(explainOptions: string | undefined): boolean {
  return explainOptions === undefined || /\banaly[sz]e\b(?!\s+(?:off|false|0)\b)/i.test(explainOptions);
}

/** All is sent at once, so that the caller's undoing can follow in the same packet. */
export async function execute(connection: Connection, run: Run): Promise<Execution> {
  const { statement, timeoutMs, explainOptions, generic, setUp } = run;
  if (statement.missing && runsStatement(explainOptions)) throw missingValues(statement.missing);
  const explaining = explainOptions !== undefined;
  const explain = explaining ? `EXPLAIN ${explainOptions && `(${explainOptions}) `}` : '';
  const sql = `${explain}${statement.text}${generic ? GENERIC_NOTE : ''}`;
  const tally = connection.countRows(explaining ? MAX_RESULT_BYTES : 0);
  const startedAt = performance.now();
  try {
    const [, rows] = await Promise.all([
      setUp.length > 0 && connection.script(setUp.join('; '), timeoutMs),
      // Values that are bound to an EXPLAIN always give a custom plan.
      generic && explaining
        ? explainPrepared(connection, explain, run)
        : connection.statement(`${explain}${statement.text}`, statement.values, timeoutMs),
    ]);
    const clientMs = performance.now() - startedAt;
    const execution = { sql, clientMs, rowCount: tally.rows, resultBytes: tally.bytes, generic };
    if (!explaining) return execution;
    refuseOversized(tally);
    return { ...execution, explained: rows.map((row) => Object.values(row)[0]).join('\n') };
  } catch (error) {
    if (!isSqlError(error)) throw error;
    throw statementFailure(error, { ...run, sql, elapsedMs: performance.now() - startedAt });
  }
}

/** No rollback undoes PREPARE, so its removal is on its way before anything can stop the run. */
async function explainPrepared(connection: Connection, explain: string, run: Run): Promise<Rows> {
  const { statement, timeoutMs } = run;
  const name = `pgplumb_${randomBytes(8).toString('hex')}`;
  // EXECUTE takes no bound values.
  const values = statement.values.map((value) => (value === null ? 'NULL' : quoteLiteral(value)));
  const [, rows] = await Promise.all([
    connection.statement(`PREPARE ${name} AS ${statement.text}`, [], timeoutMs),
    connection.statement(`${explain}EXECUTE ${name}(${values.join(', ')})`, [], timeoutMs),
    connection.script(`${UNDO}; DEALLOCATE ${name}`, timeoutMs).catch(ignore),
  ]);
  return rows;
}

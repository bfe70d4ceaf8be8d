// One run of the user's statement, inside a session's savepoint.
import { randomBytes } from 'node:crypto';
import type pg from 'pg';
import type { StatementFailure } from '../../errors';
import type { Typing } from '../../sql/parameter-groups';
import { missingValues } from '../../sql/parameters';
import type { PreparedStatement } from '../../sql/prepare';
import { quoteLiteral } from '../../sql/tokens';
import { TYPE_OIDS } from '../../sql/value-types';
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
  types: Typing['types'];
  /** Plans for every partition, where NULLs in place of missing values would prune them all. */
  allPartitions?: boolean;
}

export interface Rejection {
  failure: StatementFailure;
  error: pg.DatabaseError;
  /** Where in the statement's text the server points, in bytes. */
  location?: number;
}

const GENERIC_NOTE = '\n-- prepared, under plan_cache_mode = force_generic_plan';

function runsStatement(explainOptions: string | undefined): boolean {
  return explainOptions === undefined || /\banaly[sz]e\b(?!\s+(?:off|false|0)\b)/i.test(explainOptions);
}

/** All is sent at once, so that the caller's undoing can follow in the same packet. */
export async function execute(connection: Connection, run: Run): Promise<Execution | Rejection> {
  const { statement, timeoutMs, explainOptions, generic, setUp, types } = run;
  const { text, values, missing } = statement;
  if (missing && runsStatement(explainOptions)) throw missingValues(missing);
  const explaining = explainOptions !== undefined;
  const explain = explaining ? `EXPLAIN ${explainOptions && `(${explainOptions}) `}` : '';
  const sql = `${explain}${text}${generic ? GENERIC_NOTE : ''}`;
  // Values that are bound to an EXPLAIN always give a custom plan.
  const name = generic && explaining ? `pgplumb_${randomBytes(8).toString('hex')}` : undefined;
  const declared = types.length > 0 ? `(${types.map((type) => type ?? 'unknown').join(', ')})` : '';
  const prefix = name ? `PREPARE ${name}${declared} AS ` : explain;
  const oids = types.map((type) => (type ? TYPE_OIDS[type] : 0));

  const tally = connection.countRows(explaining ? MAX_RESULT_BYTES : 0);
  const startedAt = performance.now();
  try {
    const [, bound, prepared] = await Promise.all([
      setUp.length > 0 && connection.script(setUp.join('; '), timeoutMs),
      connection.statement(prefix + text, name ? [] : values, timeoutMs, name ? [] : oids),
      name === undefined ? undefined : explainPrepared(connection, name, explain, run),
    ]);
    const clientMs = performance.now() - startedAt;
    const execution = { sql, clientMs, rowCount: tally.rows, resultBytes: tally.bytes, generic };
    if (!explaining) return execution;
    refuseOversized(tally);
    return { ...execution, explained: (prepared ?? bound).map((row) => Object.values(row)[0]).join('\n') };
  } catch (error) {
    if (!isSqlError(error)) throw error;
    const failure = statementFailure(error, { ...run, sql, elapsedMs: performance.now() - startedAt });
    const characters = Number(error.position) - 1 - prefix.length;
    const location = characters >= 0 ? Buffer.byteLength([...text].slice(0, characters).join('')) : undefined;
    return { failure, error, location };
  }
}

/** No rollback undoes PREPARE, so its removal is on its way before anything can stop the run. */
async function explainPrepared(
  connection: Connection,
  name: string,
  explain: string,
  run: Run,
): Promise<Rows> {
  const { statement, timeoutMs, allPartitions } = run;
  // EXECUTE takes no bound values.
  const values = statement.values.map((value) => (value === null ? 'NULL' : quoteLiteral(value)));
  const call = `EXECUTE ${name}(${values.join(', ')})`;
  const [, rows] = await Promise.all([
    allPartitions && planUnpruned(connection, call, timeoutMs),
    connection.statement(`${explain}${call}`, [], timeoutMs),
    connection.script(`${UNDO}; DEALLOCATE ${name}`, timeoutMs).catch(ignore),
  ]);
  return rows;
}

/** The server keeps this plan for the next EXPLAIN, which then does not show this setting as the user's. */
function planUnpruned(connection: Connection, call: string, timeoutMs: number): Promise<unknown> {
  return Promise.all([
    connection.script('SAVEPOINT pgplumb_plan; SET LOCAL enable_partition_pruning = off', timeoutMs),
    connection.statement(`EXPLAIN ${call}`, [], timeoutMs),
    connection.script('ROLLBACK TO SAVEPOINT pgplumb_plan', timeoutMs),
  ]);
}

// The one way the user's SQL runs.
import { StatementFailure, Unavailable } from '../../errors';
import type { PreparedStatement } from '../../sql/prepare';
import type { ExecuteOptions, Execution, Session } from '../target';
import { execute } from './execution';
import { limitedQuery, type Transaction } from './transaction';

/** Classes of SQLSTATE that no constraint raises: bad SQL, a conflict, a lack of resources, a timeout. */
const NOT_FROM_A_CHECK = /^(?:08|0A|25|4[02]|5[3-8]|XX)/;

/** Statements whose deferred checks failed. Later sessions spare the server that run. */
const failsDeferredChecks = new WeakSet<PreparedStatement>();

export async function beginSession(transaction: Transaction): Promise<Session> {
  const { connection, rules, timeouts } = transaction;
  const { statement, timeoutMs } = rules;
  const backend = await transaction.begin();
  let planCacheMode = backend.plan_cache_mode;

  const executeOnce = async (explainOptions?: string, options: ExecuteOptions = {}): Promise<Execution> => {
    if (!statement) throw new Unavailable('This needs a statement to run, and none is being investigated.');
    const forced = planCacheMode === 'force_generic_plan';
    const generic = hasGenericPlan(statement) && (!!statement.missing || (options.generic ?? forced));
    const changesMode = hasGenericPlan(statement) && generic !== forced;
    const mode = changesMode
      ? [`SET LOCAL plan_cache_mode = force_${generic ? 'generic' : 'custom'}_plan`]
      : [];
    const run = (setUp: string[]): Promise<Execution> =>
      transaction.undone(() =>
        execute(connection, { statement, timeoutMs, timeouts, explainOptions, generic, setUp }),
      );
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
    backendPid: Number(backend.pid),
    parameterCount: statement?.values.length ?? 0,
    canRun: !statement?.missing,
    execute: executeOnce,
    query: (sql, values = []) => transaction.undone(() => limitedQuery(connection, rules, sql, values)),
    async set(name, value) {
      await transaction.set(name, value);
      if (name === 'plan_cache_mode') planCacheMode = value;
    },
  };
}

/** PostgreSQL plans the query of a CREATE TABLE AS anew each time, with its values. */
function hasGenericPlan({ values, createsTable }: PreparedStatement): boolean {
  return values.length > 0 && !createsTable;
}

// Follows a lock's queue from one waiter to the session that holds it.
import type { Context } from './context';
import { ifAvailable, queryEvidence } from './evidence';

export const BLOCKERS = 'blockers';

/**
 * From each waiter it follows those who hold what it wants, and only one of those who merely queue ahead of it:
 * pg_blocking_pids() stalls the lock manager, and a queue can be thousands long.
 * It leaves out the blockers' own SQL, which may hold other people's data.
 */
function blockersSql(waiterPid: number): string {
  return `WITH RECURSIVE locks AS MATERIALIZED (
  SELECT coalesce(pid, 0) AS pid, granted, locktype, mode, relation,
    (locktype, database, relation, page, tuple, virtualxid, transactionid, classid, objid, objsubid)::text AS object
  FROM pg_locks WHERE NOT fastpath
), waiters AS MATERIALIZED (
  SELECT wanted.pid, held.pids AS holders FROM locks AS wanted
  LEFT JOIN (SELECT object, array_agg(pid) AS pids FROM locks WHERE granted GROUP BY object) AS held USING (object)
  WHERE NOT wanted.granted
), chain(pid) AS (
  SELECT ${waiterPid}
  UNION SELECT blocker FROM chain JOIN waiters USING (pid),
    unnest(pg_blocking_pids(chain.pid)) WITH ORDINALITY AS ahead(blocker, place)
  WHERE blocker = ANY (holders) OR place = 1
)
SELECT c.pid, a.state, a.application_name AS application, a.usename AS role, quote_ident(a.usename) AS quoted_role,
  extract(epoch FROM clock_timestamp() - a.xact_start) * 1000 AS age_ms,
  ${exactTime('a.xact_start')} AS began, ${exactTime('a.state_change')} AS changed,
  c.pid IN (SELECT pid FROM waiters) AS waiting,
  (SELECT CASE WHEN locktype IN ('transactionid', 'tuple') THEN 'a row that another transaction has locked'
     WHEN locktype = 'advisory' THEN 'an advisory lock'
     ELSE mode || ' on ' || coalesce('\`' || relation::regclass || '\`', 'a ' || locktype) END
   FROM locks WHERE pid = ${waiterPid} AND NOT granted LIMIT 1) AS wanted
FROM chain AS c LEFT JOIN pg_stat_activity AS a USING (pid)
WHERE c.pid <> ${waiterPid}
ORDER BY waiting, a.xact_start, c.pid LIMIT 20`;
}

/** To the microsecond, and read alike under any DateStyle and TimeZone. */
function exactTime(column: string): string {
  return `to_char(${column} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US') || '+00'`;
}

/** False when no holder could be named: the wait was over, or all are waiting, as in a deadlock. */
export async function keepBlockers(context: Context, waiterPid: number): Promise<boolean> {
  const result = await ifAvailable(() => context.target.database().query(blockersSql(waiterPid)));
  if (result?.rows[0]?.waiting !== 'f') return false;
  context.keep({ ...queryEvidence(BLOCKERS, result), startedAt: new Date().toISOString() });
  return true;
}

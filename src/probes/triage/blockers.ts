// Who holds the lock that a backend waits for? The session at the end of the queue is the one to talk to.
import * as z from 'zod';
import type { Block } from '../../record/blocks';
import type { Evidence } from '../../record/investigation';
import { findEvidence, ifAvailable, queryEvidence, rowsOf } from '../evidence';
import type { Context, Reading } from '../probe';

const NAME = 'blockers';

/** It leaves out the blockers' own SQL, which may hold other people's data. */
function blockersSql(waiterPid: number): string {
  return `WITH RECURSIVE chain(pid, depth) AS (
  SELECT unnest(pg_blocking_pids(${waiterPid})), 1
  UNION SELECT unnest(pg_blocking_pids(pid)), depth + 1 FROM chain WHERE depth < 5
)
SELECT c.pid, a.state, a.application_name AS application, a.usename AS role,
  extract(epoch FROM clock_timestamp() - a.xact_start) * 1000 AS age_ms,
  cardinality(pg_blocking_pids(c.pid)) > 0 AS waiting,
  (SELECT CASE WHEN locktype IN ('transactionid', 'tuple') THEN 'a row that another transaction has locked'
     WHEN locktype = 'advisory' THEN 'an advisory lock'
     ELSE mode || ' on ' || coalesce('\`' || relation::regclass || '\`', 'a ' || locktype) END
   FROM pg_locks WHERE pid = ${waiterPid} AND NOT granted LIMIT 1) AS wanted
FROM (SELECT pid FROM chain WHERE pid <> ${waiterPid} GROUP BY pid ORDER BY max(depth) DESC LIMIT 20) AS c
LEFT JOIN pg_stat_activity AS a USING (pid)
ORDER BY waiting, a.xact_start`;
}

/** False when the wait was over before anyone could be named. */
export async function keepBlockers(context: Context, waiterPid: number): Promise<boolean> {
  const result = await ifAvailable(() => context.target.database().query(blockersSql(waiterPid)));
  if (!result?.rows.length) return false;
  context.keep(queryEvidence(NAME, result));
  return true;
}

export const blockerFacts = z.object({
  lockName: z.string().describe('The lock that was asked for, in words'),
  blockerPid: z.number().describe('The session at the head of the queue; 0 for a prepared transaction'),
  blockerState: z.string().describe('Its state, such as "idle in transaction"'),
  blockerApplication: z.string().describe('Its application_name'),
  blockerAgeMs: z.number().describe('The age of its transaction'),
});

export function blockersOf(evidence: readonly Evidence[]): Reading<z.infer<typeof blockerFacts>> {
  const kept = findEvidence(evidence, NAME);
  const blockers = (kept ? rowsOf(kept) : []).map(
    ({ pid, state, application, role, age_ms, waiting, wanted }) => ({
      pid: Number(pid),
      state: pid === '0' ? 'a prepared transaction' : (state ?? 'hidden from this role'),
      application: application || undefined,
      role,
      ageMs: age_ms ? Number(age_ms) : undefined,
      waiting: waiting === 't',
      wanted: wanted ?? undefined,
    }),
  );
  const [root] = blockers;
  if (!root) return { facts: {}, blocks: [] };
  const table: Block = {
    kind: 'table',
    title: 'Sessions in the way',
    columns: [
      ...['PID', 'State', 'Application', 'Role'].map((label) => ({ label })),
      { label: 'Transaction age', unit: 'ms' },
      { label: 'Itself blocked' },
    ],
    rows: blockers.map(({ pid, state, application = '', role, ageMs, waiting }) => [
      String(pid),
      state,
      application,
      role ?? null,
      ageMs ?? null,
      waiting ? 'yes' : 'no',
    ]),
  };
  return {
    facts: {
      lockName: root.wanted,
      blockerPid: root.pid,
      blockerState: root.state,
      blockerApplication: root.application,
      blockerAgeMs: root.ageMs,
    },
    blocks: [table],
  };
}

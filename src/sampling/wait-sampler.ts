// Samples pg_stat_activity from a second connection, and keeps only the tally.
import { setTimeout as sleep } from 'node:timers/promises';
import { Unavailable } from '../errors';
import type { Evidence } from '../record/investigation';
import type { QueryResult } from '../target/target';
import { findEvidence, ifAvailable, queryEvidence, rowsOf } from './evidence';
import type { Context } from './context';
import { keepBlockers } from './blockers';
import { PAUSE_SHARE, sampleSql } from './task-samples';

const WAITS = 'wait-events';
const TASKS = 'task-samples';
const FIRST_PAUSE_MS = 20;
/** A sample runs inside the server's own CPU quota, so pauses are this many times its cost. */
const PAUSE_PER_COST = 50;
const BLOCKERS_EVERY_MS = 2000;

export interface Wait {
  /** `main` is the watched backend, or any client's when the host is watched. */
  role: 'main' | 'worker';
  /** Absent when this role may not see the session. */
  state?: string;
  type?: string;
  event?: string;
  ms: number;
  /** The most processes seen in this wait at once. */
  processes: number;
}

/** Brief waits for locks are part of any busy server's work, so they count only from the second second. */
const EVERY_SESSION = `a.datid IS NOT NULL AND a.usesysid IS NOT NULL AND a.pid <> pg_backend_pid()
  AND coalesce(backend_type IN ('client backend', 'parallel worker'), true)
  AND (wait_event_type = 'Lock' AND query_start > clock_timestamp() - interval '1 s') IS NOT TRUE`;

function waitsSql(backendPid: number | undefined, readsProc: boolean): string {
  const role = `CASE WHEN a.leader_pid <> a.pid THEN 'worker' ELSE 'main' END`;
  const watched = backendPid === undefined ? EVERY_SESSION : `${backendPid} IN (a.pid, a.leader_pid)`;
  return `SELECT ${role} AS role, state, wait_event_type AS type, wait_event AS event,
  count(*) AS processes, min(pid) AS pid,${readsProc ? `\n  string_agg(${sampleSql(role)}, E'\\n') AS tasks,` : ''}
  extract(epoch FROM clock_timestamp() - statement_timestamp()) * 1000 AS cost_ms
FROM pg_stat_get_activity(NULL) AS a
WHERE ${watched}
GROUP BY 1, 2, 3, 4 ORDER BY 1`;
}

class Tally {
  readonly waits = new Map<string, Wait>();
  readonly taskLines: string[] = [];
  cheapestMs = Infinity;

  add({ rows }: QueryResult, weightMs: number): void {
    for (const { role, state, type, event, processes, tasks, cost_ms } of rows) {
      const key = [role, state, type, event].join();
      const earlier = this.waits.get(key);
      this.waits.set(key, {
        role: role === 'worker' ? 'worker' : 'main',
        state: state ?? undefined,
        type: type ?? undefined,
        event: event ?? undefined,
        ms: Math.round((earlier?.ms ?? 0) + weightMs * Number(processes)),
        processes: Math.max(earlier?.processes ?? 0, Number(processes)),
      });
      if (tasks) this.taskLines.push(tasks);
      this.cheapestMs = Math.min(this.cheapestMs, Number(cost_ms));
    }
  }
}

/** Without a PID it watches every session. `readsProc` also samples the tasks, which takes a superuser. */
export async function startWaitSampler(
  context: Context,
  backendPid: number | undefined,
  readsProc: boolean,
): Promise<() => Promise<void>> {
  const database = context.target.database();
  const sql = waitsSql(backendPid, readsProc);
  const tally = new Tally();
  const first = await database.query(sql);
  if (backendPid !== undefined && first.rows.length === 0) {
    throw new Unavailable(`pg_stat_activity has no backend ${backendPid}.`);
  }
  tally.add(first, 0);
  // The first query of a connection also loads catalogs, so its cost says nothing.
  tally.cheapestMs = Infinity;

  const stopper = new AbortController();
  const started = performance.now();
  const loop = async (): Promise<void> => {
    let [previous, blockersDue] = [started, started];
    while (!stopper.signal.aborted) {
      const costMs = Number.isFinite(tally.cheapestMs) ? tally.cheapestMs : 0;
      const pauseMs = Math.max(FIRST_PAUSE_MS, costMs * PAUSE_PER_COST) + (previous - started) * PAUSE_SHARE;
      await sleep(pauseMs, undefined, { signal: stopper.signal });
      const now = performance.now();
      // A worker may end between its row and its files, which costs this sample alone.
      const result = await ifAvailable(() => database.query(sql));
      if (!result) continue;
      tally.add(result, now - previous);
      previous = now;
      const waiter = result.rows.find(({ type }) => type === 'Lock')?.pid;
      if (waiter && now >= blockersDue && (await keepBlockers(context, Number(waiter)))) {
        blockersDue = now + Math.max(BLOCKERS_EVERY_MS, now - started);
      }
    }
  };
  // It ends by being stopped, or with its connection. What it has counted by then still holds.
  const sampling = loop().catch(() => undefined);

  return async () => {
    stopper.abort();
    await sampling;
    const last = readsProc ? await database.query(sql).catch(() => undefined) : undefined;
    if (last) tally.add(last, 0);
    const durationMs = performance.now() - started;
    const output = [...tally.waits.values()].map((wait) => JSON.stringify(wait)).join('\n');
    context.keep({ ...queryEvidence(WAITS, first), output, durationMs });
    if (readsProc)
      context.keep({ ...queryEvidence(TASKS, first), output: tally.taskLines.join('\n'), durationMs });
  };
}

export function waitsOf(evidence: readonly Evidence[]): Wait[] | undefined {
  const tally = findEvidence(evidence, WAITS);
  return tally && (rowsOf(tally) as unknown as Wait[]);
}

export function sqlSamplesOf(evidence: readonly Evidence[]): string | undefined {
  return findEvidence(evidence, TASKS)?.output;
}

// Watching with a tracer, for a time that is neither too short to tell nor long enough to hurt.
import { setTimeout as sleep } from 'node:timers/promises';
import { StatementFailure, Unavailable } from '../../errors';
import type { Evidence } from '../../record/investigation';
import type { Session } from '../../target/target';
import { findEvidence } from '../../sampling/evidence';
import {
  isHarmlessToRepeat,
  observe,
  workloadOf,
  type Observer,
  type Workload,
} from '../../sampling/observe';
import type { Context } from '../probe';

export interface Span extends Pick<Workload, 'withoutWorkers'> {
  maxSeconds: number;
  /** A quicker statement is repeated until this much time has passed. */
  minSeconds?: number;
}

/** No rows are sent and no clock is read, so the tracer sees the statement's own work. */
const EXPLAIN = 'ANALYZE, TIMING OFF';
const MAX_RUNS = 200;
const REPEATS = 'repeats';
/** statement_timeout and lock_timeout: the statement was slow, not wrong. */
const TIMEOUTS = ['57014', '55P03'];

function stopStatementAfter(seconds: number): Observer {
  return async ({ session }) => {
    const current = await session?.query("SELECT setting FROM pg_settings WHERE name = 'statement_timeout'");
    const currentMs = Number(current?.rows[0]?.setting) || Infinity;
    if (currentMs > seconds * 1000) await session?.set('statement_timeout', `${seconds}s`);
    return () => Promise.resolve();
  };
}

async function repeatUntil(end: number, context: Context, session: Session): Promise<void> {
  const started = performance.now();
  let [repeats, command] = [0, ''];
  try {
    while (repeats + 1 < MAX_RUNS && performance.now() < end && !context.signal.aborted) {
      command = (await session.execute(EXPLAIN)).sql;
      repeats += 1;
    }
  } catch (error) {
    if (!(error instanceof StatementFailure)) throw error;
  }
  if (repeats === 0) return;
  const durationMs = performance.now() - started;
  context.keep({
    name: REPEATS,
    kind: 'sql',
    command,
    output: `${repeats} more runs`,
    runCount: repeats,
    durationMs,
  });
}

function repeatStatementFor(seconds: number, context: Context): Observer {
  return async ({ session }) => {
    if (!session || seconds === 0) return () => Promise.resolve();
    const mayRepeat = await isHarmlessToRepeat(session);
    const end = performance.now() + seconds * 1000;
    return async () => {
      if (mayRepeat) await repeatUntil(end, context, session);
      await sleep(Math.max(0, end - performance.now()), undefined, { signal: context.signal });
    };
  };
}

export async function observeBriefly(context: Context, tracer: Observer, span: Span): Promise<void> {
  const { maxSeconds, minSeconds = 0, withoutWorkers } = span;
  const observers = [stopStatementAfter(maxSeconds), tracer, repeatStatementFor(minSeconds, context)];
  await observe(context, observers, { explain: EXPLAIN, maxSeconds, withoutWorkers });
}

/** How many times the statement ran while it was watched. 1 for any other subject. */
export function runsOf(evidence: readonly Evidence[]): number {
  return 1 + (findEvidence(evidence, REPEATS)?.runCount ?? 0);
}

/** A statement that was stopped for its length was watched at work. One that failed was not. */
export function requireWorkload(evidence: readonly Evidence[]): void {
  const { error } = workloadOf(evidence);
  if (error && !TIMEOUTS.includes(error.sqlState)) {
    throw new Unavailable(`The statement failed while it was watched: ${error.message}`);
  }
}

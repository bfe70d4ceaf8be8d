// Watching with a tracer, for a time that is neither too short to tell nor long enough to hurt.
import { setTimeout as sleep } from 'node:timers/promises';
import { StatementFailure, Unavailable } from '../../errors';
import type { Evidence } from '../../record/investigation';
import { observe, workloadOf, type Observer } from '../observe';
import type { Context } from '../probe';

export interface Span {
  maxSeconds: number;
  /** A quicker statement is repeated until this much time has passed. */
  minSeconds?: number;
}

/** No rows are sent and no clock is read, so the tracer sees the statement's own work. */
const EXPLAIN = 'ANALYZE, TIMING OFF';
/** Each run of a write leaves dead rows behind. */
const MAX_RUNS = 200;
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

function repeatStatementFor(seconds: number, signal: AbortSignal): Observer {
  return ({ session }) => {
    const end = performance.now() + seconds * 1000;
    return Promise.resolve(async () => {
      if (!session) return;
      try {
        for (let runs = 1; runs < MAX_RUNS && performance.now() < end && !signal.aborted; runs++) {
          await session.execute(EXPLAIN);
        }
      } catch (error) {
        if (!(error instanceof StatementFailure)) throw error;
      }
      await sleep(Math.max(0, end - performance.now()), undefined, { signal });
    });
  };
}

export async function observeBriefly(context: Context, tracer: Observer, span: Span): Promise<void> {
  const { maxSeconds, minSeconds = 0 } = span;
  const observers = [stopStatementAfter(maxSeconds), tracer, repeatStatementFor(minSeconds, context.signal)];
  await observe(context, observers, { explain: EXPLAIN, maxSeconds });
}

/** A statement that was stopped for its length was watched at work. One that failed was not. */
export function requireWorkload(evidence: readonly Evidence[]): void {
  const { error } = workloadOf(evidence);
  if (error && !TIMEOUTS.includes(error.sqlState)) {
    throw new Unavailable(`The statement failed while it was watched: ${error.message}`);
  }
}

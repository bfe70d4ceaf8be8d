// The one way to watch a subject: start the observers, wait until they are ready, run the workload,
// and stop them whatever happens.
import { setTimeout as sleep } from 'node:timers/promises';
import { StatementFailure, Unavailable } from '../errors';
import type { Evidence } from '../record/investigation';
import { OBSERVER_MARGIN_MS } from '../target/limits';
import type { Command, CommandResult, Session } from '../target/target';
import { commandEvidence, executionEvidence, requireEvidence } from './evidence';
import type { Context } from './context';

export interface Watched {
  /** The statement's own transaction, when the subject is a statement. */
  session?: Session;
  /** As PostgreSQL reports it, when the subject is a statement or a backend. */
  backendPid?: number;
  /** As the host's shell sees it, proven. Absent when the subject is the host. */
  hostPid(): Promise<number | undefined>;
}

/** Resolves once it is watching, with the function that stops it and keeps its evidence. */
export type Observer = (watched: Watched) => Promise<() => Promise<void>>;

export interface Workload {
  /** EXPLAIN's options, to run the statement under it. */
  explain?: string;
  /** A tracer on one PID misses parallel workers. With none to launch, the backend runs the same plan alone. */
  withoutWorkers?: boolean;
  /** The longest to watch a backend, a process or the host, for a costly tracer. */
  maxSeconds?: number;
}

export const WORKLOAD = 'workload';

/** Call it as the workload ends. Its start is the origin of the timeline. */
export function keepWorkload(context: Context, item: Evidence): void {
  context.keep({ ...item, startedAt: new Date(Date.now() - item.durationMs).toISOString() });
}

async function runStatement(context: Context, session: Session, explain?: string): Promise<void> {
  try {
    keepWorkload(context, executionEvidence(WORKLOAD, await session.execute(explain)));
  } catch (error) {
    if (!(error instanceof StatementFailure)) throw error;
    const { sql, sqlState, serverMessage, elapsedMs } = error.details;
    const errorOutput = `${sqlState}: ${serverMessage}`;
    keepWorkload(context, {
      name: WORKLOAD,
      kind: 'sql',
      command: sql,
      output: '',
      errorOutput,
      serverError: { sqlState, message: serverMessage },
      durationMs: elapsedMs,
    });
  }
}

async function wait(context: Context, seconds: number): Promise<void> {
  const started = performance.now();
  await sleep(seconds * 1000, undefined, { signal: context.signal });
  const durationMs = performance.now() - started;
  keepWorkload(context, {
    name: WORKLOAD,
    kind: 'command',
    command: `sleep ${seconds}`,
    output: '',
    durationMs,
  });
}

async function around(
  observers: readonly Observer[],
  watched: Watched,
  work: () => Promise<void>,
): Promise<void> {
  const [first, ...rest] = observers;
  if (!first) return work();
  const stop = await first(watched);
  try {
    await around(rest, watched, work);
  } catch (error) {
    await stop().catch(() => undefined);
    throw error;
  }
  await stop();
}

/**
 * Observers start in order and stop in reverse, so the last one is closest to the workload.
 * A statement that fails is evidence: read it with `workloadOf`.
 */
export async function observe(
  context: Context,
  observers: readonly Observer[],
  workload: Workload = {},
): Promise<void> {
  const { subject, target } = context;
  const ofBackend = (backendPid: number): Watched => ({
    backendPid,
    hostPid: async () => (await target.host()).pidOf(backendPid),
  });
  if (subject.kind === 'plan') throw new Unavailable('A saved plan cannot be watched.');
  if (subject.kind === 'statement') {
    return target.database().session(async (session) => {
      if (workload.withoutWorkers) await session.set('max_parallel_workers', '0');
      const watched = { ...ofBackend(session.backendPid), session };
      await around(observers, watched, () => runStatement(context, session, workload.explain));
    });
  }
  const watched: Watched =
    subject.kind === 'backend'
      ? ofBackend(subject.pid)
      : {
          hostPid: async () =>
            subject.kind === 'process' ? (await target.host()).pidOfProcess(subject.pid) : undefined,
        };
  await around(observers, watched, () =>
    wait(context, Math.min(subject.seconds, workload.maxSeconds ?? Infinity)),
  );
}

/** Observes with a command that prints `READY` and then waits in `read`. */
export function commandObserver(
  context: Context,
  name: string,
  commandFor: (hostPid: number | undefined) => Command | Promise<Command>,
  whyNotReady: (result: CommandResult) => string,
): Observer {
  return async (watched) => {
    const host = await context.target.host();
    const { subject } = context;
    const timeoutMs = 'seconds' in subject ? subject.seconds * 1000 + OBSERVER_MARGIN_MS : undefined;
    const job = await host.start({ timeoutMs, ...(await commandFor(await watched.hostPid())) });
    const finish = async (): Promise<CommandResult> => {
      const result = await job.finish();
      context.keep(commandEvidence(name, result));
      return result;
    };
    if (!(await job.ready)) throw new Unavailable(whyNotReady(await finish()));
    return async () => void (await finish());
  };
}

/** Each run of a write leaves dead rows behind, so it is repeated no more than a measurement needs. */
export async function isHarmlessToRepeat(session: Session): Promise<boolean> {
  const { rows } = await session.query('SHOW transaction_read_only');
  return rows[0]?.transaction_read_only === 'on';
}

export interface WorkloadResult extends Pick<Evidence, 'explained' | 'result'> {
  wallMs: number;
  /** EXPLAIN's output, where it was asked for. */
  output: string;
  error?: Evidence['serverError'];
}

export function workloadOf(evidence: readonly Evidence[]): WorkloadResult {
  const { durationMs, output, explained, result, serverError } = requireEvidence(evidence, WORKLOAD);
  return { wallMs: durationMs, output, explained, result, error: serverError };
}

/** For a count that means nothing unless the statement ran to its end. */
export function finishedWorkloadOf(evidence: readonly Evidence[]): WorkloadResult {
  const workload = workloadOf(evidence);
  if (workload.error)
    throw new Unavailable(`The statement failed while it was watched: ${workload.error.message}`);
  return workload;
}

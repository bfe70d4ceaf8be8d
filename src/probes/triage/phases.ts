// Planning, JIT and sending results, which no counter tells apart from other work. A plain run shows only the
// total and EXPLAIN sends no rows, so a quick statement runs once each way. A slow one runs only once.
import type * as z from 'zod';
import { StatementFailure } from '../../errors';
import { readPlan } from '../../plan/read';
import type { Evidence } from '../../record/investigation';
import type { Plan } from '../../record/plan';
import { executionEvidence, findEvidence } from '../evidence';
import type { WorkloadResult } from '../observe';
import { wholeFactsOf, type wholeFacts } from '../plan/facts';
import type { Context, Reading } from '../probe';
import type { Budget } from './budget';
import { isServerTrouble } from './failure';

const ESTIMATE = 'estimate';
const SECOND_RUN = 'second-run';
const QUICK_MS = 1500;
/** A second run is the only way to learn what compiling costs, so it is worth a longer wait. */
const QUICK_WITH_JIT_MS = 5000;
/** EXPLAIN reports JIT's time only with timing on. */
const TIMED = 'ANALYZE, FORMAT JSON';
const UNTIMED = 'ANALYZE, TIMING OFF, FORMAT JSON';
/** Less than this fits in a socket's buffer, and is sent in no time to speak of. */
const SMALL_RESULT_BYTES = 65_536;

export type PhaseFacts = z.infer<z.ZodObject<typeof wholeFacts>>;

/** Plans without running. It also warms the backend's caches, as an application's pooled connection has them. */
export function keepEstimate(context: Context): Promise<Plan | undefined> {
  return context.target.database().session(async (session) => {
    // The watched run is the place to wait for a lock, since there the blocker gets named.
    await session.set('lock_timeout', '50ms');
    try {
      const execution = await session.execute('SUMMARY, FORMAT JSON');
      context.keep(executionEvidence(ESTIMATE, execution));
      return readPlan(execution.explained ?? '');
    } catch (error) {
      if (error instanceof StatementFailure && isServerTrouble(error.details.sqlState)) return undefined;
      throw error;
    }
  });
}

function estimateOf(evidence: readonly Evidence[]): Plan | undefined {
  const estimate = findEvidence(evidence, ESTIMATE);
  return estimate && readPlan(estimate.output);
}

/** EXPLAIN's options for the watched run. It is a plain one, unless JIT alone could make it slow. */
export function watchedForm(estimate: Plan | undefined): string | undefined {
  const optimised = estimate?.details.some(({ value }) => /Optimization:? true/.test(value));
  // A function takes about 1 ms to compile, or 20 ms with optimisation.
  return (estimate?.jit?.functions ?? 0) * (optimised ? 20 : 1) >= 200 ? TIMED : undefined;
}

export async function keepSecondRun(
  context: Context,
  first: WorkloadResult,
  estimate: Plan | undefined,
): Promise<void> {
  const form = watchedForm(estimate) ? undefined : estimate?.jit ? TIMED : UNTIMED;
  if (first.error || first.wallMs > (form === TIMED ? QUICK_WITH_JIT_MS : QUICK_MS)) return;
  await context.target.database().session(async (session) => {
    try {
      context.keep(executionEvidence(SECOND_RUN, await session.execute(form)));
    } catch (error) {
      if (!(error instanceof StatementFailure)) throw error;
    }
  });
}

export function readPhases(
  evidence: readonly Evidence[],
  first: WorkloadResult,
  budget: Budget,
): Reading<PhaseFacts> {
  const second = findEvidence(evidence, SECOND_RUN);
  const runs = [first, ...(second ? [{ output: second.output, wallMs: second.durationMs }] : [])];
  const explained = runs.find(({ output }) => output.startsWith('['));
  const plain = runs.find(({ output }) => output.startsWith('{'));
  const plan = explained ? readPlan(explained.output) : estimateOf(evidence);
  const result = plain && (JSON.parse(plain.output) as { rowCount: number; resultBytes: number });

  const transferMs = (): number | undefined => {
    if (!result) return undefined;
    if (result.resultBytes < SMALL_RESULT_BYTES) return 0;
    // Alone, the wait for the client is a lower bound, which can show a cost but not rule one out.
    if (!explained) return budget.client >= first.wallMs / 3 ? budget.client : undefined;
    // The first run alone may have met a cold cache or a lock.
    const heldUpMs = plain === first ? budget.runQueue + budget.disk + budget.files + budget.lock : 0;
    return Math.max(budget.client, plain.wallMs - heldUpMs - explained.wallMs);
  };
  const whole = plan && wholeFactsOf(plan);
  const why = first.error
    ? 'The statement did not finish.'
    : 'The statement is slow, so it ran only once. The playbook `query-plan` measures this.';
  const note = 'It ran under EXPLAIN ANALYZE, to time JIT. So its CPU time includes the timing itself.';
  return {
    facts: {
      ...whole,
      executionMs: whole?.executionMs ?? (plain && plain.wallMs - budget.client),
      jitMs: plan && !plan.jit ? 0 : whole?.jitMs,
      transferMs: transferMs(),
      resultBytes: result?.resultBytes,
      resultRows: result?.rowCount,
    },
    blocks: explained === first ? [{ kind: 'text', text: note }] : [],
    plan,
    unmeasured: { executionMs: why, planningMs: why, jitMs: why, transferMs: why, resultBytes: why },
  };
}

// Planning, JIT and sending results, which no counter tells apart from other work. A plain run shows only the
// total and EXPLAIN sends no rows, so a quick statement runs once each way. A slow one runs only once.
import type * as z from 'zod';
import { StatementFailure } from '../../errors';
import { DISABLE_COST } from '../../plan/advice/planner-choices';
import { buildPlan } from '../../plan/build';
import { parseExplain } from '../../plan/input/parse';
import type { Evidence } from '../../record/investigation';
import type { Plan } from '../../record/plan';
import { executionEvidence, findEvidence } from '../../sampling/evidence';
import type { WorkloadResult } from '../../sampling/observe';
import { wholeFactsOf, type wholeFacts } from '../plan/facts';
import { COUNTED, keepRun, TIMED } from '../plan/runs';
import { SECOND_RUN } from '../plan/watched';
import type { Context, Reading } from '../probe';
import type { Breakdown } from '../../attribution/breakdown';
import { isServerTrouble } from './failure';

const ESTIMATE = 'estimate';
const QUICK_MS = 1500;
/** A second run is the only way to learn what compiling costs, so it is worth a longer wait. */
const QUICK_WITH_JIT_MS = 5000;
/** A plan this costly takes seconds, so its one run must also give the plan's rows. */
const COSTLY = 1_000_000;
/** Less than this fits in a socket's buffer, and is sent in no time to speak of. */
const SMALL_RESULT_BYTES = 65_536;

export type PhaseFacts = z.infer<z.ZodObject<typeof wholeFacts>>;

const readPlan = (text: string): Plan => buildPlan(parseExplain(text));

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

/** EXPLAIN's options for the watched run. It is a plain one, unless JIT could make it slow, or it may be the only one. */
export function watchedForm(estimate: Plan | undefined): string | undefined {
  const optimised = estimate?.details.some(({ value }) => /Optimization:? true/.test(value));
  // A function takes about 1 ms to compile, or 20 ms with optimisation.
  if ((estimate?.jit?.functions ?? 0) * (optimised ? 20 : 1) >= 200) return TIMED;
  return (estimate?.nodes[0]?.cost ?? 0) % DISABLE_COST >= COSTLY ? COUNTED : undefined;
}

export async function keepSecondRun(
  context: Context,
  first: WorkloadResult,
  estimate: Plan | undefined,
): Promise<void> {
  if (first.error || first.wallMs > (estimate?.jit ? QUICK_WITH_JIT_MS : QUICK_MS)) return;
  // The timer would hide the cost of sending a large result, but only the timer tells that of JIT.
  const isLarge = (first.result?.resultBytes ?? 0) >= SMALL_RESULT_BYTES;
  const form = watchedForm(estimate) ? undefined : isLarge && !estimate?.jit ? COUNTED : TIMED;
  await context.target.database().session(async (session) => {
    try {
      if (form) await keepRun(context, session, SECOND_RUN, form);
      else context.keep(executionEvidence(SECOND_RUN, await session.execute()));
    } catch (error) {
      if (!(error instanceof StatementFailure)) throw error;
    }
  });
}

export function readPhases(
  evidence: readonly Evidence[],
  first: WorkloadResult,
  breakdown: Breakdown,
): Reading<PhaseFacts> {
  const second = findEvidence(evidence, SECOND_RUN);
  const runs = [first, ...(second ? [{ ...second, wallMs: second.durationMs }] : [])];
  const explained = runs.find((run) => run.explained);
  const plain = runs.find((run) => run.result);
  const plan = explained ? readPlan(explained.output) : estimateOf(evidence);
  const result = plain?.result;

  const transferMs = (): number | undefined => {
    if (!plain || !result) return undefined;
    if (result.resultBytes < SMALL_RESULT_BYTES) return 0;
    // Alone, the wait for the client is a lower bound, which can show a cost but not rule one out.
    if (!explained) return breakdown.client >= first.wallMs / 3 ? breakdown.client : undefined;
    // The first run alone may have met a cold cache or a lock.
    const heldUpMs =
      plain === first ? breakdown.runQueue + breakdown.disk + breakdown.files + breakdown.lock : 0;
    return Math.max(breakdown.client, plain.wallMs - heldUpMs - explained.wallMs);
  };
  const whole = plan && wholeFactsOf(plan);
  const why = first.error
    ? 'The statement did not finish.'
    : 'The statement is slow, so it ran only once. The playbook `query-plan` measures this.';
  const note = 'It ran under EXPLAIN ANALYZE, to time JIT. So its CPU time includes the timing itself.';
  return {
    facts: {
      ...whole,
      executionMs: plain
        ? Math.min(whole?.executionMs ?? Infinity, plain.wallMs - breakdown.client)
        : whole?.executionMs,
      jitMs: plan && !plan.jit ? 0 : whole?.jitMs,
      transferMs: transferMs(),
      resultBytes: result?.resultBytes,
      resultRows: result?.rowCount,
    },
    blocks: explained === first && plan?.basis === 'time' ? [{ kind: 'text', text: note }] : [],
    plan,
    unmeasured: { executionMs: why, planningMs: why, jitMs: why, transferMs: why, resultBytes: why },
  };
}

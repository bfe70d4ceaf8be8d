// The facts that rules read from a plan.
import * as z from 'zod';
import type { Advised } from '../../plan/advice/advise';
import type { Advisor } from '../../plan/advisor';
import type { Evidence, Facts } from '../../record/investigation';
import type { Plan } from '../../record/plan';
import { spreadOf } from '../../statistics';
import type { AdviceKind } from '../probe';

/** About the statement as a whole. */
export const wholeFacts = {
  executionMs: z.number().describe("Execution time, without the timer's cost where that was measured"),
  planningMs: z.number().describe('Planning time'),
  jitMs: z.number().describe('The part of the execution spent on JIT compilation'),
  jitFunctions: z.number().describe('Functions that JIT compiled'),
  transferMs: z.number().describe('What converting and sending the result adds to the execution'),
  resultBytes: z.number().describe("The result's size"),
  resultRows: z.number().describe("The result's rows"),
};

type WholeFacts = Partial<Record<keyof typeof wholeFacts, number>>;

/** Both kinds of run are timed by the client, so planning and the round trip cancel out. */
function transferOf(plain: readonly Evidence[], untimed: readonly Evidence[]): WholeFacts {
  if (!plain[0]?.result || !untimed[0]) return {};
  const { rowCount, resultBytes } = plain[0].result;
  const typicalMs = (runs: readonly Evidence[]): number =>
    spreadOf(runs.map(({ durationMs }) => durationMs)).median;
  return {
    transferMs: Math.max(0, typicalMs(plain) - typicalMs(untimed)),
    resultBytes,
    resultRows: rowCount,
  };
}

/** `runs` are plain executions, and others under EXPLAIN (ANALYZE, TIMING OFF). */
export function wholeFactsOf(
  plan: Plan,
  runs?: { plain: readonly Evidence[]; untimed: readonly Evidence[] },
): WholeFacts {
  const jit = plan.outside.find(({ kind }) => kind === 'jit');
  return {
    executionMs: plan.correction?.executionMs ?? plan.executionMs,
    planningMs: plan.planningMs,
    jitMs: plan.jit || !plan.executed ? jit?.ms : 0,
    jitFunctions: plan.jit?.functions,
    ...(runs && transferOf(runs.plain, runs.untimed)),
  };
}

function factName(id: string): string {
  return id.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function kindOf({ id, title, ruledOut }: Advisor): AdviceKind {
  return { id, title, ruledOut, fact: factName(id) };
}

/** Advice as facts: three for each kind, about the instance that could save most. */
export function adviceFacts(advisors: readonly Advisor[]): Record<string, z.ZodType> {
  return Object.fromEntries(
    advisors.flatMap(({ id }): [string, z.ZodType][] => [
      [
        factName(id),
        z
          .array(z.string())
          .describe(`The \`${id}\` advice: headline, message, remedy and code; empty if there is none`),
      ],
      [`${factName(id)}Ms`, z.number().describe('The most that it could save')],
      [`${factName(id)}Node`, z.number().describe('The index of its node')],
    ]),
  );
}

export function adviceFactsOf(
  { plan, blindSpots }: Advised,
  advisors: readonly Advisor[],
): { facts: Facts; unmeasured: Record<string, string> } {
  const facts: Facts = {};
  const unmeasured: Record<string, string> = {};
  for (const { id } of advisors) {
    const [name, blindSpot] = [factName(id), blindSpots.get(id)];
    const advice = plan.advice.find((given) => given.id === id);
    if (blindSpot && !advice) unmeasured[name] = blindSpot;
    else facts[name] = advice ? [advice.headline, advice.message, advice.remedy, advice.code ?? ''] : [];
    if (advice?.savesMs !== undefined) facts[`${name}Ms`] = advice.savesMs;
    if (advice?.node !== undefined) facts[`${name}Node`] = advice.node;
  }
  return { facts, unmeasured };
}

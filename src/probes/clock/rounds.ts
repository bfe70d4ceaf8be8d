// Runs the statement in several ways by turns, for as many rounds as a time budget allows.
import type { Evidence } from '../../record/investigation';
import { REPEAT_BUDGET_MS } from '../../target/limits';
import type { Session } from '../../target/target';
import { executionEvidence } from '../../sampling/evidence';
import { isHarmlessToRepeat } from '../../sampling/observe';
import type { Context } from '../probe';

/** EXPLAIN's options by evidence name; undefined runs the plain statement. */
export type Ways = Record<string, string | undefined>;

/** Another round starts if it should end within the budget for that many rounds. */
const BUDGETS = [
  { rounds: 3, withinMs: 20_000 },
  { rounds: 7, withinMs: 5_000 },
  { rounds: 15, withinMs: 1_000 },
];
/** A first run that is quicker than this is worth spending on cold caches. */
const WARM_UP_BELOW_MS = 2_000;

export function affordsAnotherRound(
  roundsDone: number,
  elapsedMs: number,
  budgetMs = REPEAT_BUDGET_MS,
): boolean {
  const afterNextMs = elapsedMs + elapsedMs / roundsDone;
  return BUDGETS.some(
    ({ rounds, withinMs }) => roundsDone < rounds && afterNextMs <= Math.min(withinMs, budgetMs),
  );
}

export async function keepRounds(
  context: Context,
  session: Session,
  ways: Ways,
  budgetMs = REPEAT_BUDGET_MS,
): Promise<void> {
  const entries = Object.entries(ways);
  const mayRepeat = await isHarmlessToRepeat(session);
  const started = performance.now();
  let round = 0;
  do {
    // Rotating the order keeps any one way from always following another.
    const turn = round % entries.length;
    for (const [index, [name, options]] of [...entries.slice(turn), ...entries.slice(0, turn)].entries()) {
      let execution = await session.execute(options);
      if (mayRepeat && round === 0 && index === 0 && execution.clientMs < WARM_UP_BELOW_MS) {
        context.keep(executionEvidence('warm-up', execution));
        execution = await session.execute(options);
      }
      context.keep(executionEvidence(name, execution));
    }
  } while (mayRepeat && affordsAnotherRound(++round, performance.now() - started, budgetMs));
}

export function roundsOf(evidence: readonly Evidence[], name: string): Evidence[] {
  return evidence.filter((item) => item.name === name);
}

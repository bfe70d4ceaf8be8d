// The plans that the statement would get otherwise: with PostgreSQL's default settings, and with or without its values.
import { StatementFailure } from '../../errors';
import { costOf, onlyIn, restrictiveSettings } from '../../plan/advice/planner-choices';
import type { Background, PlanContext } from '../../plan/context';
import type { Explain } from '../../plan/explain';
import { parseExplain } from '../../plan/input/parse';
import type { Evidence } from '../../record/investigation';
import { executionEvidence, findEvidence } from '../../sampling/evidence';
import { isHarmlessToRepeat } from '../../sampling/observe';
import type { Session } from '../../target/target';
import type { Context } from '../probe';
import { COUNTED, ESTIMATED, type RunNotes } from './runs';

const [WITH_DEFAULTS, CUSTOM, GENERIC, GENERIC_STOPPED] = [
  'default-settings',
  'custom-plan',
  'generic-plan',
  'generic-stopped',
];
/** Long enough to show that the generic plan is far slower. */
const GENERIC_TIMES = 10;

async function keepPlan(
  context: Context,
  session: Session,
  name: string,
  options: string,
  generic?: boolean,
): Promise<Explain | undefined> {
  try {
    const execution = await session.execute(options, { generic });
    context.keep(executionEvidence(name, execution));
    return parseExplain(execution.explained ?? '');
  } catch (error) {
    if (!(error instanceof StatementFailure)) throw error;
    const { sqlState, sql, elapsedMs } = error.details;
    if (options === COUNTED && sqlState === '57014')
      context.keep({ name: GENERIC_STOPPED, kind: 'sql', command: sql, output: '', durationMs: elapsedMs });
    return undefined;
  }
}

/** A generic plan is run only if PostgreSQL would choose it, which it does when it looks no dearer. */
async function keepGeneric(
  context: Context,
  session: Session,
  seen: PlanContext,
  spareMs: number,
): Promise<void> {
  const generic = await keepPlan(context, session, GENERIC, ESTIMATED, true);
  const limitMs = Math.ceil(GENERIC_TIMES * seen.wholeMs + 500);
  if (!generic || !seen.plan.executed || limitMs > spareMs || onlyIn(generic, seen).length === 0) return;
  if (costOf(generic) > costOf(seen) || !(await isHarmlessToRepeat(session))) return;
  const { rows } = await session.query("SELECT setting FROM pg_settings WHERE name = 'statement_timeout'");
  await session.set('statement_timeout', String(Math.min(limitMs, Number(rows[0]?.setting) || limitMs)));
  await keepPlan(context, session, GENERIC, COUNTED, true);
}

/** It changes the session's settings, so it comes last. `spareMs` is the server time that is left to spend. */
export async function keepOtherPlans(
  context: Context,
  session: Session,
  seen: PlanContext,
  isGeneric: boolean,
  spareMs: number,
): Promise<void> {
  if (session.parameterCount > 0 && session.canRun) {
    await (isGeneric
      ? keepPlan(context, session, CUSTOM, ESTIMATED, false)
      : keepGeneric(context, session, seen, spareMs));
  }
  const { catalogue } = seen;
  const names = catalogue ? restrictiveSettings(catalogue) : [];
  for (const name of names) await session.set(name, catalogue?.settings[name]?.bootValue ?? '');
  if (names.length > 0) await keepPlan(context, session, WITH_DEFAULTS, ESTIMATED);
}

export function otherPlansOf(
  evidence: readonly Evidence[],
  { hasParameters, generic: isGeneric = false }: Omit<RunNotes, 'tables'>,
): Pick<Background, 'withDefaults' | 'prepared'> {
  const planIn = (name: string): Explain | undefined => {
    const found = findEvidence(evidence, name);
    return found && parseExplain(found.output);
  };
  const other = planIn(isGeneric ? CUSTOM : GENERIC);
  const stoppedAtMs = findEvidence(evidence, GENERIC_STOPPED)?.durationMs;
  return {
    withDefaults: planIn(WITH_DEFAULTS),
    prepared: hasParameters ? { isGeneric, other, stoppedAtMs } : undefined,
  };
}

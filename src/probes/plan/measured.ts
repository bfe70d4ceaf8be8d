// Where does the statement spend its time? The plan is measured with and without the timer, or read as saved.
import * as z from 'zod';
import { advise, whyNotRun } from '../../plan/advice/advise';
import { buildPlan } from '../../plan/build';
import { correctSample } from '../../plan/correct';
import { type Explain, groupIn, numberIn, textIn } from '../../plan/explain';
import { INPUT_NOTE, parseExplain } from '../../plan/input/parse';
import { sampleOf } from '../../plan/sample';
import type { Block } from '../../record/blocks';
import type { Evidence } from '../../record/investigation';
import type { Plan } from '../../record/plan';
import { spreadOf } from '../../statistics';
import type { Execution, Session } from '../../target/target';
import { keepRounds, roundsOf } from '../clock/rounds';
import { executionEvidence, ifAvailable, requireEvidence } from '../evidence';
import { defineProbe } from '../probe';
import { keepBackground, serverFactsOf, tracedToStatement } from './background';
import { adviceFacts, adviceFactsOf, wholeFacts, wholeFactsOf } from './facts';

/** The evidence that holds the first run's plan, or the saved one. */
export const FIRST_PLAN = 'plan';

const TIMED = 'ANALYZE, BUFFERS, VERBOSE, SETTINGS, FORMAT JSON';
/** Counting buffers also costs something on each call, and is taken out with the timer. */
const UNTIMED = 'ANALYZE, BUFFERS OFF, TIMING OFF, FORMAT JSON';
const LONG_RUN_MS = 10_000;
/** Generous prices, since they only decide what is too small to be worth more runs. */
const READ_MS = 0.005;
const RESULT_ROW_MS = 0.05;

/** I/O timing reads the clock too, so it is on for the cold run alone. */
async function firstRun(session: Session, superuser: boolean): Promise<Execution> {
  const before = superuser
    ? (await session.query('SHOW track_io_timing')).rows[0]?.track_io_timing
    : undefined;
  const turn = (value: string): Promise<void> => ifAvailable(() => session.set('track_io_timing', value));
  if (before === 'off') await turn('on');
  const execution = await session.execute(TIMED);
  if (before === 'off') await turn('off');
  return execution;
}

/** A long statement is run again only if the timer or the result could be a real part of it. */
function isWorthRepeating({ executionMs = 0, timer, nodes }: Plan): boolean {
  const possibleMs = (timer?.clockReads ?? 0) * READ_MS + (nodes[0]?.rows ?? 0) * RESULT_ROW_MS;
  return executionMs < LONG_RUN_MS || possibleMs > 0.05 * executionMs;
}

function planOf(first: Explain, evidence: readonly Evidence[]): { explain: Explain; plan: Plan } {
  const runs = (name: string): Explain[] =>
    roundsOf(evidence, name).map(({ output }) => parseExplain(output));
  const [timed, untimed] = [runs('timing-on'), runs('timing-off')];
  if (timed.length === 0) return { explain: first, plan: buildPlan(first) };
  const sample = sampleOf({ timed, untimed });
  const planningMs = spreadOf(untimed.map(({ fields }) => numberIn(fields, 'Planning Time') ?? 0)).median;
  return { explain: sample.explain, plan: { ...correctSample(sample), planningMs } };
}

/** EXPLAIN (SERIALIZE), from PostgreSQL 17, measures the conversion but not the network. */
function serializationOf({ fields }: Explain): { transferMs?: number; resultBytes?: number } {
  const serialization = groupIn(fields, 'Serialization');
  const kilobytes = numberIn(serialization, 'Output Volume');
  return { transferMs: numberIn(serialization, 'Time'), resultBytes: kilobytes && kilobytes * 1024 };
}

function notesOn(first: Explain, plan: Plan, live: boolean): Block[] {
  const notes = [
    textIn(first.fields, INPUT_NOTE),
    live &&
      !plan.correction &&
      'The statement ran once: it is long, and reads the clock too seldom to need correcting.',
    !live &&
      plan.executed &&
      !('Execution Time' in first.fields) &&
      'The plan has no `Execution Time` line. If it was cut short, its last nodes may be missing.',
  ];
  return notes.flatMap((text) => (text ? { kind: 'text', text } : []));
}

export const measuredPlan = defineProbe({
  id: 'query-plan',
  impact: 'runs-statement',
  needs: 'SQL alone',
  runs: 'The statement under EXPLAIN (ANALYZE, BUFFERS); then plain, with TIMING OFF and with TIMING ON, up to 15 times each',
  subjects: ['statement', 'plan'],
  pace: 'timed',
  facts: z.object({ ...wholeFacts, ...adviceFacts() }),

  async collect(context) {
    const database = context.target.database();
    await database.session(async (session) => {
      const execution = await firstRun(session, database.superuser);
      context.keep(executionEvidence(FIRST_PLAN, execution));
      const first = parseExplain(execution.explained ?? '');
      if (isWorthRepeating(buildPlan(first))) {
        await keepRounds(context, session, { plain: undefined, 'timing-off': UNTIMED, 'timing-on': TIMED });
      }
      await keepBackground(context, session, first);
    });
  },

  interpret(evidence, { subject }) {
    const live = subject.kind !== 'plan';
    const first = parseExplain(requireEvidence(evidence, FIRST_PLAN).output);
    const { explain, plan } = planOf(first, evidence);
    const advised = advise(explain, plan, { ...serverFactsOf(evidence), firstRun: plan.correction && first });
    const { facts, unmeasured } = adviceFactsOf(advised);
    const runs = { plain: roundsOf(evidence, 'plain'), untimed: roundsOf(evidence, 'timing-off') };
    const notRun = whyNotRun(plan);
    const noResult =
      notRun ??
      (live
        ? 'The statement is too long to run again for its result.'
        : 'EXPLAIN sends no result. Run `query-plan` on the server, or add `SERIALIZE` on PostgreSQL 17 or later.');
    return {
      facts: { ...serializationOf(first), ...wholeFactsOf(plan, runs), ...facts },
      plan: tracedToStatement(advised.plan, explain, evidence),
      blocks: notesOn(first, plan, live),
      unmeasured: {
        ...unmeasured,
        executionMs: notRun ?? 'The plan does not give its execution time.',
        planningMs: notRun ?? 'The plan does not give its planning time.',
        jitMs: notRun ?? 'JIT was used, but `TIMING OFF` hides its cost.',
        transferMs: noResult,
        resultBytes: noResult,
      },
    };
  },
});

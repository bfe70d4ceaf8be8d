// What does the planner intend? EXPLAIN without ANALYZE runs nothing.
import * as z from 'zod';
import { advise } from '../../plan/advice/advise';
import { buildPlan } from '../../plan/build';
import { parseExplain } from '../../plan/input/parse';
import { executionEvidence, requireEvidence } from '../evidence';
import { defineProbe } from '../probe';
import { keepBackground, serverFactsOf, tracedToStatement } from './background';
import { adviceFacts, adviceFactsOf } from './facts';

/** The advice that the catalog can support without a run. */
const FORESEEABLE = ['wasteful-scan', 'stale-statistics'];

export const estimatedPlan = defineProbe({
  id: 'plan-estimate',
  impact: 'reads',
  needs: 'SQL alone',
  runs: "EXPLAIN without ANALYZE, and a look at the tables' statistics",
  subjects: ['statement'],
  facts: z.object(adviceFacts(FORESEEABLE)),

  collect: (context) =>
    context.target.database().session(async (session) => {
      const execution = await session.execute('VERBOSE, SETTINGS, FORMAT JSON');
      context.keep(executionEvidence('plan', execution));
      await keepBackground(context, session, parseExplain(execution.explained ?? ''));
    }),

  interpret(evidence) {
    const explain = parseExplain(requireEvidence(evidence, 'plan').output);
    const advised = advise(explain, buildPlan(explain), serverFactsOf(evidence));
    return {
      ...adviceFactsOf(advised, FORESEEABLE),
      plan: tracedToStatement(advised.plan, explain, evidence),
      blocks: [],
    };
  },
});

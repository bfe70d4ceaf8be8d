// What does the planner intend? EXPLAIN without ANALYZE runs nothing.
import * as z from 'zod';
import { advise, ADVISORS } from '../../plan/advice/advise';
import { buildPlan } from '../../plan/build';
import type { Evidence } from '../../record/investigation';
import { defineProbe } from '../probe';
import { backgroundOf, keepBackground, tracedToStatement } from './background';
import { FIRST_PLAN, firstPlanOf } from './collect';
import { adviceFacts, adviceFactsOf, kindOf } from './facts';
import { keepOtherPlans, otherPlansOf } from './other-plans';
import { ESTIMATED, keepRun } from './runs';

/** The advice that the catalogue can support without a run. */
const FORESEEING = ADVISORS.filter(({ foresees }) => foresees);

export const estimatedPlan = defineProbe({
  id: 'plan-estimate',
  impact: 'reads',
  needs: 'SQL alone',
  runs: "EXPLAIN without ANALYZE, and a look at the tables' statistics",
  subjects: ['statement'],
  facts: z.object(adviceFacts(FORESEEING)),
  advice: FORESEEING.map(kindOf),

  collect: (context) =>
    context.target.database().session(async (session) => {
      const kept: Evidence[] = [];
      await keepRun({ keep: (item) => kept.push(item) }, session, FIRST_PLAN, ESTIMATED);
      kept.forEach((item) => context.keep(item));
      const { explain, notes } = firstPlanOf(kept);
      const seen = await keepBackground(context, session, explain, {}, false);
      await keepOtherPlans(context, session, seen, notes.generic === true, 0);
    }),

  interpret(evidence, { subject }) {
    const { explain, notes } = firstPlanOf(evidence);
    const background = { ...backgroundOf(evidence, subject), ...otherPlansOf(evidence, notes) };
    const advised = advise(explain, buildPlan(explain), background, FORESEEING);
    const note = 'This is the generic plan, which is made without looking at any values.';
    return {
      ...adviceFactsOf(advised, FORESEEING),
      plan: tracedToStatement(advised.plan, explain, evidence),
      blocks: notes.generic ? [{ kind: 'text', text: note }] : [],
    };
  },
});

// A pasted or saved plan, judged by the rules of `query-plan` with no connection.
import { slowClock } from '../plan/advice/slow-clock';
import { adviceRule } from '../playbook/advice-rules';
import { loadPlaybook } from '../playbook/load';
import { kindOf } from '../probes/plan/facts';
import { FIRST_PLAN } from '../probes/plan/collect';
import { measuredPlan } from '../probes/plan/measured';
import type { Evidence, Investigation, Step } from '../record/investigation';
import type { Subject } from '../record/subject';
import { loadParser } from '../sql/expression';
import { verdictsOf } from './findings';
import { newRecord } from './record';
import { gapsOf, interpretStep } from './step';

const SAVED_STEP: Partial<Step> = {
  impact: 'reads',
  runs: 'Nothing: the plan is read on this machine',
  why: "EXPLAIN's times include each node's children and are averaged over loops, which hides where the time went.",
};

/** Throws a Failure that names the line when the text is no plan. */
export async function investigateSavedPlan(text: string, name: string): Promise<Investigation> {
  const full = await loadPlaybook('query-plan');
  const step = full.steps.find(({ probe }) => probe.id === measuredPlan.id);
  if (!step) throw new Error('The playbook query-plan has no step that reads a plan.');
  // The other steps, and the rules borrowed for them, ask about a server.
  const rules = [...full.rules.filter(({ home }) => !home), adviceRule(kindOf(slowClock), step.id)];
  const playbook = { ...full, steps: [step], rules };

  await loadParser();
  const subject: Subject = { kind: 'plan', name };
  const input: Evidence = { name: FIRST_PLAN, kind: 'input', command: name, output: text, durationMs: 0 };
  const outcome = interpretStep(step, [input], { subject, options: step.options, facts: {} });
  const record = newRecord(playbook, subject);
  const steps = record.steps.map((blank): Step => ({ ...blank, ...outcome.changes, ...SAVED_STEP }));
  return {
    ...record,
    playbook: {
      ...record.playbook,
      summary: 'Shows where a saved plan spent its time, and what would save most.',
    },
    status: 'done',
    finishedAt: new Date().toISOString(),
    steps,
    ...verdictsOf(playbook, subject, steps, new Map(gapsOf(step, outcome))),
  };
}

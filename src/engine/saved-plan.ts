// A pasted or saved plan, judged by the rules of `query-plan` with no connection.
import { loadPlaybook } from '../playbook/load';
import { FIRST_PLAN, measuredPlan } from '../probes/plan/measured';
import type { Evidence, Investigation, Step } from '../record/investigation';
import type { Subject } from '../record/subject';
import { findingsOf } from './findings';
import { factsOf, newRecord } from './record';
import { interpretStep } from './step';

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
  const playbook = { ...full, steps: [step], rules: full.rules.filter(({ home }) => !home) };

  const subject: Subject = { kind: 'plan', name };
  const input: Evidence = { name: FIRST_PLAN, kind: 'input', command: name, output: text, durationMs: 0 };
  const { changes, unmeasured = {} } = interpretStep(step, [input], {
    subject,
    options: step.options,
    facts: {},
  });
  const record = newRecord(playbook, subject);
  const steps = record.steps.map((blank): Step => ({ ...blank, ...changes, ...SAVED_STEP }));
  const facts = factsOf(steps);
  const gaps = Object.entries(unmeasured).flatMap(([fact, why]) =>
    why && !(fact in facts) ? [[fact, why] as const] : [],
  );
  return {
    ...record,
    playbook: {
      ...record.playbook,
      summary: 'Shows where a saved plan spent its time, and what would save most.',
    },
    status: 'done',
    finishedAt: new Date().toISOString(),
    steps,
    findings: findingsOf(playbook, subject, facts, new Map(gaps)),
  };
}

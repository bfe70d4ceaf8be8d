// Reads a captured record's evidence again with today's probes and rules, with no server.
import { findingsOf } from '../../src/engine/findings';
import { factsOf } from '../../src/engine/record';
import { interpretStep, outcomeOfError } from '../../src/engine/step';
import { loadPlaybook } from '../../src/playbook/load';
import type { Investigation, Step } from '../../src/record/investigation';

export async function replay(playbookId: string, record: Pick<Investigation, 'subject' | 'steps'>) {
  const playbook = await loadPlaybook(playbookId);
  const steps: Step[] = [];
  const gaps = new Map<string, string>();
  for (const step of playbook.steps) {
    const captured = record.steps.find(({ id }) => id === step.id);
    if (!captured) continue;
    let outcome: ReturnType<typeof interpretStep> = { changes: captured };
    if (captured.status === 'done') {
      const plan = steps.findLast((earlier) => earlier.plan)?.plan;
      try {
        outcome = interpretStep(step, captured.evidence, {
          subject: record.subject,
          options: step.options,
          facts: factsOf(steps),
          plan,
        });
      } catch (error) {
        outcome = outcomeOfError(error);
      }
    }
    steps.push({ ...captured, facts: {}, blocks: [], ...outcome.changes });
    for (const fact of step.facts.filter((name) => outcome.changes.facts?.[name] === undefined)) {
      gaps.set(fact, outcome.unmeasured?.[fact] ?? outcome.changes.reason ?? '');
    }
  }
  return { steps, findings: findingsOf(playbook, record.subject, factsOf(steps), gaps) };
}

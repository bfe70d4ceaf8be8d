// Reads a captured record's evidence again with today's probes and rules, with no server.
import { findingsOf } from '../../src/engine/findings';
import { inputsAfter } from '../../src/engine/record';
import { gapsOf, interpretStep, outcomeOfError } from '../../src/engine/step';
import { loadPlaybook } from '../../src/playbook/load';
import type { Evidence, Investigation, Step } from '../../src/record/investigation';
import { loadParser } from '../../src/sql/expression';

/** Older captures hold these fields only as text. They are added here, so the files stay as they were captured. */
function typed(item: Evidence): Evidence {
  const { kind, output, errorOutput = '' } = item;
  if (kind !== 'sql') return item;
  const [, sqlState, message = ''] = /^([\dA-Z]{5}): (.*)/s.exec(errorOutput) ?? [];
  const [, runs] = /^(\d+) more runs$/.exec(output) ?? [];
  return {
    ...(sqlState && { serverError: { sqlState, message } }),
    ...(runs && { runCount: Number(runs) }),
    ...(output.startsWith('[') && { explained: true }),
    ...(output.startsWith('{"rowCount"') && { result: JSON.parse(output) }),
    ...item,
  };
}

export async function replay(playbookId: string, record: Pick<Investigation, 'subject' | 'steps'>) {
  const playbook = await loadPlaybook(playbookId);
  await loadParser();
  const steps: Step[] = [];
  const gaps = new Map<string, string>();
  for (const step of playbook.steps) {
    const captured = record.steps.find(({ id }) => id === step.id);
    if (!captured) continue;
    let outcome: ReturnType<typeof interpretStep> = { changes: captured };
    if (captured.status === 'done') {
      try {
        const inputs = inputsAfter(playbook, { subject: record.subject, steps });
        outcome = interpretStep(step, captured.evidence.map(typed), { ...inputs, options: step.options });
      } catch (error) {
        outcome = outcomeOfError(error);
      }
    }
    steps.push({ ...captured, facts: {}, blocks: [], ...outcome.changes });
    for (const [name, reason] of gapsOf(step, outcome)) gaps.set(name, reason);
  }
  return { steps, findings: findingsOf(playbook, record.subject, steps, gaps) };
}

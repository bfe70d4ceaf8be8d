// The record of a run that has not begun, and what its steps know so far.
import { randomUUID } from 'node:crypto';
import { VERSION } from '../installation';
import type { Playbook } from '../playbook/playbook';
import { scopeOf } from '../playbook/step-facts';
import type { StepInputs } from '../probes/probe';
import { FORMAT_VERSION, type Facts, type Investigation, type Step } from '../record/investigation';
import type { Subject } from '../record/subject';

export function newRecord({ id, title, summary, steps }: Playbook, subject: Subject): Investigation {
  return {
    formatVersion: FORMAT_VERSION,
    id: randomUUID(),
    pgplumbVersion: VERSION,
    startedAt: new Date().toISOString(),
    status: 'paused',
    playbook: { id, title, summary },
    subject,
    steps: steps.map(({ id, question, why, howToRead, probe }) => ({
      id,
      question,
      why,
      howToRead,
      impact: probe.impact === 'runs-statement' && subject.kind !== 'statement' ? 'reads' : probe.impact,
      runs: probe.runs,
      status: 'pending',
      facts: {},
      blocks: [],
      evidence: [],
    })),
    findings: [],
  };
}

export function factsOf(steps: readonly Step[]): Facts {
  return Object.fromEntries(steps.flatMap((step) => Object.entries(step.facts)));
}

/** What a step may learn from those before it. */
export function inputsAfter(
  { steps: planned }: Playbook,
  { subject, steps }: Pick<Investigation, 'subject' | 'steps'>,
): Omit<StepInputs<unknown>, 'options'> {
  const probeOf = (step: Step): string => planned.find(({ id }) => id === step.id)?.probe.id ?? '';
  return {
    subject,
    facts: scopeOf(steps),
    plan: steps.findLast(({ plan }) => plan)?.plan,
    earlier: new Map(steps.filter(({ status }) => status === 'done').map((step) => [probeOf(step), step])),
  };
}

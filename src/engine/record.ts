// The record of a run that has not begun, and what its steps know so far.
import { randomUUID } from 'node:crypto';
import { VERSION } from '../installation';
import type { Playbook } from '../playbook/playbook';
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

// Decides, before anything connects, whether a playbook may run on a subject.
import { Failure } from '../errors';
import type { Playbook } from '../playbook/playbook';
import type { Subject } from '../record/subject';
import { prepareStatement, type PreparedStatement, type PrepareOptions } from '../sql/prepare';
import { nameSubjects } from './step';

/** Gives the statement to run, if the subject is one. Throws a Failure to refuse. */
export async function admit(
  playbook: Playbook,
  subject: Subject,
  { parameters, allowWrites }: PrepareOptions,
): Promise<PreparedStatement | undefined> {
  if (!playbook.subjects.includes(subject.kind)) {
    const [wanted, given] = [nameSubjects(playbook.subjects), nameSubjects([subject.kind])];
    throw new Failure('input', `The playbook ${playbook.id} investigates ${wanted}, not ${given}.`);
  }
  if (subject.kind !== 'statement') return undefined;
  if (!onlyPlans(playbook)) return prepareStatement(subject, { parameters, allowWrites });
  // A write that is only planned needs no consent, and its transaction stays read-only.
  const planned = await prepareStatement(subject, { parameters, allowWrites: true, planOnly: true });
  return { ...planned, writes: false };
}

/** Such a playbook never runs the statement, so it needs neither values nor consent to writes. */
export function onlyPlans(playbook: Playbook): boolean {
  return playbook.steps.every(({ probe }) => probe.impact === 'reads');
}

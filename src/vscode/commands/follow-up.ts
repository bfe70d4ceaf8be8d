// Runs that follow from a record: a deeper playbook, or the same one after a fix.
import type * as vscode from 'vscode';
import { Failure } from '../../errors';
import type { Investigation } from '../../record/investigation';
import { hashOf } from '../../sql/anchor';
import { statementInSelection } from '../../sql/subject';
import type { CommandArgs } from '../../workspace/command-ids';
import { requireConsent } from '../notify';
import { recordAt, storedName } from '../records';
import type { Services } from '../services';
import { chosenRecord } from './pick-record';
import { inFile, type StatementInFile } from './pick-subject';
import { chosenTarget } from './pick-target';
import { sourceOf, type Source } from './source';
import { startRun } from './start-run';

/** The statement as the file has it now, with today's SETs. Of a selection, the same part again. */
function asItStands(
  { subject }: Investigation,
  { document, statement }: Source,
): StatementInFile | undefined {
  if (subject.kind !== 'statement') return undefined;
  if (hashOf(subject.sql) === subject.source?.anchor.hash) return inFile(document, statement);
  const within = statement.text.indexOf(subject.sql);
  if (within < 0) return undefined;
  const from = statement.start + within;
  return inFile(document, statementInSelection(document.getText(), from, from + subject.sql.length));
}

async function followUp(services: Services, uri: vscode.Uri, playbookId?: string): Promise<Investigation> {
  const record = await recordAt(services.runs, uri);
  if (record.subject.kind === 'plan' || record.recording) {
    throw new Failure('input', 'This was not measured on a target of yours, so it cannot be run again.');
  }
  const playbook = await services.playbooks.withId(playbookId ?? record.playbook.id);
  const source = await sourceOf(services, uri, record.subject);
  // A deeper playbook explains what was measured, while running again is meant to take in a fix.
  const current = source && !(playbookId && source.edited) ? asItStands(record, source) : undefined;
  const subject = current?.subject ?? record.subject;

  const same = storedName(uri) === undefined ? undefined : await services.targets.named(record.target?.name);
  const target = same ?? (await chosenTarget(services, {}));
  if (!same) {
    const what = subject.kind === 'statement' ? [...(subject.settings ?? []), subject.sql].join(';\n') : '';
    const detail = `The investigation was made on ${record.target?.name ?? 'another target'}.\n\n${what}`;
    await requireConsent(`Run ${playbook.id} on ${target.name}?`, detail.slice(0, 2000).trim(), 'Run');
  }
  return startRun(services, { playbook, subject, target, document: source?.document, followsUp: true });
}

export async function runDeeper(services: Services, uri: vscode.Uri, playbookId: string): Promise<void> {
  await followUp(services, uri, playbookId);
}

export async function runAgain(services: Services, args: CommandArgs): Promise<void> {
  const uri = await chosenRecord(services, args, 'Run again and compare');
  const after = await followUp(services, uri);
  if (after.status === 'done')
    await services.panels.showComparison(await recordAt(services.runs, uri), after);
}

// Choosing a recorded case, or a record whose playbook asks questions.
import * as vscode from 'vscode';
import { Failure } from '../../errors';
import { type Case, listCases, loadCase, recordingFile } from '../../lesson/cases';
import { lessonIn } from '../../record/lesson';
import type { CommandArgs } from '../../workspace/command-ids';
import { answered } from '../notify';
import { recordAt } from '../records';
import type { Services } from '../services';
import { showLesson } from './lesson-panel';
import { answersIn } from './progress';

async function pickCase({ context }: Services, cases: Case[]): Promise<Case> {
  const items = cases.map((script, index) => {
    const [given, asked] = [answersIn(context, script.id).length, script.stages.length];
    return {
      script,
      label: `${index + 1}. ${script.title}`,
      description: given >= asked ? 'solved' : `${given > 0 ? `${given} of ` : ''}${asked} questions`,
      iconPath: new vscode.ThemeIcon(given >= asked ? 'pass' : 'circle-large-outline'),
    };
  });
  const placeHolder = 'Choose a recorded case. None needs a server.';
  return (await answered(vscode.window.showQuickPick(items, { placeHolder }))).script;
}

export async function learn(services: Services, args: CommandArgs): Promise<void> {
  const cases = await listCases();
  const script = cases.find(({ id }) => id === args.case) ?? (await pickCase(services, cases));
  showLesson(services, {
    lesson: await loadCase(script),
    record: vscode.Uri.file(recordingFile(script.id, 'faulty')),
    twinFile: recordingFile(script.id, 'healthy'),
  });
}

async function pickRecordFile(): Promise<vscode.Uri> {
  const options = { title: 'Open a record as a lesson', filters: { 'pgplumb records': ['json'] } };
  return answered(vscode.window.showOpenDialog(options).then((files) => files?.[0]));
}

export async function openAsLesson(services: Services, args: CommandArgs): Promise<void> {
  const uri = args.record
    ? vscode.Uri.parse(args.record)
    : (services.panels.active() ?? (await pickRecordFile()));
  const lesson = lessonIn(await recordAt(services.runs, uri));
  if (!lesson) {
    throw new Failure(
      'input',
      'This investigation asks no questions. Give steps of your playbook a `lesson`, and run it again.',
    );
  }
  showLesson(services, { lesson, record: uri });
}

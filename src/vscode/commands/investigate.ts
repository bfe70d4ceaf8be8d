// The commands that start one investigation.
import * as vscode from 'vscode';
import { Failure } from '../../errors';
import type { Playbook } from '../../playbook/playbook';
import type { Subject } from '../../record/subject';
import type { Aim } from '../../workspace/command-ids';
import { label } from '../../workspace/plain-text';
import { answered } from '../notify';
import type { Services } from '../services';
import { parameterValues } from './parameters';
import { pickRunning } from './pick-running';
import { aimedStatement, requireStatement, type StatementInFile } from './pick-subject';
import { aimedTarget } from './pick-target';
import { startRun } from './start-run';

type Choice = vscode.QuickPickItem & { playbook?: Playbook };

const STEP_BY_STEP: Choice = { label: '$(debug-step-over) Go step by step…' };
const CHANGE_PARAMETERS: Choice = { label: '$(symbol-variable) Change parameter values…' };

function setting<T>(name: string, fallback: T): T {
  return vscode.workspace.getConfiguration('pgplumb').get(name, fallback);
}

export function defaultPlaybook({ playbooks }: Services): Promise<Playbook> {
  return playbooks.withId(setting('defaultPlaybook', 'triage'));
}

export function playbookChoices(playbooks: Playbook[]): (Choice & { playbook: Playbook })[] {
  return playbooks.map((playbook) => {
    const { id, title, summary } = playbook;
    return { label: label(title), description: id, detail: label(summary, 200), playbook };
  });
}

function pick(choices: Choice[], title: string): Promise<Choice> {
  return answered(vscode.window.showQuickPick(choices, { title, matchOnDescription: true }));
}

/** With no statement in sight, a playbook that can watch something else asks what to watch. */
async function run(services: Services, aim: Aim, playbook: Playbook, stepByStep?: boolean): Promise<void> {
  const watchable = playbook.subjects.some((kind) => kind !== 'statement' && kind !== 'plan');
  let statement: StatementInFile | undefined;
  if (playbook.subjects.includes('statement')) {
    statement = await (watchable ? aimedStatement(aim) : requireStatement(aim));
  } else if (!watchable) {
    throw new Failure('input', `The playbook ${playbook.id} reads saved plans. Use "Open Plan File".`);
  }
  const target = await aimedTarget(services, aim);
  const subject: Subject = statement?.subject ?? (await pickRunning(services, target, playbook.subjects));
  stepByStep ??= setting('stepByStep', false);
  await startRun(services, { playbook, subject, target, document: statement?.document, stepByStep });
}

export async function investigate(services: Services, aim: Aim): Promise<void> {
  const playbook = await (aim.playbook ? services.playbooks.withId(aim.playbook) : defaultPlaybook(services));
  await run(services, aim, playbook);
}

export async function investigateWith(services: Services, aim: Aim, stepByStep?: true): Promise<void> {
  if (aim.playbook) return run(services, aim, await services.playbooks.withId(aim.playbook), stepByStep);
  const statement = await aimedStatement(aim);
  const choices = playbookChoices(await services.playbooks.suitedTo(statement ? 'statement' : 'backend'));
  const extras = [
    ...(stepByStep ? [] : [STEP_BY_STEP]),
    ...(statement?.subject.parameterNames ? [CHANGE_PARAMETERS] : []),
  ];
  const separator = { label: '', kind: vscode.QuickPickItemKind.Separator };
  const title = stepByStep ? 'Investigate step by step with' : 'Investigate with';
  const choice = await pick([...extras, separator, ...choices], title);

  if (choice.playbook) return run(services, aim, choice.playbook, stepByStep);
  if (choice === CHANGE_PARAMETERS && statement) {
    await parameterValues(services, statement.subject, { askAgain: true });
  }
  await investigateWith(services, aim, choice === STEP_BY_STEP || stepByStep);
}

export async function investigateRunning(services: Services, aim: Aim): Promise<void> {
  const target = await aimedTarget(services, aim);
  const subject = await pickRunning(services, target, ['backend', 'process', 'host']);
  const choices = playbookChoices(await services.playbooks.suitedTo(subject.kind));
  const { playbook } = await pick(choices, 'Investigate with');
  if (playbook)
    await startRun(services, { playbook, subject, target, stepByStep: setting('stepByStep', false) });
}

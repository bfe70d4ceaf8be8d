// Choosing and removing targets.
import * as vscode from 'vscode';
import { Failure } from '../../errors';
import type { TargetConfig } from '../../target/config';
import type { CommandArgs } from '../../workspace/command-ids';
import { label } from '../../workspace/plain-text';
import { describeRoute } from '../../workspace/targets';
import { answered, requireConsent } from '../notify';
import type { Services } from '../services';
import { addTarget } from './add-target';

type Choice = vscode.QuickPickItem & { target?: TargetConfig };

const ADD: Choice = { label: '$(add) Add a target…' };

function choiceOf(target: TargetConfig, current?: TargetConfig): Choice {
  const icon = target.name === current?.name ? 'pass-filled' : 'circle-large-outline';
  return { label: `$(${icon}) ${label(target.name)}`, description: label(describeRoute(target)), target };
}

async function pickTarget(services: Services): Promise<TargetConfig> {
  const { targets, problems } = await services.targets.list();
  if (targets.length === 0 && problems.length === 0) return addTarget(services);

  const current = await services.targets.current();
  const broken = problems.map((problem) => ({
    label: '$(error) Mend in settings…',
    detail: label(problem, 300),
  }));
  const choices: Choice[] = [...targets.map((target) => choiceOf(target, current)), ...broken, ADD];
  const choice = await answered(
    vscode.window.showQuickPick(choices, { title: 'Where should investigations run?' }),
  );
  if (choice === ADD) return addTarget(services);
  if (!choice.target) {
    await services.targets.edit();
    throw new Failure('cancelled', 'Cancelled.');
  }
  await services.targets.select(choice.target.name);
  return choice.target;
}

/** The one in the arguments, else the current one, else the user's pick, which may be a new one. */
export async function chosenTarget(services: Services, args: CommandArgs): Promise<TargetConfig> {
  const { targets } = services;
  return (
    (await (args.target === undefined ? targets.current() : targets.named(args.target))) ??
    pickTarget(services)
  );
}

export async function selectTarget(services: Services, { target }: CommandArgs): Promise<void> {
  await (target === undefined ? pickTarget(services) : services.targets.select(target));
}

export async function removeTarget({ targets }: Services, args: CommandArgs): Promise<void> {
  const choices = (await targets.list()).targets.map((target) => choiceOf(target));
  if (choices.length === 0) throw new Failure('input', 'There is no target to remove.');
  const name =
    args.target ??
    (await answered(vscode.window.showQuickPick(choices, { title: 'Remove a target' }))).target?.name;
  if (name === undefined) return;
  await requireConsent(
    `Remove the target ${name} from settings?`,
    'Its past investigations are kept.',
    'Remove',
  );
  await targets.remove(name);
}

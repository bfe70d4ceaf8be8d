// Parameters are asked for once. Their values may be secrets, so they are remembered in SecretStorage.
import * as vscode from 'vscode';
import { RememberedValues } from '../../app/parameters';
import { Failure } from '../../errors';
import type { StatementSubject } from '../../record/subject';
import type { CommandArgs } from '../../workspace/command-ids';
import { parameterLabel } from '../../app/parameter-keys';
import { label, unlinked } from '../../workspace/plain-text';
import { answered } from '../notify';
import type { Services } from '../services';
import { requireStatement } from './pick-subject';

let remembered: RememberedValues | undefined;

function ask(subject: StatementSubject, name: string, value?: string): Promise<string> {
  const names = subject.parameterNames ?? [];
  const input = vscode.window.showInputBox({
    title: `Value of ${label(parameterLabel(name))} (${names.indexOf(name) + 1} of ${names.length})`,
    prompt: unlinked(
      `In ${label(subject.sql, 160)}. Write it without quotes, or NULL. The playbook "Estimate only" needs no values.`,
    ),
    value,
    ignoreFocusOut: true,
  });
  return answered(input);
}

/** Made on first use, as it needs the SQL parser. */
export function rememberedValues({ context }: Services): RememberedValues {
  return (remembered ??= new RememberedValues(context.secrets, ask));
}

export async function editParameters(services: Services, args: CommandArgs): Promise<void> {
  const { subject } = await requireStatement(args);
  if (!subject.parameterNames) throw new Failure('input', 'This statement has no parameters.');
  await rememberedValues(services).valuesFor(subject, { askAgain: true });
}

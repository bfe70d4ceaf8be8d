// Parameters are asked for once. Their values may be secrets, so they are remembered in SecretStorage.
import * as vscode from 'vscode';
import { Failure } from '../../errors';
import type { Subject } from '../../record/subject';
import type { Aim } from '../../workspace/command-ids';
import { parameterKey, parameterLabel } from '../../workspace/parameter-keys';
import { label, unlinked } from '../../workspace/plain-text';
import { answered } from '../notify';
import type { Services } from '../services';
import { requireStatement } from './pick-subject';

export async function parameterValues(
  { context: { secrets } }: Services,
  subject: Subject,
  { askAgain = false } = {},
): Promise<Record<string, string>> {
  if (subject.kind !== 'statement') return {};
  const names = subject.parameterNames ?? [];
  const values: [string, string][] = [];
  for (const [index, name] of names.entries()) {
    const key = parameterKey(subject, name);
    let value = await secrets.get(key);
    if (value === undefined || askAgain) {
      const input = vscode.window.showInputBox({
        title: `Value of ${label(parameterLabel(name))} (${index + 1} of ${names.length})`,
        prompt: unlinked(`In ${label(subject.sql, 160)}. Write it without quotes, or NULL.`),
        value,
        ignoreFocusOut: true,
      });
      value = await answered(input);
      await secrets.store(key, value);
    }
    values.push([name, value]);
  }
  return Object.fromEntries(values);
}

export async function editParameters(services: Services, aim: Aim): Promise<void> {
  const { subject } = await requireStatement(aim);
  if (!subject.parameterNames) throw new Failure('input', 'This statement has no parameters.');
  await parameterValues(services, subject, { askAgain: true });
}

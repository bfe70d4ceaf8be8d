// Parameters are asked for once. Their values may be secrets, so they are remembered in SecretStorage.
import * as vscode from 'vscode';
import { onlyPlans } from '../../engine/admit';
import { Failure } from '../../errors';
import type { Playbook } from '../../playbook/playbook';
import type { StatementSubject, Subject } from '../../record/subject';
import { loggedBindsOf, namesNeededToPlan, writtenValue } from '../../sql/parameters';
import type { CommandArgs } from '../../workspace/command-ids';
import { parameterKey, parameterLabel } from '../../workspace/parameter-keys';
import { label, unlinked } from '../../workspace/plain-text';
import { answered } from '../notify';
import type { Services } from '../services';
import { requireStatement } from './pick-subject';

/** For a deeper playbook on a record whose log is no longer open. These are never stored. */
const lastLogged = new Map<string, string>();

function ask(subject: StatementSubject, name: string, names: string[], value?: string): Promise<string> {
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

/** A playbook that only plans takes the values that are known, and asks for none that it can do without. */
export async function parameterValues(
  { context: { secrets } }: Services,
  subject: Subject,
  { askAgain = false, playbook }: { askAgain?: boolean; playbook?: Playbook } = {},
): Promise<Record<string, string>> {
  if (subject.kind !== 'statement') return {};
  const names = subject.parameterNames ?? [];
  const needed = playbook && onlyPlans(playbook) ? namesNeededToPlan(subject) : names;
  const binds = loggedBindsOf(subject);
  const values: [string, string][] = [];
  for (const name of names) {
    const bind = binds.get(name);
    const logged = bind && writtenValue(bind.value);
    const key = parameterKey(subject, name, logged);
    let value = (binds.size === 0 ? lastLogged.get(key) : undefined) ?? (await secrets.get(key)) ?? logged;
    if (askAgain || (value === undefined && needed.includes(name))) {
      value = await ask(subject, name, names, value);
      lastLogged.delete(key);
      await secrets.store(key, value);
    }
    if (value !== undefined && logged !== undefined) lastLogged.set(parameterKey(subject, name), value);
    if (value !== undefined && value !== logged) values.push([name, value]);
  }
  return Object.fromEntries(values);
}

export async function editParameters(services: Services, args: CommandArgs): Promise<void> {
  const { subject } = await requireStatement(args);
  if (!subject.parameterNames) throw new Failure('input', 'This statement has no parameters.');
  await parameterValues(services, subject, { askAgain: true });
}

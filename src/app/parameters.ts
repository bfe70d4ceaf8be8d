// The values of a statement's parameters: from its log, from memory, or from the user.
import { onlyPlans } from '../engine/admit';
import type { Playbook } from '../playbook/playbook';
import type { StatementSubject, Subject } from '../record/subject';
import { bareName, loggedBindsOf, namesNeededToPlan, writtenValue } from '../sql/parameters';
import { parameterKey } from './parameter-keys';

export type Values = Record<string, string>;

/** Values may be secrets. */
export interface ValueStore {
  get(key: string): PromiseLike<string | undefined>;
  store(key: string, value: string): PromiseLike<void>;
}

export type AskForValue = (subject: StatementSubject, name: string, current?: string) => Promise<string>;

/** Those that neither the user nor the statement's log gives a value. */
export function namesWithoutValues(subject: Subject, given: Values = {}): string[] {
  if (subject.kind !== 'statement') return [];
  const known = new Set([...Object.keys(given).map(bareName), ...loggedBindsOf(subject).keys()]);
  return (subject.parameterNames ?? []).filter((name) => !known.has(name));
}

/** Asks for each value once. */
export class RememberedValues {
  /** For a deeper playbook on a record whose log is no longer open. These are never stored. */
  private readonly lastLogged = new Map<string, string>();

  constructor(
    private readonly stored: ValueStore,
    private readonly ask: AskForValue,
  ) {}

  /** A playbook that only plans takes the values that are known, and asks for none that it can do without. */
  async valuesFor(
    subject: Subject,
    { askAgain = false, playbook }: { askAgain?: boolean; playbook?: Playbook } = {},
  ): Promise<Values> {
    if (subject.kind !== 'statement') return {};
    const { lastLogged, stored } = this;
    const names = subject.parameterNames ?? [];
    const needed = playbook && onlyPlans(playbook) ? namesNeededToPlan(subject) : names;
    const binds = loggedBindsOf(subject);
    const values: [string, string][] = [];
    for (const name of names) {
      const bind = binds.get(name);
      const logged = bind && writtenValue(bind.value);
      const key = parameterKey(subject, name, logged);
      let value = (binds.size === 0 ? lastLogged.get(key) : undefined) ?? (await stored.get(key)) ?? logged;
      if (askAgain || (value === undefined && needed.includes(name))) {
        value = await this.ask(subject, name, value);
        lastLogged.delete(key);
        await stored.store(key, value);
      }
      if (value !== undefined && logged !== undefined) lastLogged.set(parameterKey(subject, name), value);
      if (value !== undefined && value !== logged) values.push([name, value]);
    }
    return Object.fromEntries(values);
  }
}

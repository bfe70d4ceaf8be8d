// The values of a statement's parameters.
import type { Subject } from '../record/subject';
import { bareName, loggedBindsOf } from '../sql/parameters';

/** Those that neither the user nor the statement's log gives a value. */
export function namesWithoutValues(subject: Subject, given: Record<string, string> = {}): string[] {
  if (subject.kind !== 'statement') return [];
  const known = new Set([...Object.keys(given).map(bareName), ...loggedBindsOf(subject).keys()]);
  return (subject.parameterNames ?? []).filter((name) => !known.has(name));
}

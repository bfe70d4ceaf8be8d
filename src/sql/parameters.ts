// The values that a statement needs from the user.
import { Failure } from '../errors';
import type { StatementSubject } from '../record/subject';
import { isVariable } from './bind';
import { type Placeholder, placeholdersIn } from './placeholders';
import { tokensOf } from './tokens';
import { variablesOf } from './variables';

/** By name, with or without its `$`, `:` or `@`. The text `NULL` is SQL's NULL, and `'NULL'` is that word. */
export type ParameterValues = Readonly<Record<string, string | null>>;

export function bareName(written: string): string {
  return written.replace(/^[$:@]/, '');
}

function placeholdersOf({ sql, settings = [] }: StatementSubject): Placeholder[] {
  return [sql, ...settings].flatMap((text) => placeholdersIn(text, tokensOf(text)));
}

/** Parameters and `\set` variables alike. */
export function namesUsedBy(subject: StatementSubject): string[] {
  return [...new Set(placeholdersOf(subject).map(({ name }) => name))];
}

/** Those that the file's own `\set` commands leave open. Numbered ones come first, in their order. */
export function parameterNamesOf(subject: StatementSubject): string[] {
  const variables = variablesOf(subject);
  const names = placeholdersOf(subject)
    .filter((placeholder) => !isVariable(placeholder, variables))
    .map(({ name }) => name);
  const rank = (name: string): number => (/^\d+$/.test(name) ? Number(name) : Number.MAX_VALUE);
  return [...new Set(names)].sort((a, b) => rank(a) - rank(b));
}

/** Throws for a value that PostgreSQL cannot take. */
export function readValues(given: ParameterValues): Map<string, string | null> {
  const values = new Map<string, string | null>();
  for (const [written, value] of Object.entries(given)) {
    const name = bareName(written);
    if (value?.includes('\0')) {
      throw new Failure(
        'input',
        `The value of \`${name}\` holds a NUL character, which PostgreSQL cannot take.`,
      );
    }
    values.set(name, value === 'NULL' ? null : value === "'NULL'" ? 'NULL' : value);
  }
  return values;
}

export function missingValues(missing: readonly string[]): Failure {
  const listed = missing.map((name) => (/^\d+$/.test(name) ? `\`$${name}\`` : `\`${name}\``)).join(', ');
  const flags = missing.map((name) => `--param ${name}=VALUE`).join(' ');
  const needs = missing.length === 1 ? 'a value for the parameter' : 'values for the parameters';
  return new Failure(
    'input',
    `This statement needs ${needs} ${listed}. Add \`${flags}\`. The playbook \`plan-estimate\` needs no values: it shows the plan without running the statement.`,
  );
}

// psql's \set, whose values psql pastes into statements as text.
import type { StatementSubject } from '../record/subject';
import type { PsqlCommand } from './split';
import { unquote } from './tokens';

const ASSIGNMENT = /^\\(set|unset)\s+(\S+)(.*)$/;
const ARGUMENT = /'(?:[^'\\]|''|\\.)*'|[^\s']+/g;
/** A shell command, another variable, or one of pgbench's functions. */
const COMPUTED = /`|(?<!:):(?!:)\D|^random\w*\(/;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r' };

/** The value is absent after `\unset`, and where only running the script would tell it. */
function readVariable(command: string): { name: string; value?: string } | undefined {
  const [, verb, name, rest = ''] = ASSIGNMENT.exec(command) ?? [];
  if (name === undefined) return undefined;
  const parts = rest.match(ARGUMENT) ?? [];
  if (verb === 'unset' || parts.some((part) => !part.startsWith("'") && COMPUTED.test(part))) return { name };
  const value = parts
    .map((part) => unquote(part).replace(/\\(.)/g, (_, escaped: string) => ESCAPES[escaped] ?? escaped))
    .join('');
  return { name, value };
}

/** The `\set` command in force for each variable whose value is known. */
export function variablesInForce(commands: readonly PsqlCommand[]): Map<string, string> {
  const inForce = new Map<string, string>();
  for (const { text } of commands) {
    const variable = readVariable(text);
    if (variable?.value !== undefined) inForce.set(variable.name, text);
    else if (variable) inForce.delete(variable.name);
  }
  return inForce;
}

export function variablesOf({ settings = [] }: StatementSubject): Map<string, string> {
  const variables = settings.flatMap((text) => readVariable(text) ?? []);
  return new Map(variables.map(({ name, value = '' }) => [name, value]));
}

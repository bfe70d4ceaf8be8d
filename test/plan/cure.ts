// Applies a finding's first remedy as a user would, and gives the statement to run afterwards.
import path from 'node:path';
import type { Finding } from '../../src/record/investigation';
import { splitStatements } from '../../src/sql/split';
import type { Postgres } from '../lab/postgres';
import { runProgram } from '../lab/processes';

/** Statement by statement and outside a transaction, as psql does it. */
export function paste({ binDir }: Postgres, url: string, script: string): Promise<unknown> {
  const psql = [path.join(binDir, 'psql'), '-Xq', '-v', 'ON_ERROR_STOP=1', url];
  return runProgram('/bin/sh', ['-c', 'printf "%s\\n" "$0" | "$@"', script, ...psql]);
}

export const firstCode = ({ remedies }: Finding) => remedies.find(({ code }) => code)?.code;

/** `sql` is a statement, after any SETs of its own. */
export async function applyCure(
  server: Postgres,
  url: string,
  finding: Finding,
  sql: string,
): Promise<string> {
  const { label, code = '' } = finding.remedies.find((remedy) => remedy.code)!;
  const cure = splitStatements(code);
  const written = splitStatements(sql).map(({ text }) => text);
  const rewrite = label === 'Rewrite' ? cure.pop()!.text : written.at(-1);
  await paste(server, url, cure.map(({ text }) => `${text};`).join('\n'));
  const sets = cure.map(({ text }) => text).filter((text) => /^(?:RE)?SET\b/.test(text));
  return [...written.slice(0, -1), ...sets, rewrite].join(';\n');
}

// Turns what a target returns into evidence, and finds it again.
import { Unavailable } from '../errors';
import type { Evidence } from '../record/investigation';
import type { Command, CommandResult, Execution, QueryResult } from '../target/target';
import type { Context } from './context';

export function commandEvidence(name: string, result: CommandResult): Evidence {
  const { command, output, errorOutput, exitCode, durationMs, truncated } = result;
  return {
    name,
    kind: 'command',
    command,
    output,
    ...(errorOutput && { errorOutput }),
    exitCode,
    durationMs,
    ...(truncated && { truncated }),
  };
}

/** One JSON object a line. */
export function queryEvidence(name: string, { sql, rows, durationMs }: QueryResult): Evidence {
  return {
    name,
    kind: 'sql',
    command: sql,
    output: rows.map((row) => JSON.stringify(row)).join('\n'),
    durationMs,
  };
}

export function rowsOf(evidence: Evidence): QueryResult['rows'] {
  return evidence.output
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line) as QueryResult['rows'][number]);
}

const LARGE_PLAN_CHARACTERS = 250_000;

/** A large JSON plan loses its indentation and, below its top, the zeros that a text plan leaves out too. */
function compacted(explained: string): string {
  if (explained.length < LARGE_PLAN_CHARACTERS || !explained.startsWith('[')) return explained;
  return JSON.stringify(JSON.parse(explained), function (this: object, key, value: unknown) {
    const isIdle =
      (value === 0 && /Blocks$|I\/O|^Startup Cost$/.test(key)) ||
      (key === 'Workers' && Array.isArray(value) && value.length === 0) ||
      (value === false && /^(?:Parallel Aware|Async Capable|Disabled)$/.test(key));
    return isIdle && 'Parent Relationship' in this ? undefined : value;
  });
}

/** EXPLAIN's output, or how much a plain run returned. Never the rows. */
export function executionEvidence(name: string, execution: Execution): Evidence {
  const { sql, explained, rowCount, resultBytes, clientMs } = execution;
  const run = { name, kind: 'sql', command: sql, durationMs: clientMs } as const;
  if (explained !== undefined) return { ...run, output: compacted(explained), explained: true };
  const result = { rowCount, resultBytes };
  return { ...run, output: JSON.stringify(result), result };
}

/** Runs a command on the database's host, and keeps it as evidence. */
export async function keepCommand(context: Context, name: string, command: Command): Promise<CommandResult> {
  const result = await (await context.target.host()).run(command);
  context.keep(commandEvidence(name, result));
  return result;
}

/** Runs pgplumb's own SQL, and keeps it as evidence. */
export async function keepQuery(context: Context, name: string, sql: string): Promise<QueryResult> {
  const result = await context.target.database().query(sql);
  context.keep(queryEvidence(name, result));
  return result;
}

export function findEvidence(evidence: readonly Evidence[], name: string): Evidence | undefined {
  return evidence.findLast((item) => item.name === name);
}

export function requireEvidence(evidence: readonly Evidence[], name: string): Evidence {
  const found = findEvidence(evidence, name);
  if (!found) throw new Error(`The step collected no evidence named "${name}".`);
  return found;
}

/** For a probe with a second method: undefined where the first is unavailable. */
export async function ifAvailable<T>(attempt: () => Promise<T>): Promise<T | undefined> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof Unavailable) return undefined;
    throw error;
  }
}

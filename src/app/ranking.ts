// The order of a file's statements once all have been investigated.
import type { Summary } from './summary';

export interface Ranked {
  line: number;
  sql: string;
  /** Absent for a statement that was not run. */
  result?: { record: string; summary: Summary };
  /** Why it was not run. */
  skipped?: string;
}

/** The statement's time or, where no plan gave one, the least that its findings show it to take. */
export function timeTaken({ result }: Ranked): number | undefined {
  if (!result) return undefined;
  const { executionMs, problems } = result.summary;
  const times = [executionMs, ...problems.map(({ costMs }) => costMs)].filter((ms) => ms !== undefined);
  return times.length > 0 ? Math.max(...times) : undefined;
}

/** A statement that a fault stopped comes first, then the slowest; those with no time come last. */
export function rank(statements: readonly Ranked[]): Ranked[] {
  const stopped = (statement: Ranked): number =>
    Number(Boolean(statement.result?.summary.problems.length) && timeTaken(statement) === undefined);
  const weight = (statement: Ranked): number => timeTaken(statement) ?? (statement.result ? -1 : -2);
  return statements.toSorted((a, b) => stopped(b) - stopped(a) || weight(b) - weight(a) || a.line - b.line);
}

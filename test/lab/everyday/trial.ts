// Really applies a cure, and says what it did to the statement's time and rows.
import { splitStatements } from '../../../src/sql/split';
import type { Case, Cure } from './case';
import type { Server } from './server';
import { Stopwatch, type Timing } from './timing';

export const LEAST_GAIN = 3;
/** Slower means that the quickest run after is this much above the slowest run before. */
export const NOISE = { factor: 1.25, ms: 1 };
const TIMEOUT_SECONDS = 20;

export interface Trial {
  outcome: 'cured' | 'no gain' | 'slower' | 'other rows' | 'error';
  beforeMs: number;
  afterMs?: number;
  error?: string;
}

export function outcomeOf(before: Timing, after: Timing): Trial['outcome'] {
  if (after.result !== undefined && after.result !== before.result) return 'other rows';
  if (after.runsMs[0]! > before.runsMs.at(-1)! * NOISE.factor + NOISE.ms) return 'slower';
  return before.medianMs >= LEAST_GAIN * after.medianMs ? 'cured' : 'no gain';
}

/** In a new session, which has the role's and the database's settings as they now are. */
export async function stopwatchFor(
  server: Server,
  role: string,
  each: Case,
  sets: string[] = [],
): Promise<Stopwatch> {
  const session = await server.connect(role);
  const timeout = `SET statement_timeout = '${each.timeoutSeconds ?? TIMEOUT_SECONDS}s'`;
  for (const set of [timeout, ...(each.settings ?? []), ...sets]) await session.query(set);
  return new Stopwatch(session, each.statement);
}

export async function tryCure(server: Server, role: string, each: Case, cure: Cure): Promise<Trial> {
  const { statement, referenceCure } = each;
  const stopwatch = await stopwatchFor(server, role, each);
  const before = await stopwatch.time(statement);
  if (before.result === undefined && referenceCure?.rewrite) {
    before.result = (await stopwatch.once(referenceCure.rewrite)).result;
  }
  const timeAfter = async (): Promise<Timing> => {
    const { script = '', rewrite = statement } = cure;
    if (script) await server.paste(script);
    const sets = splitStatements(script).flatMap(({ text }) => (/^(RE)?SET\b/i.test(text) ? text : []));
    return (await stopwatchFor(server, role, each, sets)).time(rewrite);
  };
  try {
    const after = await timeAfter();
    return { outcome: outcomeOf(before, after), beforeMs: before.medianMs, afterMs: after.medianMs };
  } catch (error) {
    return { outcome: 'error', beforeMs: before.medianMs, error: (error as Error).message };
  }
}

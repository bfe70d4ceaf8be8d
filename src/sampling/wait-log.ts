// Samples of pg_stat_activity as evidence: one row for each wait of each stretch, timed from the first sample.
//
//   {"fromMs":0,"toMs":1840,"role":"main","state":"active","type":"Lock","event":"relation","ms":1840,"processes":1}
import * as z from 'zod';
import type { Evidence } from '../record/investigation';
import { sum } from '../statistics';
import { rowsOf } from './evidence';
import { Stretches } from './stretches';
import { keyOfWait, tally, type Span, type Wait } from './timeline';

const MAX_CHARACTERS = 3_500_000;
/** A row's names and figures. */
const ROW_CHARACTERS = 110;

const rowSchema = z.object({
  fromMs: z.number().default(0),
  /** A row without times stands for the whole watch. */
  toMs: z.number().optional(),
  role: z.enum(['main', 'worker']),
  state: z.string().optional(),
  type: z.string().optional(),
  event: z.string().optional(),
  ms: z.number(),
  processes: z.number(),
});

export class WaitLog {
  private readonly stretches = new Stretches<Wait[]>({
    maxCharacters: MAX_CHARACTERS,
    charactersOf: (waits) => sum(waits.map((wait) => ROW_CHARACTERS + keyOfWait(wait).length)),
    merge: (earlier, later) => tally([...earlier, ...later]),
  });

  /** A sample stands for the time since the one before it. */
  add(atMs: number, seen: readonly Omit<Wait, 'ms'>[]): void {
    const [fromMs, toMs] = [this.stretches.all.at(-1)?.toMs ?? 0, Math.round(atMs)];
    const content = seen.map((wait) => ({ ...wait, ms: (toMs - fromMs) * wait.processes }));
    const spentMs = new Map(content.map((wait) => [keyOfWait(wait), wait.ms]));
    this.stretches.add({ fromMs, toMs, spentMs, content });
  }

  get text(): string {
    return this.stretches.all
      .flatMap(({ fromMs, toMs, content }) =>
        content.map((wait) => JSON.stringify({ fromMs, toMs, ...wait })),
      )
      .join('\n');
  }
}

export function readWaitLog(log: Evidence, firstAtMs: number): (Wait & Span)[] {
  return rowsOf(log).map((row) => {
    const { fromMs, toMs = log.durationMs, ...wait } = rowSchema.parse(row);
    return { ...wait, fromMs: firstAtMs + fromMs, toMs: firstAtMs + toMs };
  });
}

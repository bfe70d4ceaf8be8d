// A tally of the writeback tracepoints: passes by reason, and each program's pauses with their milliseconds.
//
//   written 31 background
//   paused 113 4120 postgres

export interface WritebackTrace {
  reasons: { reason: string; count: number }[];
  paused: { name: string; pauses: number; ms: number }[];
}

/** Each list has its largest first. */
export function parseWritebackTrace(text: string): WritebackTrace {
  return {
    reasons: [...text.matchAll(/^written (\d+) (.+)$/gm)]
      .map(([, count, reason = '']) => ({ reason, count: Number(count) }))
      .sort((a, b) => b.count - a.count),
    paused: [...text.matchAll(/^paused (\d+) (\d+) (.+)$/gm)]
      .map(([, pauses, ms, name = '']) => ({ name, pauses: Number(pauses), ms: Number(ms) }))
      .sort((a, b) => b.ms - a.ms),
  };
}

// pg_test_timing. PostgreSQL 19 prints a block for each clock, in nanoseconds, and words the first line differently.
//   Per loop time including overhead: 60.27 ns
//     < us   % of total      count
//        1     96.53396   16018227

export interface TimingBlock {
  meanNs: number;
  /** How many differences between two reads were at most `upToNs`, and above the bucket before. */
  histogram: { upToNs: number; count: number }[];
}

function histogramOf(block: string): TimingBlock['histogram'] {
  const [, heading, rows = ''] = /^ *(< us|<= ns) .*\n((?: *\d[\d. ]*\n?)+)/m.exec(block) ?? [];
  return [...rows.matchAll(/^ *(\d+) [\d. ]* (\d+)$/gm)].map(([, bound, count]) => ({
    // Differences are whole microseconds there, so "< 4" means at most 3.
    upToNs: heading === '< us' ? (Number(bound) - 1) * 1000 : Number(bound),
    count: Number(count),
  }));
}

export function parsePgTestTiming(text: string): TimingBlock[] {
  const blocks = text.split(/^(?:Per|Average) loop time including overhead: /m).slice(1);
  return blocks.map((block) => ({ meanNs: parseFloat(block), histogram: histogramOf(block) }));
}

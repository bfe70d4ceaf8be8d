// How reading a plan, with its self times and advice, grows with its nodes, and how soon one too large is refused.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { LIMITS } from '../../src/plan/explain';
import { readPlan } from '../../src/plan/read';
import { formatFigure } from '../../src/units';
import { asJson, asText, wide } from '../../test/plan/generate';
import type { Benchmark, Row } from './row';
import { mediansOf } from './turns';

const [FEW, MANY] = [500, 5000];

function elapsedMs(texts: string[]): number {
  const start = performance.now();
  try {
    for (const text of texts) readPlan(text);
  } catch (error) {
    if (!String(error).includes('the limit')) throw error;
  }
  return performance.now() - start;
}

const typicalMs = (batches: string[][]): Promise<number[]> =>
  mediansOf(batches.map((texts) => () => elapsedMs(texts)));

/** The heap that one plan holds. Many copies lift it above the collector's own noise. */
function heldBytes(text: string, copies: number): number {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as () => void;
  const heapBytes = (): number => (collect(), process.memoryUsage().heapUsed);
  // Regular expressions keep the last text that they saw, which would be freed while measuring.
  readPlan(text);
  const before = heapBytes();
  const plans = Array.from({ length: copies }, () => readPlan(text));
  return (heapBytes() - before) / plans.length;
}

function growth(work: string, [few, many]: number[], unit: 'ms' | 'bytes'): Row {
  const ratio = (many / few).toFixed(1);
  return {
    work,
    beside: `${FEW} nodes`,
    measured: `${ratio}x (${formatFigure(many, unit)} against ${formatFigure(few, unit)})`,
    target: 'At most 10x',
    met: Number(ratio) <= 10,
  };
}

async function rowsFor(format: string, print: typeof asText): Promise<Row[]> {
  const [few, many] = [FEW, MANY].map((nodes) => print(wide(nodes)));
  const plan = `a ${format} plan of ${formatFigure(MANY, 'count')} nodes`;
  // Ten small reads together meet the garbage collector as often as one large one.
  const [tenMs, manyMs] = await typicalMs([Array(10).fill(few), [many]]);
  const [largestMs, refusedMs] = await typicalMs(
    [LIMITS.nodes, 5 * LIMITS.nodes].map((nodes) => [print(wide(nodes))]),
  );
  return [
    growth(`Time to read ${plan}`, [tenMs / 10, manyMs], 'ms'),
    growth(`Memory held by ${plan}`, [heldBytes(few, 100), heldBytes(many, 10)], 'bytes'),
    {
      work: `Refusing a ${format} plan of five times the limit`,
      beside: 'Reading one at the limit',
      measured: `${(refusedMs / largestMs).toFixed(1)}x (${formatFigure(refusedMs, 'ms')} against ${formatFigure(largestMs, 'ms')})`,
      target: 'At most 1x',
      met: refusedMs <= largestMs,
    },
  ];
}

export const planSize: Benchmark = async () => [
  ...(await rowsFor('text', asText)),
  ...(await rowsFor('JSON', asJson)),
];

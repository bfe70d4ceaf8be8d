// How reading a plan, with its self times and advice, grows with its nodes, and how soon one too large is refused.
import { LIMITS } from '../../src/plan/explain';
import { readPlan } from '../../src/plan/read';
import { loadParser } from '../../src/sql/expression';
import { formatFigure } from '../../src/units';
import { asJson, asText, wide } from '../../test/plan/generate';
import { heldBytes } from './memory';
import type { Benchmark, Row } from './row';
import { sized } from './size';
import { elapsedMs, mediansOf } from './turns';

const [FEW, MANY] = sized([500, 5000], [5, 50]);

function readOrRefuse(texts: string[]): void {
  try {
    for (const text of texts) readPlan(text);
  } catch (error) {
    if (!String(error).includes('the limit')) throw error;
  }
}

const typicalMs = (batches: string[][]): Promise<number[]> =>
  mediansOf(batches.map((texts) => () => elapsedMs(() => readOrRefuse(texts))));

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
  await loadParser();
  const [few, many] = [FEW, MANY].map((nodes) => print(wide(nodes)));
  const plan = `a ${format} plan of ${formatFigure(MANY, 'count')} nodes`;
  // Ten small reads together meet the garbage collector as often as one large one.
  const [tenMs, manyMs] = await typicalMs([Array(10).fill(few), [many]]);
  const [largestMs, refusedMs] = await typicalMs(
    sized([LIMITS.nodes, 5 * LIMITS.nodes], [FEW, MANY]).map((nodes) => [print(wide(nodes))]),
  );
  const held = [await heldBytes(() => readPlan(few), 100), await heldBytes(() => readPlan(many), 10)];
  return [
    growth(`Time to read ${plan}`, [tenMs / 10, manyMs], 'ms'),
    growth(`Memory held by ${plan}`, held, 'bytes'),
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

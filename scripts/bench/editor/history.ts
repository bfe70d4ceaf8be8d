// What listing the history costs, as the side bar does it: every name, then the newest page.
import path from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { Investigation } from '../../../src/record/investigation';
import { spreadOf } from '../../../src/statistics';
import { formatFigure } from '../../../src/units';
import { History, PAGE_SIZE } from '../../../src/workspace/history';
import type { Row } from '../row';
import { storeCopies } from './samples';

const USUAL = 200;
const REPEATS = 15;

async function list(folder: string): Promise<unknown> {
  const history = new History(folder);
  const names = await history.names();
  return [history, names, await history.entries(names.slice(0, PAGE_SIZE))];
}

function heapBytes(): number {
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
  return process.memoryUsage().heapUsed;
}

async function costOf(
  parent: string,
  record: Investigation,
  count: number,
): Promise<{ ms: number; bytes: number }> {
  const folder = path.join(parent, `history-${count}`);
  await storeCopies(
    folder,
    record,
    Array.from({ length: count }, () => record.subject),
  );
  await list(folder);
  const before = heapBytes();
  const [times, kept]: [number[], unknown[]] = [[], []];
  while (kept.length < REPEATS) {
    const start = performance.now();
    kept.push(await list(folder));
    times.push(performance.now() - start);
  }
  return { ms: spreadOf(times).median, bytes: (heapBytes() - before) / kept.length };
}

export async function historyRow(folder: string, record: Investigation): Promise<Row> {
  const usual = await costOf(folder, record, USUAL);
  const large = await costOf(folder, record, 10 * USUAL);
  const ratio = (unit: 'ms' | 'bytes'): string =>
    `${(large[unit] / usual[unit]).toFixed(1)}x (${formatFigure(large[unit], unit)} against ${formatFigure(usual[unit], unit)})`;
  return {
    work: `Listing ${formatFigure(10 * USUAL, 'count')} stored investigations`,
    beside: `${USUAL} of them`,
    measured: `Time ${ratio('ms')}, memory ${ratio('bytes')}`,
    target: 'At most 10x each',
    met: large.ms <= 10 * usual.ms && large.bytes <= 10 * usual.bytes,
  };
}

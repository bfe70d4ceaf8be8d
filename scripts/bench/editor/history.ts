// What listing the history costs, as the side bar does it: every name, then the newest page.
import path from 'node:path';
import type { Investigation } from '../../../src/record/investigation';
import { formatFigure } from '../../../src/units';
import { History, PAGE_SIZE } from '../../../src/workspace/history';
import { heldBytes } from '../memory';
import type { Row } from '../row';
import { elapsedMs, mediansOf } from '../turns';
import { storeCopies } from './samples';

const USUAL = 200;
const COPIES = 15;

/** Stores that many investigations, and gives the function that lists them. */
async function listerOf(
  parent: string,
  record: Investigation,
  count: number,
): Promise<() => Promise<unknown>> {
  const folder = path.join(parent, `history-${count}`);
  await storeCopies(
    folder,
    record,
    Array.from({ length: count }, () => record.subject),
  );
  return async () => {
    const history = new History(folder);
    const names = await history.names();
    return [history, names, await history.entries(names.slice(0, PAGE_SIZE))];
  };
}

const ratio = ([usual, large]: number[], unit: 'ms' | 'bytes'): string =>
  `${(large / usual).toFixed(1)}x (${formatFigure(large, unit)} against ${formatFigure(usual, unit)})`;

export async function historyRow(folder: string, record: Investigation): Promise<Row> {
  const listers = [await listerOf(folder, record, USUAL), await listerOf(folder, record, 10 * USUAL)];
  const ms = await mediansOf(listers.map((list) => () => elapsedMs(list)));
  const bytes = [await heldBytes(listers[0], COPIES), await heldBytes(listers[1], COPIES)];
  return {
    work: `Listing ${formatFigure(10 * USUAL, 'count')} stored investigations`,
    beside: `${USUAL} of them`,
    measured: `Time ${ratio(ms, 'ms')}, memory ${ratio(bytes, 'bytes')}`,
    target: 'At most 10x each',
    met: [ms, bytes].every(([usual, large]) => large <= 10 * usual),
  };
}

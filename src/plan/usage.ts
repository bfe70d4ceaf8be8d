// Each node's own buffers and I/O time.
import type { Buffers } from '../record/plan';
import { sum } from '../statistics';
import { type ExplainNode, numberIn } from './explain';
import { overlapsOf } from './parallel';
import { type SubplanUsers, selfAmounts } from './self-amounts';

const BUFFER_KEYS: Record<keyof Buffers, string[]> = {
  hit: ['Shared Hit Blocks', 'Local Hit Blocks'],
  read: ['Shared Read Blocks', 'Local Read Blocks'],
  dirtied: ['Shared Dirtied Blocks', 'Local Dirtied Blocks'],
  written: ['Shared Written Blocks', 'Local Written Blocks'],
  tempRead: ['Temp Read Blocks'],
  tempWritten: ['Temp Written Blocks'],
};
const IO_KEYS = ['', 'Shared ', 'Local ', 'Temp '].flatMap((scope) => [
  `${scope}I/O Read Time`,
  `${scope}I/O Write Time`,
]);

function isReported(nodes: readonly ExplainNode[], keys: readonly string[]): boolean {
  return nodes.some(({ fields }) => keys.some((key) => key in fields));
}

function ownAmounts(nodes: readonly ExplainNode[], keys: readonly string[], users: SubplanUsers): number[] {
  const totals = nodes.map(({ fields }) => sum(keys.map((key) => numberIn(fields, key) ?? 0)));
  return selfAmounts(nodes, totals, users);
}

/** Undefined without BUFFERS. */
export function buffersOf(nodes: readonly ExplainNode[], users: SubplanUsers): Buffers[] | undefined {
  if (!isReported(nodes, Object.values(BUFFER_KEYS).flat())) return undefined;
  const buffers = nodes.map(() => ({ hit: 0, read: 0, dirtied: 0, written: 0, tempRead: 0, tempWritten: 0 }));
  for (const kind of Object.keys(BUFFER_KEYS) as (keyof Buffers)[]) {
    const amounts = ownAmounts(nodes, BUFFER_KEYS[kind], users);
    buffers.forEach((own, index) => (own[kind] = Math.round(amounts[index] ?? 0)));
  }
  return buffers;
}

/** Elapsed, like self time. Undefined without track_io_timing. */
export function ioMsOf(nodes: readonly ExplainNode[], users: SubplanUsers): number[] | undefined {
  if (!isReported(nodes, IO_KEYS)) return undefined;
  const overlaps = overlapsOf(nodes);
  return ownAmounts(nodes, IO_KEYS, users).map((ms, index) => ms / (overlaps[index] ?? 1));
}

// What the watched run shows below its bar: the wait events, and the figures of one layer for a deeper playbook.
import type { Block, BlockOf } from '../../record/blocks';
import type { Unit } from '../../units';
import type { MemoryFacts } from '../memory/reclaim';
import type { CpuFacts } from '../cpu/waiting';
import { diskActivityOf } from '../storage/disks';
import type { StorageFacts } from '../storage/waiting';
import type { Observation } from './watch';

export const LAYERS = ['cpu', 'memory', 'storage'] as const;
const MAX_ROWS = 10;

type Facts = Partial<CpuFacts & MemoryFacts & StorageFacts>;
type Figure = [label: string, value: number | undefined, unit: Unit, healthy?: string];

const FIGURES: Record<(typeof LAYERS)[number], (facts: Facts) => Figure[]> = {
  cpu: (facts) => [
    ['In the run queue', facts.runQueueMs, 'ms', 'a few percent of the time'],
    ['Quota periods throttled', facts.cpuQuotaHitPercent, 'percent', 'none'],
    ['CPUs used by others', facts.otherCpuPercent, 'percent'],
    ['Migrations', facts.cpuMigrations, 'count', 'a few a second'],
    ['Context switches', facts.contextSwitches, 'count'],
  ],
  memory: (facts) => [
    ['Lost to reclaim', facts.reclaimMs, 'ms', 'none'],
    ['Limit reached, times', facts.memoryLimitHits, 'count'],
    ['Evicted and read again', facts.refaultBytes, 'bytes', 'none'],
    ['Read from swap', facts.swapInBytes, 'bytes', 'none'],
  ],
  storage: (facts) => [
    ['Paused for writeback', facts.writebackPauseMs, 'ms', 'none'],
    ['Waiting for the disk', facts.diskWaitMs, 'ms'],
    ['One request', facts.diskLatencyMs, 'ms', 'under 2 ms on an SSD'],
    ['Dirtied on the host', facts.dirtiedBytes, 'bytes'],
  ],
};

/** A figure that was not measured is left out. */
export function figureBlocks(figures: readonly Figure[]): Block[] {
  return figures.flatMap(([label, value, unit, healthy]) =>
    value !== undefined && Number.isFinite(value) ? [{ kind: 'figure', label, value, unit, healthy }] : [],
  );
}

export function layerFigures(layer: (typeof LAYERS)[number] | undefined, facts: Facts): Block[] {
  return layer ? figureBlocks(FIGURES[layer](facts)) : [];
}

const unlessEmpty = (table: BlockOf<'table'>): Block[] => (table.rows.length > 0 ? [table] : []);

export function waitTable({ waits = [] }: Observation): Block[] {
  const rows = waits
    .filter(({ type, event, ms }) => type && type !== 'Activity' && event !== 'ClientRead' && ms > 0)
    .sort((a, b) => b.ms - a.ms)
    .slice(0, MAX_ROWS)
    .map(({ type, event, role, ms }) => [`${type}: ${event}`, role === 'worker' ? 'workers' : 'backend', ms]);
  const columns = [
    { label: 'Wait event' },
    { label: 'Of' },
    { label: 'Time, by sampling', unit: 'ms' as const },
  ];
  return unlessEmpty({ kind: 'table', title: 'What PostgreSQL said it waited for', columns, rows });
}

export function diskTable({ counters }: Observation): Block[] {
  const mean = (ms: number, requests: number): number | null => (requests > 0 ? ms / requests : null);
  return unlessEmpty({
    kind: 'table',
    title: 'The disks meanwhile',
    columns: [
      { label: 'Device' },
      { label: 'Read', unit: 'bytes' },
      { label: 'One read', unit: 'ms' },
      { label: 'Written', unit: 'bytes' },
      { label: 'One write', unit: 'ms' },
    ],
    rows: (counters ? diskActivityOf(counters) : [])
      .slice(0, MAX_ROWS)
      .map((disk) => [
        disk.name,
        disk.readBytes,
        mean(disk.readMs, disk.reads),
        disk.writeBytes,
        mean(disk.writeMs, disk.writes),
      ]),
  });
}

// What the watched run shows below its bar: the wait events, and the figures of one layer for a deeper playbook.
import type { Block, BlockOf } from '../../record/blocks';
import { sum } from '../../statistics';
import { figureBlocks, type Figure } from '../figures';
import type { MemoryFacts } from '../memory/reclaim';
import type { CpuFacts } from '../cpu/waiting';
import { diskActivityOf } from '../../attribution/disk-activity';
import type { StorageFacts } from '../storage/waiting';
import type { Activity } from '../../attribution/activity';

export const VIEWS = ['cpu', 'memory', 'storage', 'steal', 'threads'] as const;
type View = (typeof VIEWS)[number];
const MAX_ROWS = 10;

type Facts = Partial<CpuFacts & MemoryFacts & StorageFacts>;

const FIGURES: Record<Exclude<View, 'threads'>, (facts: Facts) => Figure[]> = {
  cpu: (facts) => [
    ['In the run queue', facts.runQueueMs, 'ms', 'a few percent of the time'],
    ['Quota periods throttled', facts.cpuQuotaHitPercent, 'percent', 'none'],
    ['CPUs used by others', facts.otherCpuPercent, 'percent'],
    ['Migrations', facts.cpuMigrations, 'count', 'a few a second'],
    ['Context switches', facts.contextSwitches, 'count'],
  ],
  steal: (facts) => [
    ['Steal time', facts.cpuStealPercent, 'percent', 'under 2%'],
    ['What it cost', facts.cpuStealMs, 'ms'],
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

function stateBlocks({ main }: Activity): Block[] {
  if (!main?.sampledMs) return [];
  const blockedMs = sum([...main.blocked.values()]);
  const states = {
    'R: running, or ready to': main.runnableMs,
    'S: asleep': main.sampledMs - main.runnableMs - blockedMs,
    'D: held by the kernel': blockedMs,
  };
  const bars = Object.entries(states).map(([label, ms]) => ({
    label,
    value: Math.max(0, (100 * ms) / main.sampledMs),
  }));
  const title =
    main.count > 1 ? `States of its ${main.count} threads, by sampling` : 'Its states, by sampling';
  return [{ kind: 'bars', title, unit: 'percent', bars }];
}

export function leadingBlocks(view: View | undefined, facts: Facts, activity: Activity): Block[] {
  if (view === 'threads') return stateBlocks(activity);
  return view ? figureBlocks(FIGURES[view](facts)) : [];
}

const unlessEmpty = (table: BlockOf<'table'>): Block[] => (table.rows.length > 0 ? [table] : []);

export function waitTable({ waits = [] }: Activity): Block[] {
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

export function diskTable({ counters }: Activity): Block[] {
  const mean = (ms: number, requests: number): number | string => (requests > 0 ? ms / requests : 'none');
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

// Constructed records that hold every kind of block, status and finding, which no single real run does.
import { correctedPlan } from '../../src/plan/correct';
import { readPlan } from '../../src/plan/read';
import type { Block } from '../../src/record/blocks';
import {
  type Evidence,
  type Finding,
  type Investigation,
  investigationSchema,
  type Step,
} from '../../src/record/investigation';

export function step(id: string, fields: Partial<Step> = {}): Step {
  const teaching = { why: 'The vDSO spares a system call.', howToRead: 'Look for the widest bar.' };
  const answer = { facts: {}, blocks: [], evidence: [] };
  return {
    id,
    question: `What about ${id}?`,
    ...teaching,
    impact: 'reads',
    runs: 'cat /proc/stat',
    status: 'done',
    ...answer,
    ...fields,
  };
}

export function finding(id: string, fields: Partial<Finding> = {}): Finding {
  const words = { title: `Cause ${id}`, headline: `Headline ${id}`, message: `Message ${id}.` };
  const severity = (fields.verdict ?? 'found') === 'found' ? 'warning' : 'info';
  return { id, ...words, verdict: 'found', severity, remedies: [], steps: [], ...fields };
}

export function evidence(command: string, output: string, fields: Partial<Evidence> = {}): Evidence {
  return { name: 'output', kind: 'command', command, output, exitCode: 0, durationMs: 12, ...fields };
}

export function record(fields: Partial<Investigation> = {}): Investigation {
  return investigationSchema.parse({
    formatVersion: 1,
    id: 'constructed',
    pgplumbVersion: '0.1.0',
    startedAt: '2026-03-01T09:30:00.000Z',
    status: 'done',
    playbook: { id: 'triage', title: 'Why is this slow?', summary: 'Finds where the time goes.' },
    target: { name: 'db1', shell: 'ssh', serverVersion: '15.4 (Debian 15.4-1)' },
    subject: { kind: 'statement', sql: 'SELECT count(*) FROM cheap UNION ALL SELECT 1 FROM costly' },
    steps: [],
    findings: [],
    ...fields,
  });
}

export function flame(stacks: Record<string, number>): Block {
  const weighted = Object.entries(stacks).map(([stack, weight]) => ({ stack, weight }));
  return { kind: 'flame', title: 'Where the CPU went', unit: 'count', stacks: weighted };
}

function explained(times?: [append: number, cheap: number, costly: number], executionMs = 50): string {
  const node = (type: string, rows: number, ms: number | undefined, more: object) => ({
    'Node Type': type,
    'Total Cost': rows,
    'Plan Rows': 1500,
    'Actual Rows': rows,
    'Actual Loops': 1,
    ...(times && { 'Actual Startup Time': 0, 'Actual Total Time': ms }),
    ...more,
  });
  const scan = (name: string, rows: number, ms?: number) =>
    node('Seq Scan', rows, ms, {
      'Relation Name': name,
      Alias: name,
      'Parent Relationship': 'Member',
      Filter: '(id > 0)',
    });
  const Plans = [scan('cheap', 60_000, times?.[1]), scan('costly', 1500, times?.[2])];
  const Plan = node('Aggregate', 1, times?.[0], { Strategy: 'Plain', Plans });
  return JSON.stringify([{ Plan, 'Planning Time': 0.2, 'Execution Time': executionMs }]);
}

/** The timer makes the cheap scan look hottest. */
export const misleadingPlan = () =>
  correctedPlan({
    timed: [0, 1, 2, 3, 4].map((run) => explained([170 + run, 74, 27], 170 + run)),
    untimed: [0, 1, 2, 3, 4].map((run) => explained(undefined, 50 - run / 2)),
  });

/** An Append over pairs of nodes, of which the one over `part_200` takes most of the time. */
export function largePlan(pairs = 250) {
  const actual = (ms: number) =>
    `(cost=0.00..10.00 rows=10 width=4) (actual time=0.001..${ms.toFixed(3)} rows=10 loops=1)`;
  const branches = Array.from({ length: pairs }, (_, part) => {
    const ms = part === 200 ? 800 : 0.5;
    return `  ->  Materialize  ${actual(ms + 0.1)}\n        ->  Seq Scan on part_${part}  ${actual(ms)}`;
  });
  return readPlan([`Append  ${actual(1000)}`, ...branches, 'Execution Time: 1000.500 ms'].join('\n'));
}

const CHARTS: Block[] = [
  { kind: 'figure', label: 'One read', value: 1245, unit: 'ns', healthy: 'under 100 ns', tone: 'bad' },
  { kind: 'figure', label: 'Clocksource', value: 'hpet' },
  { kind: 'text', text: 'The kernel chose `hpet`.\n\nIt had dropped the TSC.' },
  {
    kind: 'bars',
    title: 'Three ways to run it',
    unit: 'ms',
    bars: [
      { label: 'TIMING OFF', value: 12, low: 11, high: 14 },
      { label: 'TIMING ON', value: 36, low: 33, high: 41, tone: 'bad' },
      { label: 'On a healthy host', value: 18, reference: true },
    ],
  },
  {
    kind: 'stack',
    title: 'Where the time went',
    unit: 'ms',
    parts: [
      { label: 'Planning', value: 0 },
      { label: 'User CPU', value: 200 },
      { label: 'Waiting for the quota', value: 750 },
      { label: 'Unexplained', value: 50, remainder: true },
    ],
  },
  {
    kind: 'table',
    title: 'Busiest processes',
    columns: [{ label: 'Process' }, { label: 'PID' }, { label: 'CPU', unit: 'percent' }],
    rows: [
      ['logger', 12345, 81],
      ['postgres', 977, null],
    ],
  },
  {
    kind: 'listing',
    title: 'The kernel log',
    lines: [
      { text: '[ 1.0] booted' },
      { text: '[90.1] Switched to clocksource hpet', marked: true, note: 'The demotion' },
    ],
  },
  flame({
    'postgres;ExecScan;heap_getnext': 50,
    'postgres;ExecScan;read;vfs_read_[k]': 20,
    'logger;flush;posix_fadvise;fadvise64_[k]': 30,
  }),
];

export function everything(): Investigation {
  const repeats = Array.from({ length: 40 }, (_, run) =>
    evidence(`cat /proc/file${run % 8}`, `sample ${run}\n`),
  );
  const remedies = [
    { label: 'Docker', text: 'Raise the limit with `--cpus`.', code: 'docker update --cpus 2 db' },
    { label: 'Kubernetes', text: 'Raise `limits.cpu`, or remove it and keep the request.' },
  ];
  return record({
    steps: [
      step('charts', { blocks: CHARTS, evidence: repeats, facts: { clockReadNs: 1245 } }),
      step('plan', {
        impact: 'runs-statement',
        plan: misleadingPlan(),
        evidence: [evidence('EXPLAIN SELECT 1', '[]', { kind: 'sql' })],
      }),
      step('perf', {
        status: 'unavailable',
        impact: 'attaches',
        reason: 'perf is not installed. Install `linux-perf`.',
      }),
      step('log', { status: 'skipped', reason: 'The clock never changed.' }),
      step('gdb', { status: 'failed', reason: 'gdb printed nothing.' }),
    ],
    findings: [
      finding('quota', {
        headline: 'A CPU quota holds it back',
        message: 'Its cgroup was throttled for 750 ms.',
        costMs: 750,
        remedies,
        steps: ['charts'],
        playbook: 'cpu-scheduling',
      }),
      finding('scan', { steps: ['plan'], node: 2, costMs: 20 }),
      finding('note', { severity: 'info' }),
      finding('steal', { verdict: 'unknown', steps: ['perf'], playbook: 'hypervisor' }),
      finding('locks', { verdict: 'ruled-out', steps: ['charts'] }),
    ],
  });
}

const FIXED_FIELDS = new Set([
  'kind',
  'unit',
  'tone',
  'status',
  'impact',
  'verdict',
  'severity',
  'shell',
  'basis',
  'startedAt',
]);

/** The same record with `suffix` after every string that is free text. */
export function tainted(original: Investigation, suffix: string): Investigation {
  const taint = (key: string, value: unknown) =>
    typeof value === 'string' && !FIXED_FIELDS.has(key) ? value + suffix : value;
  return investigationSchema.parse(JSON.parse(JSON.stringify(original, taint)));
}

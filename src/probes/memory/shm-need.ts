// How much shared memory does the plan need? Parallel hash joins keep their tables in it.
import * as z from 'zod';
import { executionEvidence, queryEvidence, requireEvidence, rowsOf } from '../../sampling/evidence';
import { defineProbe } from '../probe';
import { figureBlocks } from '../figures';
import { megabytesWithin } from './sizes';

const SETTINGS_SQL = `SELECT pg_size_bytes(current_setting('work_mem')) AS work_mem,
       current_setting('hash_mem_multiplier') AS multiplier,
       current_setting('parallel_leader_participation') AS leader_works,
       quote_ident(session_user) AS role, quote_ident(current_database()) AS database`;

/** A row's headers in a hash table, and its bucket, with the table half full at worst. */
const ROW_OVERHEAD_BYTES = 48;
/** Each worker sends its rows through a queue of 64 kB, beside a copy of the plan and the settings. */
const WORKER_BYTES = 128 * 1024;
const LEAST_RUN_BYTES = 128 * 1024 * 1024;

interface Node {
  'Node Type': string;
  'Parallel Aware'?: boolean;
  'Workers Planned'?: number;
  'Plan Rows': number;
  'Plan Width': number;
  Plans?: Node[];
}

interface Need {
  node: string;
  expectedBytes: number;
  mostBytes: number;
}

function needsOf(node: Node, hashMemoryBytes: number, leaderWorks: boolean, workersAbove = 0): Need[] {
  const workers = node['Workers Planned'] ?? workersAbove;
  const below = (node.Plans ?? []).flatMap((child) => needsOf(child, hashMemoryBytes, leaderWorks, workers));
  if (node['Workers Planned']) {
    const bytes = workers * WORKER_BYTES;
    return [
      { node: `${node['Node Type']}, ${workers} workers`, expectedBytes: bytes, mostBytes: bytes },
      ...below,
    ];
  }
  if (node['Node Type'] !== 'Hash' || !node['Parallel Aware']) return below;
  // The planner states rows for one process, and counts the leader for less with each worker.
  const rows = node['Plan Rows'] * (workers + (leaderWorks ? Math.max(0, 1 - 0.3 * workers) : 0));
  // Beyond this the join goes to disk in batches.
  const mostBytes = hashMemoryBytes * (workers + 1);
  const expectedBytes = Math.min(mostBytes, rows * (node['Plan Width'] + ROW_OVERHEAD_BYTES));
  return [{ node: 'Parallel Hash', expectedBytes, mostBytes }, ...below];
}

export const shmNeed = defineProbe({
  id: 'shm-need',
  impact: 'reads',
  needs: 'SQL alone',
  runs: 'EXPLAIN without ANALYZE, and the settings work_mem and hash_mem_multiplier',
  subjects: ['statement'],
  facts: z.object({
    shmExpectedBytes: z.number().describe("Shared memory that one run needs, by the planner's estimates"),
    shmMostBytes: z.number().describe('The most that the settings let it take'),
    shmNeededMegabytes: z
      .number()
      .describe(
        'A size of /dev/shm to try: room for two runs at once. Absent where memory is too small for more',
      ),
    shmRole: z.string().describe('The role that ran the statement, quoted for SQL'),
    shmDatabase: z.string().describe('Its database, likewise'),
  }),

  collect: (context) =>
    context.target.database().session(async (session) => {
      context.keep(queryEvidence('settings', await session.query(SETTINGS_SQL)));
      context.keep(executionEvidence('plan', await session.execute('FORMAT JSON')));
    }),

  interpret(evidence, known) {
    const [settings] = rowsOf(requireEvidence(evidence, 'settings'));
    const hashMemoryBytes = Number(settings?.work_mem) * Number(settings?.multiplier);
    const plans = JSON.parse(requireEvidence(evidence, 'plan').output) as { Plan?: Node }[];
    const needs = plans.flatMap(({ Plan }) =>
      Plan ? needsOf(Plan, hashMemoryBytes, settings?.leader_works === 'on') : [],
    );
    const total = (key: 'expectedBytes' | 'mostBytes'): number =>
      needs.reduce((bytes, need) => bytes + need[key], 0);
    const [shmExpectedBytes, shmMostBytes] = [total('expectedBytes'), total('mostBytes')];
    // Estimates can be far too low, so the present size is doubled at least.
    const leastBytes = Math.max(shmExpectedBytes, Number(known.facts.shmSizeBytes ?? 0));
    const facts = {
      shmExpectedBytes,
      shmMostBytes,
      shmNeededMegabytes: megabytesWithin({
        wantedBytes: 2 * Math.max(leastBytes, LEAST_RUN_BYTES),
        leastBytes,
        mostBytes: Number(known.facts.shmRoomBytes ?? Infinity),
      }),
      shmRole: settings?.role ?? undefined,
      shmDatabase: settings?.database ?? undefined,
    };
    if (needs.length === 0) {
      return {
        facts,
        blocks: [
          { kind: 'text', text: 'The plan is not parallel, so it takes no shared memory of its own.' },
        ],
      };
    }
    return {
      facts,
      blocks: [
        ...figureBlocks([
          ['One run needs about', facts.shmExpectedBytes, 'bytes'],
          ['The settings allow', facts.shmMostBytes, 'bytes'],
        ]),
        {
          kind: 'table',
          title: 'Nodes that use shared memory',
          columns: [
            { label: 'Node' },
            { label: 'Expected', unit: 'bytes' },
            { label: 'At most', unit: 'bytes' },
          ],
          rows: needs.map(({ node, expectedBytes, mostBytes }) => [node, expectedBytes, mostBytes]),
        },
      ],
    };
  },
});

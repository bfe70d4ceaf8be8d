// What the server could not give the plan, and what it did around it.
import { type Advisor, BLOCK_BYTES, eachNode, whyNoBlocks, whyNotRun } from '../advisor';
import { buildPlan } from '../build';
import { figureOf } from '../context';
import { labelOf } from '../label';
import { bytes, count, ms, named } from '../wording';

/** The kernel's cache gives a block in a few microseconds, and storage takes longer. */
const STORAGE_BLOCK_MS = 0.02;

const FEWER_BLOCKS =
  'Read fewer blocks, with a more selective or covering index. Data that is read often needs more memory, or `pg_prewarm` after a restart.';

export const coldReads: Advisor = {
  id: 'cold-reads',
  title: 'Cold reads',
  ruledOut: 'No costly node read much from outside `shared_buffers`.',
  blindSpot: whyNoBlocks,
  advise(context) {
    const { coldRun, wholeMs } = context;
    if (coldRun && coldRun.diskWaitMs >= Math.max(50, wholeMs)) {
      return [
        {
          ms: coldRun.diskWaitMs,
          // The kernel's counters say whether the disk is to blame.
          unproven: true,
          headline: 'The first run met a cold cache',
          message: `The first run took ${ms(coldRun.ms)}, of which it waited ${ms(coldRun.diskWaitMs)} for files. The next took ${ms(wholeMs)}.`,
          remedies: [{ text: FEWER_BLOCKS }],
        },
      ];
    }
    // Later runs find in the cache what the first one read.
    const first = context.firstRun ? buildPlan(context.firstRun) : context.plan;
    const when = context.firstRun ? 'In the first run, ' : '';
    return context.nodes.flatMap((node) => {
      const { label, buffers, ioMs, selfMs = context.selfMs(node) } = first.nodes[node.index] ?? {};
      if (label !== labelOf(node) || !buffers || buffers.read < 100) return [];
      const fromStorage =
        ioMs !== undefined && ioMs >= STORAGE_BLOCK_MS * buffers.read && ioMs >= 0.25 * selfMs;
      if (!fromStorage && (buffers.read < 1000 || buffers.read < buffers.hit)) return [];
      const size = bytes(buffers.read * BLOCK_BYTES);
      const wait = ioMs ? `and waited ${ms(ioMs)} for them` : "from storage or the kernel's cache";
      return {
        node,
        ms: ioMs || selfMs,
        unproven: !fromStorage,
        headline: `${size} read from ${fromStorage ? 'storage' : 'outside shared_buffers'}`,
        message: `${when}${named(node)} read ${count(buffers.read)} blocks (${size}) that were not in \`shared_buffers\`, ${wait}.`,
        remedies: [
          ioMs
            ? { text: FEWER_BLOCKS }
            : { text: 'To see what the reads cost, have a superuser turn `track_io_timing` on.' },
        ],
      };
    });
  },
};

export const workersNotLaunched: Advisor = {
  id: 'workers-not-launched',
  title: 'Parallel workers not launched',
  ruledOut: 'No costly node ran short of the workers planned for it.',
  advise: eachNode(['Gather', 'Gather Merge'], (node, context) => {
    const { planned = 0, launched = planned } = context.shown(node)?.workers ?? {};
    if (launched >= planned || figureOf(node, 'Actual Loops') === 0) return undefined;
    const { max_parallel_workers: parallel, max_worker_processes: processes } =
      context.catalogue?.settings ?? {};
    const limits = parallel && processes ? ` They are ${parallel.value} and ${processes.value} here.` : '';
    return {
      node,
      ms: context.subtreeMs(node) * (1 - (launched + 1) / (planned + 1)),
      headline: `${launched} of ${planned} parallel workers started`,
      message: `${named(node)} was planned for ${planned} ${planned === 1 ? 'worker' : 'workers'} and got ${launched}.`,
      remedies: [
        {
          text: `All sessions share \`max_parallel_workers\`, within \`max_worker_processes\`.${limits} Raise them if the host has idle CPUs, or run fewer parallel queries at once.`,
        },
      ],
    };
  }),
};

/** Starting and ending a plan take well under a millisecond, unless it has thousands of nodes. */
const LONG_OUTSIDE_MS = 20;

export const unexplainedTime: Advisor = {
  id: 'unexplained-time',
  title: "Time outside the plan's nodes",
  ruledOut: "The plan's nodes, triggers and JIT account for the time.",
  blindSpot: (context) =>
    whyNotRun(context) ??
    (context.plan.basis === 'time' ? undefined : 'Only a timed plan shows it. Use `EXPLAIN ANALYZE`.'),
  advise: ({ plan, wholeMs }) =>
    plan.outside.flatMap(({ kind, share, correctedShare = share }) => {
      const outsideMs = (wholeMs * correctedShare) / 100;
      if (kind !== 'executor' || outsideMs < LONG_OUTSIDE_MS || correctedShare < 50) return [];
      return {
        ms: outsideMs,
        headline: `${ms(outsideMs)} passed outside the plan's nodes`,
        message: `The nodes account for ${ms(wholeMs - outsideMs)} of the ${ms(wholeMs)}. The rest passed before the first node began, or after the last had ended.`,
        remedies: [
          {
            text: 'Look for what happens then: opening and locking many partitions, a function that picks them, connecting to a foreign server, loading JIT, or deleting large temporary files.',
          },
        ],
      };
    }),
};

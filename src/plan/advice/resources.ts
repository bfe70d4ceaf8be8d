// What the server could not give the plan: pages in its cache, and parallel workers.
import { buildPlan } from '../build';
import { labelOf } from '../label';
import { type Advisor, BLOCK_BYTES, bytes, count, eachNode, figureOf, ms, named } from './scene';

/** The kernel's cache gives a block in a few microseconds, and storage takes longer. */
const STORAGE_BLOCK_MS = 0.02;

export const coldReads: Advisor = {
  id: 'cold-reads',
  blindSpot: ({ plan }) =>
    plan.executed && plan.nodes[0]?.buffers
      ? undefined
      : 'The plan shows no buffers. Use `EXPLAIN (ANALYZE, BUFFERS)`.',
  advise(scene) {
    // Later runs find in the cache what the first one read.
    const first = scene.firstRun ? buildPlan(scene.firstRun) : scene.plan;
    const when = scene.firstRun ? 'In the first run, ' : '';
    return scene.nodes.flatMap((node) => {
      const { label, buffers, ioMs, selfMs = scene.selfMs(node) } = first.nodes[node.index] ?? {};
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
        remedy: ioMs
          ? 'Read fewer blocks, with a more selective or covering index. Data that is read often needs more memory, or `pg_prewarm` after a restart.'
          : 'Turn on I/O timing, which takes a superuser, to see what the reads cost.',
        code: ioMs ? undefined : 'SET track_io_timing = on;',
      };
    });
  },
};

export const workersNotLaunched: Advisor = {
  id: 'workers-not-launched',
  advise: eachNode(['Gather', 'Gather Merge'], (node, scene) => {
    const { planned = 0, launched = planned } = scene.shown(node)?.workers ?? {};
    if (launched >= planned || figureOf(node, 'Actual Loops') === 0) return undefined;
    const { max_parallel_workers: parallel, max_worker_processes: processes } = scene.settings ?? {};
    const limits = parallel && processes ? ` They are ${parallel} and ${processes} here.` : '';
    return {
      node,
      ms: scene.subtreeMs(node) * (1 - (launched + 1) / (planned + 1)),
      headline: `${launched} of ${planned} parallel workers started`,
      message: `${named(node)} was planned for ${planned} ${planned === 1 ? 'worker' : 'workers'} and got ${launched}.`,
      remedy: `All sessions share \`max_parallel_workers\`, within \`max_worker_processes\`.${limits} Raise them if the host has idle CPUs, or run fewer parallel queries at once.`,
    };
  }),
};

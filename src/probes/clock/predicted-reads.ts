// How often should one timed execution read the clock? The plan alone tells.
import * as z from 'zod';
import { Unavailable } from '../../errors';
import { predictClockReads } from '../../plan/clock-reads';
import { defineProbe } from '../probe';

export const predictedReads = defineProbe({
  id: 'predicted-clock-reads',
  impact: 'reads',
  needs: 'A plan from an earlier step',
  runs: 'Nothing: 2 × (rows + 1) × loops, added up over the nodes of the plan',
  subjects: ['statement', 'plan'],
  facts: z.object({
    predictedClockReads: z.number().describe('Clock reads in one timed execution, by the plan'),
  }),

  collect: () => Promise.resolve(),

  interpret(_evidence, { plan }) {
    if (plan?.nodes[0]?.loops === undefined)
      throw new Unavailable('No earlier step ran the statement for a plan.');
    const predictedClockReads = predictClockReads(plan);
    const busiest = plan.nodes
      .map(({ label, rows = 0, loops = 0 }) => ({ label, rows, loops }))
      .sort((a, b) => (b.rows + 1) * b.loops - (a.rows + 1) * a.loops)
      .slice(0, 5);
    return {
      facts: { predictedClockReads },
      blocks: [
        { kind: 'figure', label: 'Clock reads predicted', value: predictedClockReads, unit: 'count' },
        {
          kind: 'table',
          title: 'The nodes that return most rows',
          columns: [{ label: 'Node' }, { label: 'Rows', unit: 'count' }, { label: 'Loops', unit: 'count' }],
          rows: busiest.map(({ label, rows, loops }) => [label, rows, loops]),
        },
      ],
    };
  },
});

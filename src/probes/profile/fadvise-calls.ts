// How often does anything on the host tell the kernel to drop a file's cached pages?
import * as z from 'zod';
import { Unavailable } from '../../errors';
import { defineProbe } from '../probe';
import { countBriefly, countsOf } from './counting';
import { hostWithPerf } from './recording';

/** arm64 names the tracepoint `fadvise64_64`. */
const EVENT = 'syscalls:sys_enter_fadvise64*';
const DONTNEED = 'advice==4';

export const fadviseCalls = defineProbe({
  id: 'fadvise-calls',
  impact: 'attaches',
  needs: 'A shell, perf and root',
  runs: `perf stat -a -e ${EVENT} --filter ${DONTNEED}`,
  subjects: ['statement', 'backend', 'process', 'host'],
  pace: 'timed',
  facts: z.object({
    dontneedCallsPerSecond: z.number().describe('fadvise calls with DONTNEED, on the whole host'),
    otherFadviseCallsPerSecond: z
      .number()
      .describe('fadvise calls with any other advice, such as to read ahead'),
  }),

  async collect(context) {
    const host = await hostWithPerf(context, "count the host's system calls");
    const counted = ['-a', '-e', EVENT, '--filter', DONTNEED, '-e', EVENT];
    await countBriefly(context, host, { minSeconds: 1, maxSeconds: 3 }, () => counted);
  },

  interpret(evidence) {
    const { counts, seconds } = countsOf(evidence);
    const [dontneed, all] = [counts[0]?.count, counts.at(-1)?.count];
    if (dontneed === undefined || all === undefined || !(seconds > 0)) {
      throw new Unavailable('perf did not count the fadvise calls.');
    }
    const [dropping, other] = [dontneed / seconds, Math.max(0, all - dontneed) / seconds];
    return {
      facts: { dontneedCallsPerSecond: dropping, otherFadviseCallsPerSecond: other },
      blocks: [
        {
          kind: 'figure',
          label: 'DONTNEED calls a second',
          value: dropping,
          unit: 'count',
          healthy: 'under 100',
          tone: dropping < 100 ? 'good' : 'bad',
        },
        {
          kind: 'figure',
          label: 'Other advice, a second',
          value: other,
          unit: 'count',
          healthy: 'any number',
        },
      ],
    };
  },
});

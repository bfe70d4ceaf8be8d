// How many names does the kernel remember, and how many of those are of files that do not exist?
import * as z from 'zod';
import { Unavailable } from '../../errors';
import { parseDentryState } from '../../parsers/dentry-state';
import { hostFilesOf, keepHostFiles } from '../../sampling/host-files';
import { defineProbe } from '../probe';

const STATE = '/proc/sys/fs/dentry-state';

export const dentryCache = defineProbe({
  id: 'dentry-cache',
  impact: 'reads',
  needs: 'A shell, or a superuser',
  runs: `cat ${STATE}`,
  subjects: ['statement', 'backend', 'process', 'host'],
  pace: 'anytime',
  facts: z.object({
    dentries: z.number().describe('Names in the dentry cache, which all containers share'),
    negativeDentries: z.number().describe('Those of them that name no file'),
  }),

  collect: (context) => keepHostFiles(context, 'state', [STATE]),

  interpret(evidence) {
    const state = parseDentryState(hostFilesOf(evidence, 'state').get(STATE) ?? '');
    if (!state) throw new Unavailable(`${STATE} cannot be read here.`);
    const { dentries, negative } = state;
    return {
      facts: { dentries, negativeDentries: negative },
      blocks: [
        { kind: 'figure', label: 'Names remembered', value: dentries, unit: 'count' },
        {
          kind: 'figure',
          label: 'Of files that do not exist',
          value: negative ?? 'unknown',
          unit: 'count',
          healthy: 'under 100,000 for each GB of memory',
        },
      ],
    };
  },
});

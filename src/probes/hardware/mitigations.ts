// Which of the CPU's flaws does the kernel work around?
import * as z from 'zod';
import { Unavailable } from '../../errors';
import { parseVulnerability } from '../../parsers/cpu-vulnerability';
import { sh } from '../../target/quote';
import { ifAvailable, keepCommand, keepQuery } from '../../sampling/evidence';
import { hostFilesOf } from '../../sampling/host-files';
import { defineProbe } from '../probe';

const FOLDER = '/sys/devices/system/cpu/vulnerabilities';
const FILES = 'vulnerabilities';
const BY_SQL = `SELECT path, pg_read_file(path, 0, 4096) AS content
FROM pg_ls_dir('${FOLDER}') AS name, concat('${FOLDER}/', name) AS path ORDER BY path`;

export const mitigations = defineProbe({
  id: 'mitigations',
  impact: 'reads',
  needs: 'A shell, or a superuser',
  runs: `grep . ${FOLDER}/*`,
  subjects: ['statement', 'backend', 'process', 'host'],
  pace: 'anytime',
  facts: z.object({
    activeMitigations: z.array(z.string()).describe('The flaws that the kernel works around'),
    entryMitigations: z
      .string()
      .describe('Those that add work to every system call, in words; empty if none'),
    clearsCpuBuffers: z.boolean().describe('The kernel runs verw on each return to user space'),
  }),

  async collect(context) {
    try {
      await keepCommand(context, FILES, { script: sh`grep -Hs '' ${FOLDER}/*` });
    } catch (noShell) {
      if (!(noShell instanceof Unavailable) || !(await ifAvailable(() => keepQuery(context, FILES, BY_SQL))))
        throw noShell;
    }
  },

  interpret(evidence) {
    const flaws = [...hostFilesOf(evidence, FILES)].map(([path, text]) => {
      const name = path.slice(FOLDER.length + 1);
      return { name, text, ...parseVulnerability(name, text) };
    });
    if (flaws.length === 0)
      throw new Unavailable(`The kernel lists nothing in ${FOLDER}. Linux does from 4.15.`);
    const active = flaws.filter(({ mitigated }) => mitigated);
    const onEntry = flaws.filter(({ taxesEntry }) => taxesEntry);
    return {
      facts: {
        activeMitigations: active.map(({ name }) => name),
        entryMitigations: new Intl.ListFormat('en-GB').format(onEntry.map(({ name }) => `\`${name}\``)),
        clearsCpuBuffers: flaws.some(({ clearsBuffers }) => clearsBuffers),
      },
      blocks: [
        { kind: 'figure', label: 'Mitigations in force', value: active.length, unit: 'count' },
        {
          kind: 'figure',
          label: 'Paid on every system call',
          value: onEntry.length,
          unit: 'count',
          healthy: 'none, on a recent CPU',
        },
        {
          kind: 'listing',
          title: FOLDER,
          lines: flaws.map(({ name, text, taxesEntry }) => ({
            text: `${name}: ${text}`,
            ...(taxesEntry && { marked: true }),
          })),
        },
      ],
    };
  },
});

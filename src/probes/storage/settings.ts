// When does the kernel write dirty pages out, and what may the database do about it?
import * as z from 'zod';
import { IO_FILES } from '../../parsers/cgroup-io';
import type { Block } from '../../record/blocks';
import type { Evidence } from '../../record/investigation';
import { findEvidence, ifAvailable, keepQuery, rowsOf } from '../../sampling/evidence';
import { hostFilesOf, keepHostFiles } from '../../sampling/host-files';
import { defineProbe } from '../probe';
import { pageBytesOf } from '../../sampling/counters';
import type { Files } from '../../sampling/timeline';
import { figureBlocks } from '../figures';
import { cgroupPaths, keepServerProcess, processOf } from '../../sampling/process';
import { dirtyLevelsOf } from '../../attribution/dirty-levels';
import { ioCapsOf } from './disks';
import { describeCap } from './waiting';

const SYSCTLS = [
  'dirty_background_bytes',
  'dirty_background_ratio',
  'dirty_bytes',
  'dirty_ratio',
  'dirty_expire_centisecs',
];
const pathOf = (sysctl: string): string => `/proc/sys/vm/${sysctl}`;

const FLUSH_SQL = String.raw`SELECT name, current_setting(name) AS value FROM pg_settings WHERE name LIKE '%\_flush\_after' ORDER BY name`;

function settingRows(evidence: readonly Evidence[], files: Files): string[][] {
  const flush = findEvidence(evidence, 'flush');
  return [
    ...SYSCTLS.flatMap((name) =>
      files.has(pathOf(name)) ? [[`vm.${name}`, files.get(pathOf(name)) ?? '']] : [],
    ),
    ...(flush ? rowsOf(flush) : []).map(({ name, value }) => [name ?? '', value ?? '']),
    ...ioCapsOf(processOf(evidence), files).map((cap) => [cap.path, describeCap(cap)]),
  ];
}

export const writebackSettings = defineProbe({
  id: 'writeback-settings',
  impact: 'reads',
  needs: "SQL alone for PostgreSQL's settings; a shell or a superuser for the kernel's",
  runs: "cat /proc/sys/vm/dirty_* /proc/vmstat, the cgroups' io.max, and PostgreSQL's *_flush_after settings",
  subjects: ['statement', 'backend', 'process', 'host'],
  facts: z.object({}),

  async collect(context) {
    const flush = await ifAvailable(() => keepQuery(context, 'flush', FLUSH_SQL));
    const keepFiles = async (): Promise<void> => {
      const cgroups = cgroupPaths(await keepServerProcess(context), 'blkio', IO_FILES);
      const paths = ['/proc/vmstat', '/proc/meminfo', '/proc/diskstats', ...SYSCTLS.map(pathOf), ...cgroups];
      await keepHostFiles(context, 'files', paths);
    };
    await (flush ? ifAvailable(keepFiles) : keepFiles());
  },

  interpret(evidence) {
    const files = hostFilesOf(evidence, 'files');
    const levels = dirtyLevelsOf(files, pageBytesOf(files));
    const table: Block = {
      kind: 'table',
      title: 'Settings and caps',
      columns: [{ label: 'Name' }, { label: 'Value' }],
      rows: settingRows(evidence, files),
    };
    return {
      facts: {},
      blocks: [
        ...figureBlocks([
          ['Dirty now', levels?.dirtyBytes, 'bytes'],
          ['Writing out starts at', levels?.backgroundBytes, 'bytes'],
          ['Writers are paused from', levels?.pauseBytes, 'bytes'],
          ['Hard limit', levels?.limitBytes, 'bytes'],
        ]),
        table,
      ],
    };
  },
});

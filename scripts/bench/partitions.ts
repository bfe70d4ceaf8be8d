// The size of the record and of the report, for a scan of thousands of partitions.
import { stat } from 'node:fs/promises';
import path from 'node:path';
import { formatFigure } from '../../src/units';
import { pgplumb } from '../../test/lab/cli';
import { scratchFolder } from '../../test/lab/scratch';
import { BASELINE, baselineBuild } from './baseline';
import { ratioOf, type Row } from './row';
import { type Servers, targetFlags, withServers } from './servers';
import { sized } from './size';

const PARTITIONS = sized(3000, 10);
const SETUP = `CREATE TABLE days (day int, device int) PARTITION BY RANGE (day);
  DO $$ BEGIN FOR d IN 1..${PARTITIONS} LOOP
    EXECUTE format('CREATE TABLE days_%s PARTITION OF days FOR VALUES FROM (%s) TO (%s)', d, d, d + 1);
  END LOOP; END $$;
  INSERT INTO days SELECT 1 + g % ${PARTITIONS}, g FROM generate_series(1, ${200 * PARTITIONS}) g; ANALYZE days`;
const QUERY = 'SELECT * FROM days WHERE device = 7';

async function sizesOf(
  playbook: string,
  servers: Servers,
  build?: string,
): Promise<{ bytes: number; lines: number }> {
  const scratch = await scratchFolder('bench');
  try {
    const out = path.join(scratch.path, 'days.plumb.json');
    const args = ['run', playbook, '--sql', QUERY, ...targetFlags(servers), '--out', out];
    const { status, stdout, stderr } = await pgplumb(args, { build });
    if (status !== 0 && status !== 1) throw new Error(stderr);
    return { bytes: (await stat(out)).size, lines: stdout.trimEnd().split('\n').length };
  } finally {
    await scratch.remove();
  }
}

export const partitions = withServers(async (servers) => {
  const baseline = await baselineBuild();
  await servers.client.query(SETUP);
  const rows: Row[] = [];
  for (const playbook of sized(['triage', 'query-plan'], ['triage'])) {
    const [now, before] = [await sizesOf(playbook, servers), await sizesOf(playbook, servers, baseline)];
    const beside = `A build of ${BASELINE}`;
    rows.push(
      {
        work: `Bytes in the record of \`${playbook}\` on ${formatFigure(PARTITIONS, 'count')} partitions`,
        beside,
        ...ratioOf(now.bytes, before.bytes, 'count'),
        target: 'Under 5 million',
        met: now.bytes < 5_000_000,
      },
      { work: 'Lines in its report', beside, ...ratioOf(now.lines, before.lines, 'count') },
    );
  }
  return rows;
});

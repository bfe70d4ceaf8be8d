// How soon triage gives its first result and its verdict, over SSH.
import { formatFigure } from '../../src/units';
import { newRun } from '../../test/investigate';
import { BASELINE, baselineBuild } from './baseline';
import { ratioOf } from './row';
import { queryTaking, runCli, type Servers, withServers } from './servers';
import { mediansOf } from './turns';

/** As in the editor, where the engine is loaded and only the connection is new. */
async function firstResultMs(sql: string, { postgres, sshd }: Servers): Promise<number> {
  let firstAt: number | undefined;
  const started = performance.now();
  const run = await newRun('triage', sql, sshd.target(postgres), {
    onChange: ({ steps }) =>
      void (steps.some(({ status }) => status === 'done') && (firstAt ??= performance.now())),
  });
  await run.all();
  if (firstAt === undefined) throw new Error(`triage gave no result: ${run.record.failure?.message}`);
  return firstAt - started;
}

export const triage = withServers(async (servers) => {
  const baseline = await baselineBuild();
  const sql = await queryTaking(servers, 100);
  const [now, before, first] = await mediansOf([
    async () => (await runCli('triage', sql, servers)).ms,
    async () => (await runCli('triage', sql, servers, baseline)).ms,
    () => firstResultMs(sql, servers),
  ]);
  return [
    {
      work: '`triage` of a 100 ms query, over SSH',
      beside: `A build of ${BASELINE}`,
      ...ratioOf(now, before, 'ms', 0.7),
    },
    {
      work: 'The same: first result',
      measured: formatFigure(first, 'ms'),
      target: 'Within 0.5 s',
      met: first <= 500,
    },
  ];
});

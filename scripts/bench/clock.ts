// explain-overhead over SSH beside an expert's script, from the start of the process to its exit.
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { parseDocument } from 'yaml';
import { installedFile } from '../../src/installation';
import { quote } from '../../src/target/quote';
import { formatFigure } from '../../src/units';
import { STORY_QUERY } from '../../test/investigate';
import { startSshLink } from '../../test/lab/link';
import { runProgram } from '../../test/lab/processes';
import { scratchFolder } from '../../test/lab/scratch';
import { ratioOf } from './row';
import { runCli, withServers } from './servers';
import { elapsedMs, mediansOf } from './turns';

const ROUND_TRIP_MS = 50;

/** A copy of the playbook that runs pg_test_timing on any clock. */
async function copyWithTestTiming(folder: string): Promise<string> {
  const playbook = parseDocument(await readFile(installedFile('playbooks', 'explain-overhead.yaml'), 'utf8'));
  const steps: { probe: string }[] = playbook.toJS().steps;
  playbook.setIn(['steps', steps.findIndex(({ probe }) => probe === 'clock-cost'), 'with'], {
    method: 'auto',
  });
  const file = path.join(folder, 'explain-overhead.yaml');
  await writeFile(file, String(playbook));
  return file;
}

export const clock = withServers(async (servers) => {
  const { postgres, sshd } = servers;
  const script = await readFile(path.join(import.meta.dirname, 'expert.sh'), 'utf8');
  const command = ['sh', '-c', script, 'expert', postgres.socketConninfo, postgres.binDir]
    .map(quote)
    .join(' ');
  const scratch = await scratchFolder('bench');
  const copy = await copyWithTestTiming(scratch.path);
  const { sshConfig, stop } = await startSshLink(sshd, { roundTripMs: ROUND_TRIP_MS });
  const distant = { ...servers, sshd: { ...sshd, sshConfig } };
  const [expert, near, withTestTiming, far] = await mediansOf([
    () => elapsedMs(() => runProgram('ssh', ['-F', sshd.sshConfig, sshd.alias, command])),
    async () => (await runCli('explain-overhead', STORY_QUERY, servers)).ms,
    async () => (await runCli(copy, STORY_QUERY, servers)).ms,
    async () => (await runCli('explain-overhead', STORY_QUERY, distant)).ms,
  ]).finally(() => Promise.all([stop(), scratch.remove()]));
  return [
    {
      work: '`explain-overhead`, all steps, over SSH',
      beside: "An expert's script in one ssh call",
      ...ratioOf(near, expert, 'ms', 0.8),
    },
    {
      work: 'The same, with `pg_test_timing`, as on a slow clock',
      beside: 'The same script',
      ...ratioOf(withTestTiming, expert, 'ms'),
    },
    {
      work: `\`explain-overhead\` with ${ROUND_TRIP_MS} ms of round trip`,
      beside: 'Itself without the delay',
      measured: `${formatFigure(far - near, 'ms')} more`,
      target: 'At most 3 s more',
      met: far - near <= 3000,
    },
  ];
});

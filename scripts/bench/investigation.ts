// Whole investigations over SSH on loopback, from the start of the process to its verdict.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { factsOf } from '../../src/engine/record';
import { parseRecord } from '../../src/record/file';
import type { Investigation } from '../../src/record/investigation';
import { spreadOf } from '../../src/statistics';
import { quote } from '../../src/target/quote';
import { formatFigure } from '../../src/units';
import { newRun, STORY_QUERY } from '../../test/investigate';
import { pgplumb } from '../../test/lab/cli';
import { startSshLink } from '../../test/lab/link';
import { builtPackage } from '../../test/lab/package';
import { type Postgres, startPostgres } from '../../test/lab/postgres';
import { runProgram } from '../../test/lab/processes';
import { type Sshd, startSshd } from '../../test/lab/sshd';
import type { Benchmark, Row } from './row';
import { byTurns, elapsedMs, mediansOf } from './turns';

/** A difference of 3% takes many pairs to see. */
const SAMPLING_PAIRS = 41;
const ROUND_TRIP_MS = 50;

interface Servers {
  postgres: Postgres;
  sshd: Sshd;
}

const ms = (value: number): string => formatFigure(value, 'ms');

async function runCli(playbook: string, sql: string, { postgres, sshd }: Servers): Promise<Investigation> {
  const target = ['--ssh', sshd.alias, '--ssh-config', sshd.sshConfig, '--db', postgres.url];
  const { stdout, stderr } = await pgplumb(['run', playbook, '--sql', sql, ...target, '--yes', '--json']);
  if (!stdout) throw new Error(stderr);
  const record = parseRecord(stdout, playbook);
  // A step that did not run would flatter the figure.
  const idle = record.steps.find(({ status }) => status !== 'done' && status !== 'skipped');
  if (idle || record.failure) throw new Error(`${playbook}: ${idle?.reason ?? record.failure?.message}`);
  return record;
}

async function clockRows(servers: Servers): Promise<Row[]> {
  const { postgres, sshd } = servers;
  const script = await readFile(path.join(__dirname, 'expert.sh'), 'utf8');
  const command = ['sh', '-c', script, 'expert', postgres.socketConninfo, postgres.binDir]
    .map(quote)
    .join(' ');
  const { sshConfig, stop } = await startSshLink(sshd, { roundTripMs: ROUND_TRIP_MS });
  const [expert, near, far] = await mediansOf([
    () => elapsedMs(() => runProgram('ssh', ['-F', sshd.sshConfig, sshd.alias, command])),
    () => elapsedMs(() => runCli('explain-overhead', STORY_QUERY, servers)),
    () =>
      elapsedMs(() => runCli('explain-overhead', STORY_QUERY, { postgres, sshd: { ...sshd, sshConfig } })),
  ]).finally(stop);
  return [
    {
      work: '`explain-overhead`, all steps, over SSH',
      beside: "An expert's script in one ssh call",
      measured: `${(near / expert).toFixed(2)}x (${ms(near)} against ${ms(expert)})`,
      target: 'At most 1.0x',
      met: near <= expert,
    },
    {
      work: `The same, with ${ROUND_TRIP_MS} ms of round trip`,
      beside: 'Itself without the delay',
      measured: `${ms(far - near)} more`,
      target: 'At most 3 s more',
      met: far - near <= 3000,
    },
  ];
}

/** A query that keeps one CPU busy for about this long. */
async function queryTaking(postgres: Postgres, wantedMs: number): Promise<string> {
  const query = (rows: number): string =>
    `SELECT count(*) FROM (SELECT generate_series(1, ${rows})) AS series`;
  const trialRows = 2_000_000;
  const [trialMs] = await mediansOf([() => executionMs(postgres, query(trialRows))]);
  return query(Math.round((trialRows * wantedMs) / trialMs));
}

async function executionMs(postgres: Postgres, sql: string): Promise<number> {
  const [row] = await postgres.sql(`EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) ${sql}`);
  return row['QUERY PLAN'][0]['Execution Time'];
}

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

async function triageRows(servers: Servers): Promise<Row[]> {
  const short = await queryTaking(servers.postgres, 100);
  const long = await queryTaking(servers.postgres, 1000);
  const [verdict, first] = await mediansOf([
    () => elapsedMs(() => runCli('triage', short, servers)),
    () => firstResultMs(short, servers),
  ]);
  const [alone, sampled] = await byTurns(
    [
      () => executionMs(servers.postgres, long),
      async () => Number(factsOf((await runCli('triage', long, servers)).steps).executionMs),
    ],
    SAMPLING_PAIRS,
  );
  const slowdown = spreadOf(sampled.map((value, pair) => value / alone[pair])).median;
  return [
    {
      work: '`triage` of a 100 ms query: verdict',
      measured: ms(verdict),
      target: 'Within 2 s',
      met: verdict <= 2000,
    },
    { work: 'The same: first result', measured: ms(first), target: 'Within 0.5 s', met: first <= 500 },
    {
      work: "A 1 s query under triage's sampling",
      beside: 'The query alone',
      measured: `${slowdown.toFixed(2)}x (the median of ${SAMPLING_PAIRS} pairs, of ${ms(spreadOf(alone).median)} alone)`,
      target: 'At most 1.03x',
      met: slowdown <= 1.03,
    },
  ];
}

export const investigations: Benchmark = async () => {
  await builtPackage();
  const [postgres, sshd] = await Promise.all([startPostgres({ settings: { jit: 'off' } }), startSshd()]);
  try {
    return [...(await clockRows({ postgres, sshd })), ...(await triageRows({ postgres, sshd }))];
  } finally {
    await Promise.all([postgres.stop(), sshd.stop()]);
  }
};

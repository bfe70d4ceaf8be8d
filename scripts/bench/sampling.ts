// What sampling costs a statement, in the first second and at the steady rate, and the size of an hour's watch.
import { setTimeout as sleep } from 'node:timers/promises';
import { factsOf } from '../../src/engine/record';
import { spreadOf } from '../../src/statistics';
import { newRun } from '../../test/investigate';
import { spawnPgplumb } from '../../test/lab/cli';
import { busyHour } from '../../test/sampling/busy-hour';
import { ratioOf, type Row } from './row';
import { queryTaking, type Servers, targetFlags, withServers } from './servers';
import { sized } from './size';
import { byTurns, elapsedMs } from './turns';

/** A difference of 2% takes many pairs to see. */
const PAIRS = 41;
const STEADY_PAIRS = 11;
/** By then the pauses between samples have stopped growing. */
const SETTLING_MS = sized(7000, 0);
const STEADY_MS = sized(2000, 100);
const HOUR_LIMIT_BYTES = 10_000_000;

function slowdownRow(work: string, [sampled, alone]: number[][]): Row {
  const { median, low, high } = spreadOf(sampled.map((ms, pair) => ms / alone[pair]));
  return {
    work,
    beside: 'The query alone',
    measured: `${median.toFixed(2)}x (the median of ${alone.length} pairs, from ${low.toFixed(2)} to ${high.toFixed(2)})`,
    target: 'At most 1.02x',
    met: median <= 1.02,
  };
}

/** Triage's later steps would only run the statement again. */
async function sampledMs(sql: string, { postgres, sshd }: Servers): Promise<number> {
  const run = await newRun('triage', sql, sshd.target(postgres));
  while (run.record.status === 'paused' && !factsOf(run.record.steps).wallMs) await run.next();
  const { wallMs } = factsOf((await run.cancel()).steps);
  if (typeof wallMs !== 'number') throw new Error(`triage timed nothing: ${run.record.failure?.message}`);
  return wallMs;
}

/** The mean, since a median would hide the few runs that a sample falls on. */
async function meanMsOver(ms: number, sql: string, { client }: Servers): Promise<number> {
  const started = performance.now();
  let runs = 0;
  for (; performance.now() - started < ms; runs++) await client.query(sql);
  return (performance.now() - started) / runs;
}

async function watchedMs(sql: string, servers: Servers): Promise<number> {
  const { rows } = await servers.client.query('SELECT pg_backend_pid()::text AS pid');
  const subject = ['--backend', rows[0].pid, '--seconds', '3600'];
  const cli = await spawnPgplumb(['run', 'triage', ...subject, ...targetFlags(servers)]);
  try {
    while (!cli.stderr().includes('Where does the time go?') && cli.child.exitCode === null) await sleep(20);
    await meanMsOver(SETTLING_MS, sql, servers);
    const ms = await meanMsOver(STEADY_MS, sql, servers);
    if (cli.child.exitCode !== null) throw new Error(`The watch ended early. ${cli.stderr()}`);
    return ms;
  } finally {
    cli.child.kill('SIGINT');
    await cli.result;
  }
}

function hourRow(): Row {
  const bytes = JSON.stringify(busyHour().evidence, null, 2).length;
  return {
    work: "Bytes in the samples of an hour's watch of a busy server",
    beside: '10 MB',
    ...ratioOf(bytes, HOUR_LIMIT_BYTES, 'count', 1),
  };
}

export const sampling = withServers(async (servers) => {
  const [short, long] = [await queryTaking(servers, 100), await queryTaking(servers, 1000)];
  const atFirst = await byTurns(
    [() => sampledMs(long, servers), () => elapsedMs(() => servers.client.query(long))],
    PAIRS,
  );
  const steady = await byTurns(
    [() => watchedMs(short, servers), () => meanMsOver(STEADY_MS, short, servers)],
    STEADY_PAIRS,
  );
  return [
    slowdownRow("A 1 s query under triage's sampling", atFirst),
    slowdownRow('A busy backend, watched at the steady rate', steady),
    hourRow(),
  ];
});

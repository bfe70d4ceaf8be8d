// Folding 100 MB of `perf script` output beside `wc -l` on the same stream, and how the cost grows with the stacks.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { spreadOf, sum } from '../../src/statistics';
import { scratchFolder } from '../../test/lab/scratch';
import type { Row } from './row';

const MB = 1_000_000;
const RUNS = 3;
const DEPTH = 24;
const PERIOD = 10_101_010;

interface Cost {
  seconds: number;
  peakMb: number;
}

/** Constructed, in perf's format. No two stacks are alike, which is the costliest case for folding. */
function sample(serial: number): string {
  const frames = Array.from({ length: DEPTH }, (_, depth) => {
    const variant = Math.floor(serial / 4 ** (DEPTH - 1 - depth)) % 4;
    return depth < DEPTH / 2
      ? `\tffffffff812f8004 kernel_function_${depth}_${variant}+0x1e4 ([kernel.kallsyms])\n`
      : `\t          3d4217 ExecFunction${depth}+0x47 (/usr/lib/postgresql/15/bin/postgres)\n`;
  });
  const leaf = `\tffffffff812f8004 leaf_${serial}+0x4 ([kernel.kallsyms])\n`;
  const pid = 1000 + (serial % 50);
  return `postgres  ${pid}/${pid}    ${PERIOD} cpu-clock:pppH: \n${leaf}${frames.join('')}\n`;
}

async function writeStream(file: string, bytes: number): Promise<number> {
  const stream = createWriteStream(file);
  let samples = 0;
  for (let written = 0; written < bytes; samples++) {
    const text = sample(samples);
    written += text.length;
    if (!stream.write(text)) await once(stream, 'drain');
  }
  await once(stream.end(), 'close');
  return samples;
}

async function pipe(file: string, reader: string[]): Promise<{ seconds: number; output: string }> {
  const started = performance.now();
  const { stdout: output } = await promisify(execFile)('sh', ['-c', 'cat "$0" | "$@"', file, ...reader]);
  return { seconds: (performance.now() - started) / 1000, output };
}

const medianOf = (values: number[]): number => spreadOf(values).median;

async function costOfFolding(folder: string, file: string, samples: number): Promise<Cost> {
  const costs: Cost[] = [];
  for (let run = 0; run < RUNS; run++) {
    const { seconds, output } = await pipe(file, [process.execPath, path.join(folder, 'fold.js')]);
    const result = JSON.parse(output) as { peakMb: number; weights: number[] };
    if (sum(result.weights) !== samples * PERIOD) throw new Error('Folding lost some of the samples.');
    costs.push({ seconds, peakMb: result.peakMb });
  }
  return {
    seconds: medianOf(costs.map(({ seconds }) => seconds)),
    peakMb: Math.max(...costs.map(({ peakMb }) => peakMb)),
  };
}

export async function foldStacks(): Promise<Row[]> {
  const scratch = await scratchFolder('fold');
  try {
    // Bundled, so that the memory is the folder's and not the TypeScript loader's.
    const entryPoints = { fold: path.join(import.meta.dirname, 'fold-stdin.ts') };
    await build({ entryPoints, bundle: true, platform: 'node', outdir: scratch.path, logLevel: 'error' });
    const [whole, tenth] = [path.join(scratch.path, 'whole'), path.join(scratch.path, 'tenth')];
    const stacks = await writeStream(whole, 100 * MB);
    const large = await costOfFolding(scratch.path, whole, stacks);
    const small = await costOfFolding(scratch.path, tenth, await writeStream(tenth, 10 * MB));
    const counts: number[] = [];
    for (let run = 0; run < RUNS; run++) counts.push((await pipe(whole, ['wc', '-l'])).seconds);
    const wcSeconds = medianOf(counts);

    const [time, memory] = [large.seconds / small.seconds, large.peakMb / small.peakMb];
    const work = `Folding 100 MB of \`perf script\` output (${stacks.toLocaleString('en-US')} distinct stacks)`;
    return [
      {
        work,
        beside: '`wc -l` on the same stream',
        measured: `${(large.seconds / wcSeconds).toFixed(0)}x (${large.seconds.toFixed(2)} s against ${wcSeconds.toFixed(2)} s), in ${large.peakMb.toFixed(0)} MB`,
        target: 'Streamed, under 200 MB',
        met: large.peakMb < 200,
      },
      {
        work: 'Folding ten times the stacks',
        beside: '10 MB of them',
        measured: `${time.toFixed(1)}x the time (${large.seconds.toFixed(2)} s against ${small.seconds.toFixed(2)} s), ${memory.toFixed(1)}x the memory`,
        target: 'At most 10x',
        met: time <= 10 && memory <= 10,
      },
    ];
  } finally {
    await scratch.remove();
  }
}

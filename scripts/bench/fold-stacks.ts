// Folding 100 MB of `perf script` output beside `wc -l` on the same stream, and how the cost grows with the stacks.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { sum } from '../../src/statistics';
import { formatFigure } from '../../src/units';
import { scratchFolder } from '../../test/lab/scratch';
import type { Row } from './row';
import { sized } from './size';
import { costsOf, type Cost } from './turns';

const BYTES = sized(100_000_000, 200_000);
const DEPTH = 24;
const PERIOD = 10_101_010;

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

async function pipe(file: string, reader: string[]): Promise<{ ms: number; output: string }> {
  const started = performance.now();
  const { stdout: output } = await promisify(execFile)('sh', ['-c', 'cat "$0" | "$@"', file, ...reader]);
  return { ms: performance.now() - started, output };
}

async function costOfFolding(folder: string, file: string, samples: number): Promise<Cost> {
  const { ms, output } = await pipe(file, [process.execPath, path.join(folder, 'fold.js')]);
  const { peakMb, weights } = JSON.parse(output) as { peakMb: number; weights: number[] };
  if (sum(weights) !== samples * PERIOD) throw new Error('Folding lost some of the samples.');
  return { ms, peakMb };
}

const against = (a: Cost, b: Cost): string =>
  `${formatFigure(a.ms, 'ms')} against ${formatFigure(b.ms, 'ms')}`;

export async function foldStacks(): Promise<Row[]> {
  const scratch = await scratchFolder('fold');
  try {
    // Bundled, so that the memory is the folder's and not the TypeScript loader's.
    const entryPoints = { fold: path.join(import.meta.dirname, 'fold-stdin.ts') };
    await build({ entryPoints, bundle: true, platform: 'node', outdir: scratch.path, logLevel: 'error' });
    const [whole, tenth] = [path.join(scratch.path, 'whole'), path.join(scratch.path, 'tenth')];
    const stacks = await writeStream(whole, BYTES);
    const fewStacks = await writeStream(tenth, BYTES / 10);
    const [large, small, wc] = await costsOf([
      () => costOfFolding(scratch.path, whole, stacks),
      () => costOfFolding(scratch.path, tenth, fewStacks),
      async () => ({ ms: (await pipe(whole, ['wc', '-l'])).ms, peakMb: NaN }),
    ]);

    const [time, memory] = [large.ms / small.ms, large.peakMb / small.peakMb];
    const work = `Folding 100 MB of \`perf script\` output (${stacks.toLocaleString('en-US')} distinct stacks)`;
    return [
      {
        work,
        beside: '`wc -l` on the same stream',
        measured: `${(large.ms / wc.ms).toFixed(0)}x (${against(large, wc)}), in ${large.peakMb.toFixed(0)} MB`,
        target: 'Streamed, under 200 MB',
        met: large.peakMb < 200,
      },
      {
        work: 'Folding ten times the stacks',
        beside: '10 MB of them',
        measured: `${time.toFixed(1)}x the time (${against(large, small)}), ${memory.toFixed(1)}x the memory`,
        target: 'At most 10x',
        met: time <= 10 && memory <= 10,
      },
    ];
  } finally {
    await scratch.remove();
  }
}

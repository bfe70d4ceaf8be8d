// Version 0.1.0, built from this repository's history with its own dependencies, to measure against.
import { mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { cached } from '../../test/lab/cache';
import { builtPackage } from '../../test/lab/package';
import { REPOSITORY, runProgram } from '../../test/lab/processes';
import { sized } from './size';

export const BASELINE = 'c84133b';

async function build(folder: string): Promise<void> {
  const archive = path.join(folder, 'source.tar');
  await mkdir(folder);
  await runProgram('git', ['archive', '--output', archive, BASELINE], { cwd: REPOSITORY });
  await runProgram('tar', ['-xf', archive], { cwd: folder });
  await runProgram('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: folder });
  await runProgram('npm', ['run', 'build'], { cwd: folder });
  await rm(path.join(folder, 'node_modules'), { recursive: true });
}

/** A tiny run needs no history, and measures this build against itself. */
export const baselineBuild: () => Promise<string> = sized(
  () => cached(`pgplumb-${BASELINE}`, build),
  builtPackage,
);

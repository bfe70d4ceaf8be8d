import path from 'node:path';
import { CACHE, cached } from './cache';
import { acquireLock } from './lock';
import { findProgram, runProgram } from './processes';

/** Tests that need a conda-forge package are skipped without it. */
export const HAS_CONDA = findProgram('micromamba') !== undefined;

/** Installs a conda-forge package on first use, and gives the folder that holds its `bin`. */
export function condaPackage(name: string, version: string, ...extras: string[]): Promise<string> {
  return cached([name, version, ...extras].join('-'), async (folder) => {
    if (!HAS_CONDA) throw new Error(`Install micromamba to get ${name} ${version}.`);
    // Installs share their downloads, and micromamba does not guard those against itself.
    const release = await acquireLock(path.join(CACHE, 'conda.lock'));
    try {
      const args = ['create', '--yes', '--quiet', '--prefix', folder];
      const source = ['--override-channels', '--channel', 'conda-forge', `${name}=${version}`, ...extras];
      const env = { ...process.env, MAMBA_ROOT_PREFIX: path.join(CACHE, 'conda') };
      await runProgram('micromamba', [...args, ...source], { env });
    } finally {
      await release();
    }
  });
}

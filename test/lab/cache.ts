// Downloads and builds that are kept between runs.
import { existsSync } from 'node:fs';
import { chmod, lstat, mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { acquireLock } from './lock';

// Not under the home folder, which root's unprivileged servers cannot enter.
export const CACHE = process.env.PGPLUMB_LAB_CACHE ?? `/var/tmp/pgplumb-lab-${process.getuid?.()}`;

type Step = (folder: string) => Promise<unknown>;

/** The cache's folder `name`, filled by `make` unless an earlier call, in any process, completed it. */
export async function cached(name: string, make: Step, clearFailedAttempt?: Step): Promise<string> {
  await openCache();
  const folder = path.join(CACHE, name);
  const completeMark = `${folder}.complete`;
  const isComplete = () => existsSync(completeMark) && existsSync(folder);
  if (isComplete()) return folder;

  const release = await acquireLock(`${folder}.lock`);
  try {
    if (!isComplete()) {
      await rm(completeMark, { force: true });
      if (existsSync(folder)) await clearFailedAttempt?.(folder);
      await rm(folder, { recursive: true, force: true });
      await make(folder);
      await writeFile(completeMark, '');
    }
  } finally {
    await release();
  }
  return folder;
}

async function openCache(): Promise<void> {
  if (await mkdir(CACHE, { recursive: true })) await chmod(CACHE, 0o755);
  // Programs are run from here, and anyone may have made a folder of this name first.
  if ((await lstat(CACHE)).uid !== process.getuid?.()) {
    throw new Error(`${CACHE} belongs to another user. Set PGPLUMB_LAB_CACHE to a folder of your own.`);
  }
}

import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { cached } from './cache';
import { IS_ROOT, runProgram } from './processes';

const RECIPE = path.join(import.meta.dirname, 'image', 'build.sh');

/** The folder with the guest's `disk`, `kernel` and `initramfs`, built on first use. */
export async function guestImage(): Promise<string> {
  const key = createHash('sha256')
    .update(await readFile(RECIPE))
    .digest('hex');
  return cached(`guest-${key.slice(0, 12)}`, build, IS_ROOT ? undefined : removeSubordinateFiles);
}

async function build(folder: string): Promise<void> {
  await mkdir(folder);
  // A mount namespace of its own, so that a build cut short leaves nothing mounted in the cache.
  const isolated = IS_ROOT ? ['unshare', '--mount'] : [];
  await runProgram('env', [...isolated, 'sh', RECIPE, folder], { cwd: folder });
}

/** An ordinary user's half-built system can be deleted only from the user namespace that made it. */
async function removeSubordinateFiles(folder: string): Promise<void> {
  const root = path.join(folder, 'root');
  if (existsSync(root))
    await runProgram('mmdebstrap', ['--unshare-helper', 'rm', '-rf', root], { cwd: folder });
}

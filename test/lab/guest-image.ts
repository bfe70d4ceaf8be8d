import { createHash } from 'node:crypto';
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
  return cached(`guest-${key.slice(0, 12)}`, async (folder) => {
    await mkdir(folder);
    // A mount namespace of its own, so that a build cut short leaves nothing mounted in the cache.
    const isolated = IS_ROOT ? ['unshare', '--mount'] : [];
    await runProgram('env', [...isolated, 'sh', RECIPE, folder], { cwd: folder });
  });
}

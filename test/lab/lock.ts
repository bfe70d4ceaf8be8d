import { mkdir } from 'node:fs/promises';
import { startProgram, waitUntilReady } from './processes';

/**
 * Waits in line for a lock shared between processes, and gives the function that releases it.
 * The lock is a folder, which every user can open, and it is freed when its holder dies.
 */
export async function acquireLock(folder: string): Promise<() => Promise<void>> {
  await mkdir(folder, { recursive: true });
  const holder = startProgram('flock', ['--no-fork', folder, 'sh', '-c', 'echo held; exec sleep infinity']);
  await waitUntilReady(`The lock ${folder}`, holder, () => holder.output().includes('held'), Infinity);
  return holder.stop;
}

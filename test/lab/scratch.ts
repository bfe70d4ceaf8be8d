import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmod, mkdtemp, rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import path from 'node:path';

export interface Scratch {
  path: string;
  remove(): Promise<void>;
}

// The pause lets servers that lost their owner stop writing first.
const SWEEP = 'read -r _ || { sleep 1; rm -rf "$1" || { sleep 6; rm -rf "$1"; }; }';

/**
 * A temporary folder that goes when this process does. The default parent is /tmp whatever TMPDIR says:
 * an unprivileged server must reach it, and a socket's path must be short.
 */
export async function scratchFolder(name: string, parent = '/tmp'): Promise<Scratch> {
  const folder = await mkdtemp(path.join(parent, `pgplumb-${name}-`));
  await chmod(folder, 0o755);
  const sweeper = spawn('/bin/sh', ['-c', SWEEP, 'sweep', folder], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const swept = once(sweeper, 'exit');
  sweeper.unref();
  (sweeper.stdin as Socket).on('error', () => {}).unref();
  return {
    path: folder,
    async remove() {
      await rm(folder, { recursive: true, force: true, maxRetries: 5 });
      sweeper.ref();
      sweeper.stdin.end('removed\n');
      await swept;
    },
  };
}

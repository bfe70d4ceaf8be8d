// How much memory a piece of work takes.
import { readFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

function heapBytes(): number {
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
  return process.memoryUsage().heapUsed;
}

/** The heap that one result holds. Many copies lift it above the collector's own noise. */
export async function heldBytes(make: () => unknown, copies: number): Promise<number> {
  // Regular expressions keep the last text that they saw, which would be freed while measuring.
  await make();
  const before = heapBytes();
  const kept: unknown[] = [];
  while (kept.length < copies) kept.push(await make());
  return (heapBytes() - before) / kept.length;
}

/** This process's peak. Unlike getrusage's, it is not inherited from the parent. */
export function peakMb(): number {
  return Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]) / 1024;
}

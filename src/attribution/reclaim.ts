// What did a shortage of memory cost? Reading back what reclaim has just evicted is its cost, not the disk's.
import { riseOf } from '../sampling/counters';
import type { Counters } from '../sampling/timeline';
import { workerCountOf, type Activity } from './activity';
import type { Breakdown } from './breakdown';
import { allowedCpuUseOf, cpuUseOf } from './cpu-use';
import type { Shortage } from './memory-shortage';

/** A generous bound on the kernel's work to evict one page and read it back. */
const MOST_MS_PER_PAGE = 0.02;

/** A full cgroup always refaults for someone. The subject pays only for its own part. */
function rereadMsOf(
  counters: Counters,
  { disk, kernel }: Breakdown,
  refaultBytes: number,
  processes: number,
): number {
  const fetchedBytes = riseOf(counters, `/proc/${counters.process?.pid}/io`, 'read_bytes');
  // Only its owner may see what a process read. Otherwise its share of the kernel's work stands for that.
  const kernelShare = kernel / Math.max(1, kernel, cpuUseOf(counters).kernelMs - counters.watcherCpuMs);
  const ownPages = Math.min(refaultBytes, fetchedBytes ?? refaultBytes * kernelShare) / counters.pageBytes;
  const readBytes = (riseOf(counters, '/proc/vmstat', 'pgpgin') ?? 0) * 1024;
  // With more workers than CPUs, each also waits while another reads its pages.
  const workMs = ownPages * MOST_MS_PER_PAGE * Math.max(1, processes / allowedCpuUseOf(counters).count);
  return disk * Math.min(1, refaultBytes / Math.max(1, readBytes)) + Math.min(kernel, workMs);
}

export function reclaimMsOf(
  activity: Activity,
  counters: Counters,
  breakdown: Breakdown,
  { scope, refaults = 0, stallMs = 0 }: Shortage,
): number {
  const { wallMs, main } = activity;
  const refaultBytes = refaults * counters.pageBytes;
  // Reclaim runs in the kernel, and refaults wait for the disk, so it can have cost no more than those two.
  const exposedMs = main ? breakdown.kernel + breakdown.disk : wallMs;
  const rereadMs = main ? rereadMsOf(counters, breakdown, refaultBytes, 1 + workerCountOf(activity)) : 0;
  return scope === 'none' ? 0 : Math.min(exposedMs, Math.max(stallMs, rereadMs));
}

// The levels of dirty page cache at which the kernel acts.
import { counterIn } from '../sampling/counters';
import type { Files } from '../sampling/timeline';

export interface DirtyLevels {
  /** Waiting to be written, or being written. */
  dirtyBytes: number;
  /** Writing out starts in the background. */
  backgroundBytes: number;
  /** Writers start to be paused: half way from the background level to the limit. */
  pauseBytes: number;
  limitBytes: number;
}

export function dirtyLevelsOf(files: Files, pageBytes: number): DirtyLevels | undefined {
  const bytes = (name: string): number => Number(counterIn(files, '/proc/vmstat', name)) * pageBytes;
  const [backgroundBytes, limitBytes] = [bytes('nr_dirty_background_threshold'), bytes('nr_dirty_threshold')];
  if (!(limitBytes > 0)) return undefined;
  const dirtyBytes = bytes('nr_dirty') + bytes('nr_writeback');
  return { dirtyBytes, backgroundBytes, pauseBytes: (backgroundBytes + limitBytes) / 2, limitBytes };
}

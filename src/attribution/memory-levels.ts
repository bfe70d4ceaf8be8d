// The memory cgroups above a process.
import { parseCgroupMemory, type CgroupMemory } from '../parsers/cgroup-memory';
import { rise } from '../sampling/counters';
import type { Counters, Files } from '../sampling/timeline';
import { filesIn, levelsOf, type Level, type Process } from '../sampling/process';

export type MemoryLevel = Level & CgroupMemory;

/** From the process's own group upwards. */
export function memoryLevelsOf(process: Process | undefined, files: Files): MemoryLevel[] {
  return levelsOf(process, 'memory').flatMap((level) => {
    const memory = parseCgroupMemory(filesIn(files, level));
    return memory ? [{ ...level, ...memory }] : [];
  });
}

/** The levels that have a limit, the lowest limit first. */
export function limitedLevels(levels: readonly MemoryLevel[]): MemoryLevel[] {
  return levels.filter(({ limit }) => limit).sort((a, b) => Number(a.limit?.bytes) - Number(b.limit?.bytes));
}

/** How far one of a level's counters rose. */
export function riseIn(
  counters: Counters,
  level: MemoryLevel,
  pick: (memory: CgroupMemory) => number | undefined,
): number | undefined {
  return rise(counters, (files) => {
    const memory = memoryLevelsOf(counters.process, files).find(({ folder }) => folder === level.folder);
    return memory && pick(memory);
  });
}

// Sums over folded stacks, and their flame graph.
import type { WeightedStack } from '../../parsers/folded-stacks';
import type { Block } from '../../record/blocks';
import { sum } from '../../statistics';
import type { Unit } from '../../units';
import { isKernelFrame, processOf, UNNAMED_KERNEL_FRAME } from './frames';

export function weightOf(stacks: readonly WeightedStack[]): number {
  return sum(stacks.map(({ weight }) => weight));
}

/** Inclusive: a stack counts in full wherever in it the frame stands. */
export function passingThrough(stacks: readonly WeightedStack[], frame: RegExp): WeightedStack[] {
  return stacks.filter(({ frames }) => frames.some((name) => frame.test(name)));
}

export function inKernel(stacks: readonly WeightedStack[]): WeightedStack[] {
  return stacks.filter(({ frames }) => isKernelFrame(frames.at(-1)));
}

export function percentOf(part: readonly WeightedStack[], whole: readonly WeightedStack[]): number {
  return whole.length === 0 ? 0 : (100 * weightOf(part)) / weightOf(whole);
}

/** The heaviest group first. Stacks with no key are left out. */
export function groupStacks<Key>(
  stacks: readonly WeightedStack[],
  keyOf: (frames: string[]) => Key | undefined,
): { key: Key; stacks: WeightedStack[]; weight: number }[] {
  const groups = new Map<Key, { key: Key; stacks: WeightedStack[]; weight: number }>();
  for (const stack of stacks) {
    const key = keyOf(stack.frames);
    if (key === undefined) continue;
    const group = groups.get(key) ?? { key, stacks: [], weight: 0 };
    group.stacks.push(stack);
    group.weight += stack.weight;
    groups.set(key, group);
  }
  return [...groups.values()].sort((a, b) => b.weight - a.weight);
}

export const KERNEL_NAMES_HIDDEN =
  "The kernel hides its functions' names from perf. Set `kernel.kptr_restrict` to 1, and in a container add the capability `SYSLOG`.";

/** With no names no signature can match, which must not pass for health. */
export function kernelNamesAreHidden(stacks: readonly WeightedStack[]): boolean {
  const kernel = inKernel(stacks);
  const unnamed = kernel.filter(({ frames }) => frames.at(-1) === UNNAMED_KERNEL_FRAME);
  return percentOf(unnamed, kernel) > 50;
}

/** Roots lose their PIDs, so that the graphs of two runs can be compared. */
export function flameBlock(
  title: string,
  stacks: readonly WeightedStack[],
  unit: Unit,
  scale: number,
): Block {
  const merged = groupStacks(stacks, (frames) =>
    frames.with(0, processOf(frames)?.command ?? frames[0] ?? '').join(';'),
  );
  return {
    kind: 'flame',
    title,
    unit,
    stacks: merged.map(({ key, weight }) => ({
      stack: key,
      weight: Number((weight * scale).toPrecision(4)),
    })),
  };
}

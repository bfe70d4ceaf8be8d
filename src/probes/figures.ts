// Measured values as blocks to show.
import type { Block } from '../record/blocks';
import type { Unit } from '../units';

export type Figure = [label: string, value: number | undefined, unit: Unit, healthy?: string];

/** A figure that was not measured is left out. */
export function figureBlocks(figures: readonly Figure[]): Block[] {
  return figures.flatMap(([label, value, unit, healthy]) =>
    value !== undefined && Number.isFinite(value) ? [{ kind: 'figure', label, value, unit, healthy }] : [],
  );
}

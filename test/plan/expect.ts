import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { type Plan, planSchema } from '../../src/record/plan';
import { sum } from '../../src/statistics';

export const inputNoteOf = ({ details }: Plan) => details.find(({ label }) => label === 'Input')?.value;

/** The plan can be stored, no time is negative, and the parts add up to the whole. */
export function expectWhole(plan: Plan) {
  planSchema.parse(JSON.parse(JSON.stringify(plan)));
  if (plan.basis !== 'time') return;
  if (plan.nodes.some((node) => node.selfMs === undefined))
    expect(inputNoteOf(plan)).toMatch(/^Partial plan/);
  const parts = [...plan.nodes.flatMap((node) => node.selfMs ?? []), ...plan.outside.map(({ ms }) => ms)];
  expect(parts.filter((ms) => !(ms >= 0))).toEqual([]);
  expect(Math.abs(sum(parts) - plan.executionMs!)).toBeLessThan(
    0.0001 * parts.length + 1e-9 * plan.executionMs!,
  );
  if (!plan.correction) return;
  expect(plan.nodes.filter((node) => !(node.correctedSelfMs! >= 0))).toEqual([]);
  expect(sum([...plan.nodes, ...plan.outside].map((part) => part.correctedShare!))).toBeCloseTo(100, 1);
}

const STEADY = 'type label parent subplan relation rows loops estimatedRows cost neverExecuted'.split(' ');

/** What two runs of one plan have in common. */
export function skeletonOf({ nodes }: Plan) {
  return nodes.map((node) => Object.fromEntries(STEADY.map((key) => [key, node[key]])));
}

/** EXPLAIN's output, captured from the server that the name starts with. */
export function fixture(name: string): string {
  return readFileSync(path.join(import.meta.dirname, '../fixtures/explain', name), 'utf8');
}

/** A constructed paste, after a kind that people report. */
export function report(name: string): string {
  return fixture(`../reports/${name}.txt`);
}

// The faults that triage must name, told nothing. A name with no suffix is the plain recipe, and the others vary it.
import { investigate } from '../../investigate';
import type { TargetConfig } from '../../../src/target/config';
import { CPU_FAULTS } from './cpu';
import { DATABASE_FAULTS } from './database';
import type { Fault, Undo } from './fault';
import { MEMORY_FAULTS } from './memory';
import type { TriageFault } from './server';
import { STORAGE_FAULTS } from './storage';

export const TRIAGE_FAULTS: TriageFault[] = [
  ...CPU_FAULTS,
  ...MEMORY_FAULTS,
  ...STORAGE_FAULTS,
  ...DATABASE_FAULTS,
];

export function faultNamed(name: string): TriageFault {
  const fault = TRIAGE_FAULTS.find((candidate) => candidate.name === name);
  if (!fault) throw new Error(`There is no fault "${name}".`);
  return fault;
}

/** Does the work while a fault, or its harmless twin, is in place. */
export async function during<T>(setUp: Promise<Undo> | undefined, work: () => Promise<T>): Promise<T> {
  const undo = await setUp;
  try {
    return await work();
  } finally {
    await undo?.();
  }
}

export function investigateFault(playbook: string, fault: Fault, target: TargetConfig) {
  return investigate(playbook, fault.statement, target, { allowWrites: fault.allowWrites });
}

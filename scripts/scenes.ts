// Every fault that the lab can stage, whether its subject is a statement or a process.
import type { Subject } from '../src/record/subject';
import type { Fault, Undo } from '../test/lab/faults/fault';
import {
  DENTRY_STORM,
  FADVISE_STORM,
  MDS,
  startFileScanner,
  TOO_FEW_HUGE_PAGES,
} from '../test/lab/faults/kernel';
import { TRIAGE_FAULTS } from '../test/lab/faults/triage';
import { type Guest, TSC_DEMOTION } from '../test/lab/guest';
import { STORY_QUERY } from '../test/investigate';

export interface Staged {
  subject: string | Extract<Subject, { kind: 'process' }>;
  undo?: Undo;
}

export interface Scene extends Pick<
  Fault,
  'name' | 'summary' | 'boot' | 'allowWrites' | 'playbook' | 'finding'
> {
  stage(guest: Guest, side: 'faulty' | 'healthy'): Promise<Staged>;
}

export function sceneOf(fault: Fault): Scene {
  return {
    ...fault,
    async stage(guest, side) {
      await fault.prepare?.(guest);
      const undo = await (side === 'faulty' ? fault.setUp(guest) : fault.setUpHarmless?.(guest));
      await fault.settle?.(guest);
      return { subject: fault.statement, undo };
    },
  };
}

const DEMOTED_CLOCK: Scene = {
  name: 'demoted-clock',
  summary: "The kernel's watchdog saw tsc drift, and fell back to hpet",
  boot: TSC_DEMOTION,
  playbook: 'explain-overhead',
  finding: 'clocksource-demoted',
  stage: async () => ({ subject: STORY_QUERY }),
};

const MMAP_LOCK: Scene = {
  name: 'mmap-lock',
  summary: 'Eight threads map and unmap one file, and queue for mmap_lock',
  playbook: 'off-cpu',
  finding: 'mmap-lock-contention',
  async stage(guest, side) {
    const { pid, undo } = await startFileScanner(guest, side === 'faulty' ? 'mmap' : 'pread');
    return { subject: { kind: 'process', pid, seconds: 2 }, undo };
  },
};

export const SCENES: Scene[] = [
  ...[...TRIAGE_FAULTS, FADVISE_STORM, DENTRY_STORM, TOO_FEW_HUGE_PAGES, MDS].map(sceneOf),
  DEMOTED_CLOCK,
  MMAP_LOCK,
];

export function sceneNamed(name: string): Scene {
  const scene = SCENES.find((candidate) => candidate.name === name);
  if (!scene) throw new Error(`There is no fault "${name}". \`npm run lab\` lists them.`);
  return scene;
}

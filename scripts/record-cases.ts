// `npm run cases [-- ID...]`: records each case's fault and its healthy twin in the guest.
import { recordingFile } from '../src/lesson/cases';
import { writeRecord } from '../src/record/file';
import { investigate, problemsIn } from '../test/investigate';
import { type Guest, startGuest } from '../test/lab/guest';
import { type Scene, sceneNamed } from './scenes';
import { runMain } from './setup/foreground';

/** The fault behind each case. Those that disturb the guest most come last. */
const CASES: Record<string, string> = {
  'held-lock': 'held-lock',
  'cpu-quota': 'cpu-quota',
  'busy-neighbour': 'busy-neighbour',
  'memory-limit': 'memory-limit',
  writeback: 'writeback',
  'shared-memory': 'small-shm',
  fadvise: 'fadvise-storm',
  'mmap-lock': 'mmap-lock',
  'huge-pages': 'too-few-huge-pages',
  clock: 'demoted-clock',
};

const NOTE = "Recorded in pgplumb's lab, an emulated machine, so every time is longer than on real hardware.";

async function record(id: string, scene: Scene, side: 'faulty' | 'healthy', guest: Guest): Promise<void> {
  const { subject, undo } = await scene.stage(guest, side);
  const target = { ...guest.target('admin'), name: side === 'faulty' ? 'lab' : 'lab-twin' };
  const result = await investigate(scene.playbook, subject, target, {
    allowWrites: scene.allowWrites,
  }).finally(undo);

  const found = result.findings.some(({ id, verdict }) => id === scene.finding && verdict === 'found');
  const problems = problemsIn(result);
  if (result.failure || (side === 'faulty' ? !found : found || problems.length > 0)) {
    const outcome = result.failure?.message ?? `It found: ${problems.join(', ') || 'nothing'}.`;
    throw new Error(`The ${side} side of ${id} is not as the case tells it. ${outcome}`);
  }
  await writeRecord(recordingFile(id, side), { ...result, recording: { note: NOTE } });
  console.log(`Recorded the ${side} side of ${id}.`);
}

async function inGuest(boot: Scene['boot'], work: (guest: Guest) => Promise<void>): Promise<void> {
  const guest = await startGuest(boot);
  await work(guest).finally(guest.stop);
}

async function main(): Promise<number> {
  const wanted = process.argv.slice(2);
  const unknown = wanted.find((id) => !Object.hasOwn(CASES, id));
  if (unknown)
    throw new Error(`There is no case "${unknown}". Choose from ${Object.keys(CASES).join(', ')}.`);
  const cases = Object.entries(CASES)
    .filter(([id]) => wanted.length === 0 || wanted.includes(id))
    .map(([id, fault]) => ({ id, scene: sceneNamed(fault) }));

  let failures = 0;
  const report = (error: Error): void => {
    failures++;
    console.error(error.message);
  };
  await inGuest(undefined, async (guest) => {
    for (const { id, scene } of cases) {
      await record(id, scene, 'healthy', guest).catch(report);
      if (!scene.boot) await record(id, scene, 'faulty', guest).catch(report);
    }
  });
  for (const { id, scene } of cases.filter(({ scene }) => scene.boot)) {
    await inGuest(scene.boot, (guest) => record(id, scene, 'faulty', guest).catch(report));
  }
  return failures === 0 ? 0 : 1;
}

runMain(main);

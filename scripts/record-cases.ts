// `npm run cases [-- ID...]`: records each case's fault and its healthy twin in the guest.
import { recordingFile } from '../src/lesson/cases';
import { writeRecord } from '../src/record/file';
import { investigate, problemsIn } from '../test/investigate';
import { faultNamed } from '../test/lab/faults/triage';
import { type Guest, startGuest } from '../test/lab/guest';
import { chosenOf } from './choose';
import { type Scene, sceneNamed, sceneOf } from './scenes';
import { runMain } from './setup/foreground';

/** The fault behind each case. Those that disturb the guest most come last. */
const CASES: Record<string, Scene> = {
  'held-lock': sceneNamed('held-lock'),
  'cpu-quota': sceneNamed('cpu-quota'),
  // Its twin is a day on which the neighbour does not run.
  'busy-neighbour': sceneOf({ ...faultNamed('busy-neighbour'), setUpHarmless: undefined }),
  'memory-limit': sceneNamed('memory-limit'),
  writeback: sceneNamed('writeback'),
  'shared-memory': sceneNamed('small-shm'),
  fadvise: sceneNamed('fadvise-storm'),
  'mmap-lock': sceneNamed('mmap-lock'),
  'huge-pages': sceneNamed('too-few-huge-pages'),
  clock: sceneNamed('demoted-clock'),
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
    const outcome =
      result.failure?.message ??
      `${scene.finding} was ${found ? '' : 'not '}found. Warnings: ${problems.join(', ') || 'none'}.`;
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
  const wanted = chosenOf('case', Object.keys(CASES), process.argv.slice(2));
  const cases = Object.entries(CASES)
    .filter(([id]) => wanted.includes(id))
    .map(([id, scene]) => ({ id, scene }));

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

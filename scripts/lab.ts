// `npm run lab -- FAULT`: a guest with a real fault, to practise on until Ctrl-C.
import { randomInt } from 'node:crypto';
import { quote } from '../src/target/quote';
import { TRIAGE_FAULTS } from '../test/lab/faults/triage';
import { type Guest, startGuest } from '../test/lab/guest';
import { type Scene, sceneNamed, SCENES, type Staged } from './scenes';
import { interruption, runInForeground, runMain } from './setup/foreground';
import { installPackages } from './setup/install';
import { GUEST } from './setup/requirements';
import { prepareTier } from './setup/tiers';

const MYSTERY = 'mystery';

function listFaults(): number {
  const rows = [
    { name: MYSTERY, summary: 'One that triage can name, kept secret until you stop' },
    ...SCENES,
  ];
  const width = Math.max(...rows.map(({ name }) => name.length));
  console.log('npm run lab -- FAULT\n');
  for (const { name, summary } of rows) console.log(`  ${name.padEnd(width)}  ${summary}`);
  return 0;
}

function invitation(guest: Guest, scene: Scene, { subject }: Staged, playbook: string): string {
  const target = { ...guest.target('admin'), name: 'lab' };
  const flags = [
    ...(typeof subject === 'string' ? ['--sql', subject] : ['--pid', String(subject.pid)]),
    ...(scene.allowWrites ? ['--allow-writes'] : []),
    ...['--ssh', `${target.ssh}`, '--ssh-config', guest.sshConfig, '--db', `${target.db}`],
  ];
  return `
Investigate it from a terminal:
  node dist/cli.js run ${playbook} ${flags.map(quote).join(' ')}

In VS Code, add this to "pgplumb.targets":
  ${JSON.stringify(target)}

Or by hand, with sudo, perf, strace and gdb:
  ssh -F ${quote(guest.sshConfig)} ${target.ssh}

The guest stays up until you press Ctrl-C.`;
}

async function main(): Promise<number> {
  const [name] = process.argv.slice(2);
  if (name === undefined) return listFaults();
  const secret = name === MYSTERY ? TRIAGE_FAULTS[randomInt(TRIAGE_FAULTS.length)] : undefined;
  const scene = sceneNamed(secret?.name ?? name);

  await installPackages(GUEST);
  const obstacle = await prepareTier({ name: 'guest', requirements: GUEST });
  if (obstacle) throw new Error(`The lab cannot run here: ${obstacle}`);
  if ((await runInForeground(process.execPath, ['scripts/build.mjs'])) !== 0) return 1;

  console.error('Booting the guest. The first time, building it takes a few minutes.');
  const guest = await startGuest(scene.boot);
  try {
    const staged = await scene.stage(guest, 'faulty');
    console.log(secret ? `\nThe complaint: ${secret.title}.` : `\nThe fault: ${scene.summary}.`);
    const interrupted = interruption();
    console.log(invitation(guest, scene, staged, secret ? 'triage' : scene.playbook));
    await interrupted;
    if (secret) console.log(`\nIt was ${scene.name}: ${scene.summary}.`);
    return 0;
  } finally {
    await guest.stop();
  }
}

runMain(main);

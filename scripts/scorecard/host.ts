// How often triage, told nothing, names the right cause among the faults of a host.
import { Command } from 'commander';
import { problemsIn } from '../../test/investigate';
import type { Fault } from '../../test/lab/faults/fault';
import { during, faultNamed, investigateFault, TRIAGE_FAULTS } from '../../test/lab/faults/triage';
import { startGuest, type Guest } from '../../test/lab/guest';
import { wholeNumber } from './options';

const LEAST_HIT_PERCENT = 95;

interface Score {
  fault: Fault;
  /** For each wrong run, what triage said. */
  misses: string[];
  falseAlarms: string[];
}

async function score(guest: Guest, fault: Fault, repeats: number): Promise<Score> {
  const verdicts = async (): Promise<string[]> => {
    const said: string[] = [];
    for (let run = 0; run < repeats; run++) {
      await fault.settle?.(guest);
      const record = await investigateFault('triage', fault, guest.target('plain'));
      said.push(problemsIn(record)[0] ?? (record.failure ? 'no verdict' : 'nothing'));
    }
    return said;
  };
  await fault.prepare?.(guest);
  const healthy = await during(fault.setUpHarmless?.(guest), verdicts);
  const sick = await during(fault.setUp(guest), verdicts);
  console.error(`${fault.name}: ${sick.join(', ')}; its twin: ${healthy.join(', ')}`);
  return {
    fault,
    misses: sick.filter((said) => said !== fault.finding),
    falseAlarms: healthy.filter((said) => said !== 'nothing'),
  };
}

async function scoreAll(faults: Fault[], repeats: number): Promise<Score[]> {
  const bootOf = (fault: Fault): string => JSON.stringify(fault.boot ?? {});
  const scores: Score[] = [];
  for (const boot of new Set(faults.map(bootOf))) {
    const sharing = faults.filter((fault) => bootOf(fault) === boot);
    const guest = await startGuest(sharing[0]?.boot);
    try {
      for (const fault of sharing) scores.push(await score(guest, fault, repeats));
    } finally {
      await guest.stop();
    }
  }
  return scores;
}

function report(scores: Score[], repeats: number): boolean {
  const row = (...cells: (string | number)[]): void => console.log(`| ${cells.join(' | ')} |`);
  const counted = (said: string[]): string =>
    said.length > 0 ? `${said.length} (${[...new Set(said)].join(', ')})` : '0';
  row('Fault', 'What is wrong', 'Hits', 'Misses', 'False alarms');
  row('---', '---', '--:', '--:', '--:');
  for (const { fault, misses, falseAlarms } of scores) {
    row(`\`${fault.name}\``, fault.summary, repeats - misses.length, counted(misses), counted(falseAlarms));
  }
  const runs = scores.length * repeats;
  const misses = scores.flatMap((each) => each.misses).length;
  const falseAlarms = scores.flatMap((each) => each.falseAlarms).length;
  const hitPercent = (100 * (runs - misses)) / runs;
  row(
    'All',
    `${runs} runs with a fault, and ${runs} without`,
    `${runs - misses} (${Math.floor(hitPercent)}%)`,
    misses,
    falseAlarms,
  );
  return hitPercent >= LEAST_HIT_PERCENT && falseAlarms === 0;
}

export const host = new Command('host');
host
  .description(
    `Faults of the host, in the guest. Fails below ${LEAST_HIT_PERCENT}% of hits, or on any false alarm.`,
  )
  .addArgument(
    host.createArgument('[faults...]', 'all unless given').choices(TRIAGE_FAULTS.map(({ name }) => name)),
  )
  .option('--repeats <n>', 'runs of each fault, and of its healthy twin', wholeNumber, 5)
  .action(async (names: string[], { repeats }: { repeats: number }) => {
    const faults = names.length > 0 ? names.map(faultNamed) : TRIAGE_FAULTS;
    if (!report(await scoreAll(faults, repeats), repeats)) process.exitCode = 1;
  });

// How well the timer's correction works: npx tsx scripts/bench/plan-correction.ts [SECONDS]
import { startGuest } from '../../test/lab/guest';
import { capture, compare } from '../../test/plan/two-clocks';

const points = (value: number): number => Number(value.toFixed(1));

async function main(seconds: number): Promise<void> {
  const guest = await startGuest();
  const comparisons = compare(await capture(guest, seconds).finally(guest.stop));

  console.log("Largest gap between a node's share on hpet and on tsc, in points:");
  console.table(
    comparisons.map(({ shape, plans, rawError, correctedError }) => ({
      shape: shape.name,
      raw: points(rawError),
      corrected: points(correctedError),
      pairs: plans.hpet.correction?.runs,
      doubted: Boolean(plans.hpet.correction?.doubts.length),
    })),
  );
  console.log("A part's share in percent: timed alone, and by the plan on hpet:");
  console.table(
    comparisons.flatMap(({ shape, truth }) =>
      truth
        ? {
            shape: shape.name,
            alone: points(truth.alone),
            raw: points(truth.raw),
            corrected: points(truth.corrected),
          }
        : [],
    ),
  );
}

void main(Number(process.argv[2] ?? 90));

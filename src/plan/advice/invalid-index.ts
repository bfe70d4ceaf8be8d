// An index would serve, but its build failed.
import { type Advisor, COSTS_OF_PLAN, type Suggestion } from '../advisor';
import type { Proposal } from '../cures/cure';
import { bestExisting } from '../cures/index-reach';
import { type Waste, wasteIn } from '../waste/diagnose';
import { code, sentences } from '../wording';
import { whyCauseIsHidden } from './scans';

function failedBuild(waste: Waste): Suggestion | undefined {
  const { read, route } = waste;
  const invalid = bestExisting(read.table?.indexes?.filter(({ valid }) => !valid) ?? [], route.search);
  const [index] = invalid.indexes;
  if (
    !index ||
    route.isServed ||
    !route.helps ||
    invalid.share > Math.max(0.01, 3 * (route.design?.share ?? 0))
  )
    return undefined;
  const name = code(index.name);
  const remedy = (): Proposal[] => {
    if (index.building)
      return [
        { text: 'Wait for the build. It also waits for every transaction that was open when it began.' },
      ];
    if (!index.unique) {
      return [
        {
          text: 'Build it again, outside a transaction. The table stays open for writes meanwhile.',
          cures: [{ kind: 'reindex', index }],
        },
      ];
    }
    const [plain] = waste.remedies;
    return [
      {
        ...plain,
        text: sentences(
          'A unique build most often fails on duplicates, so first add a plain index.',
          plain?.text,
        ),
      },
      {
        text: `To enforce uniqueness, remove the duplicates and build ${name} again. Otherwise drop it, since writes may still pay for it.`,
      },
    ];
  };
  return {
    ...waste,
    headline: `The index ${index.name} is ${index.building ? 'still being built' : 'invalid'}`,
    message: sentences(
      `${name} would serve, but ${index.building ? 'it is not finished' : 'its `CREATE INDEX CONCURRENTLY` failed or was stopped'}, so PostgreSQL does not use it.`,
      waste.message,
    ),
    remedies: remedy(),
  };
}

export const invalidIndex: Advisor = {
  id: 'invalid-index',
  title: 'Invalid index',
  ruledOut: 'No costly scan lacks its index because a build failed.',
  explains: COSTS_OF_PLAN,
  foresees: true,
  blindSpot: whyCauseIsHidden,
  advise: (context) => wasteIn(context).flatMap((waste) => failedBuild(waste) ?? []),
};

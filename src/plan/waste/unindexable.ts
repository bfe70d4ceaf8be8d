// What to say of waste that no new index cures.
import type { Suggestion } from '../advisor';
import { type Condition, flattened, functionsIn } from '../conditions/condition';
import { SUBPLAN } from '../conditions/printed';
import { functionsNamed, isImmutable, volatileCallIn } from '../conditions/volatility';
import type { PlanContext } from '../context';
import type { TableRead } from '../table-reads';
import { code } from '../wording';
import type { Need } from './need';
import type { Route } from './route';

type Answer = Pick<Suggestion, 'remedies' | 'unproven'>;

export function whyNoIndexHelps(
  read: TableRead,
  need: Need,
  route: Route,
  { catalogue }: PlanContext,
): Answer {
  const say = (text: string, unproven?: boolean): Answer => ({ remedies: [{ text }], unproven });
  const parts = flattened(read.filters);
  const calling = ({ tree }: Condition): string | undefined =>
    functionsNamed(functionsIn(tree), catalogue).find(({ userDefined }) => userDefined)?.name;
  if (route.helps && !read.name) return say('Add an index on the columns that it compares.');
  if (route.isServed || route.helps) {
    const text =
      'The planner expects the index to be slower than this. If the data is cached or on an SSD, try `SET random_page_cost = 1.1`.';
    return say(text, need.kind !== 'filter' || need.needed > 0.001 * need.handled);
  }
  if (read.rows / read.passes < 200)
    return say('The table is so small that an index would not be used. Read it fewer times.', true);
  // A sample, or the rows that have no partner, can be found only by looking at all of them.
  if (
    parts.some(
      ({ tree, comparison }) =>
        !comparison &&
        (functionsIn(tree).includes(SUBPLAN) ||
          (volatileCallIn(tree, catalogue) && !calling({ tree } as Condition))),
    )
  ) {
    return say('The condition must be tried on every row, so no index can serve it.', true);
  }
  const own = parts.map(calling).find(Boolean);
  if (own) {
    return say(
      `Write out what ${code(`${own}()`)} tests, so that an index can serve it. If its answer depends on its arguments alone, mark it IMMUTABLE and index the call.`,
    );
  }
  const unsteady = parts.find(
    ({ comparison }) => comparison && !isImmutable(comparison.key.tree, read.table, catalogue),
  )?.comparison;
  if (unsteady) {
    return say(
      `No index can hold ${code(unsteady.key.sql)}, since a setting such as the time zone can change its answer. Store its value in a column, or write it so that none can, as with \`AT TIME ZONE\`, and index that.`,
    );
  }
  if (parts.some(({ sql }) => sql.includes('DISTINCT FROM')))
    return say('No index can serve `IS NOT DISTINCT FROM`. Write `=` for a value, and `IS NULL` for none.');
  if (parts.some(({ comparison }) => comparison?.use === 'pattern')) {
    return say(
      'A `pg_trgm` index can serve a pattern only if it has three letters in a row. Ask for a longer one, or search by its start.',
    );
  }
  const isBare = parts.length > 0 && parts.every(({ comparison, arms }) => arms ?? comparison?.key.column);
  return isBare
    ? say('No index would leave out enough rows to be quicker.', !parts.some(({ arms }) => arms))
    : say('Compare bare columns with values, so that an index can serve.');
}

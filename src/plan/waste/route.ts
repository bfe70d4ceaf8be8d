// One way to search a table, with the best index for it and the best that exists.
import { type Condition, flattened } from '../conditions/condition';
import type { PlanContext } from '../context';
import { type Design, designIndex, FEW_ROWS } from '../cures/index-design';
import { AS_GOOD, indexable } from '../cures/index-proposal';
import {
  bestExisting,
  type Existing,
  type Reach,
  reachOf,
  type Search,
  shapeOfIndex,
} from '../cures/index-reach';
import type { TableRead } from '../table-reads';
import type { Need } from './need';

export interface Route {
  search: Search;
  design?: Design;
  existing: Existing;
  /** It fetches few enough rows to beat the scan. */
  helps: boolean;
  /** An index that exists is about as good as the design. */
  isServed: boolean;
}

/** An index must leave at most this part of the rows that are read now. */
const HELPS = 0.1;
/** A table below this takes a page or two, and the planner scans it whatever its indexes. */
const SMALL_TABLE_ROWS = 200;

export function routeBy(
  conditions: Condition[],
  read: TableRead,
  need: Need,
  context: PlanContext,
  shareOf: Search['shareOf'],
): Route {
  const { table, tableRows, index: used, filters } = read;
  const usable = indexable(conditions, table, context.catalogue);
  const matching =
    need.order?.of ?? conditions.reduce((rows, condition) => rows * shareOf(condition), tableRows ?? 0);
  const order = need.order && { keys: need.order.keys, part: Math.min(1, need.order.wanted / matching) };
  // Conditions that each keep many rows can keep few together.
  const together =
    need.kind === 'filter' &&
    read.node.type === 'Seq Scan' &&
    context.plan.executed &&
    conditions.length === filters.length;
  const whole = together
    ? { conditions: conditions.length, share: Math.max(0.5, read.kept) / read.rows }
    : undefined;
  const search = { table, conditions: usable, shareOf, order, whole };
  const design = designIndex(search, { tableRows, catalogue: context.catalogue });
  const searched = read.conditions
    .filter((each) => !filters.includes(each))
    .map(({ comparison }) => comparison?.key.sql);
  const servesFilter = ({ served }: Reach): boolean =>
    served.some(
      ({ sql, comparison }) =>
        !searched.includes(comparison?.key.sql) && flattened(filters).some((filter) => filter.sql === sql),
    );
  // The index in use counts only for what it could do beyond what it does.
  const unused = table?.indexes?.filter(
    (index) =>
      index.valid &&
      (index !== used || need.kind !== 'filter' || servesFilter(reachOf(shapeOfIndex(index, table), search))),
  );
  const existing = bestExisting(unused ?? [], search);

  const searches = need.join?.lookups ?? (need.kind === 'lookups' ? 1 : read.passes);
  const isEnough = (share: number): boolean =>
    share * searches * (tableRows ?? 0) <= HELPS * need.handled &&
    (tableRows ?? Infinity) >= SMALL_TABLE_ROWS;
  const addsToIndex = (design && servesFilter(design)) || need.kind !== 'filter';
  // The index in use may be the very one that would be designed.
  const isInUse = used && design && !addsToIndex;
  const helps =
    design !== undefined && !isInUse && isEnough(design.share) && (tableRows !== undefined || addsToIndex);
  const isServed =
    existing.share < 1 &&
    isEnough(existing.share) &&
    (!design || Math.max(design.share, FEW_ROWS / (tableRows ?? 1)) >= AS_GOOD * existing.share);
  return { search, design, existing, helps, isServed };
}

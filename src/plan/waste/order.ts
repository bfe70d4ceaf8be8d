// A sort of which only the first rows are wanted, and its keys.
import type { SortBy } from 'libpg-query';
import { all, nameIn } from '../../sql/expression';
import { sum } from '../../statistics';
import type { IndexKey } from '../catalogue';
import { keyOf, normalised, type Scope } from '../conditions/condition';
import { isImmutable } from '../conditions/volatility';
import type { PlanContext } from '../context';
import type { ExplainNode } from '../explain';
import { inputsOf, isJoin } from '../nodes';
import type { TableRead } from '../table-reads';
import { LOOKED_UP_PART } from './need';
import { passesRows, pathAbove } from './paths';

export const DISTANCE = /^<(?:[-=#+]|<->)>$/;

/** The leading keys that are this table's own. */
export function orderKeysOf(order: readonly SortBy[], scope: Scope, context: PlanContext): IndexKey[] {
  const keys = order.map(({ node, sortby_dir: direction, sortby_nulls: nulls }) => {
    const key = node && keyOf(normalised(node, scope));
    const isDistance = all('A_Expr', node).some(({ name }) => DISTANCE.test(nameIn(name)));
    if (!key || isDistance || !isImmutable(key.tree, scope.table, context.catalogue)) return undefined;
    const descending = direction === 'SORTBY_DESC';
    const nullsFirst = nulls === 'SORTBY_NULLS_DEFAULT' ? descending : nulls === 'SORTBY_NULLS_FIRST';
    return { sql: key.sql, collation: key.collation, descending, nullsFirst };
  });
  const foreign = keys.indexOf(undefined);
  return keys.slice(0, foreign < 0 ? undefined : foreign).filter((key) => key !== undefined);
}

/** The sort that the read's rows reach, and how many of them a LIMIT then takes. */
export function sortUnderLimit(
  read: TableRead,
  context: PlanContext,
): { sort: ExplainNode; limit: ExplainNode; wanted: number } | undefined {
  const path = pathAbove(read.top);
  const at = path.findIndex((node) => !passesRows(node) && !isJoin(node));
  const [limit, sort] = [path[at], path.slice(0, at).findLast(({ type }) => type.endsWith('Sort'))];
  // From PostgreSQL 15, a window stops at the last rank that is asked for.
  const stops = limit?.type === 'Limit' || (limit?.type === 'WindowAgg' && 'Run Condition' in limit.fields);
  if (!stops || !sort) return undefined;
  // With an OFFSET, the Limit's input gives more rows than the Limit. An estimate does not show that.
  const wanted = sum((context.plan.executed ? inputsOf(limit) : [limit]).map((node) => context.rows(node)));
  const sorted = sum(inputsOf(sort).map((node) => context.rows(node)));
  const taken = (Math.max(1, wanted) * Math.max(read.kept, sorted)) / Math.max(1, sorted);
  return taken <= LOOKED_UP_PART * read.kept ? { sort, limit, wanted: taken } : undefined;
}

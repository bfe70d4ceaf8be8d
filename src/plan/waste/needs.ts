// Finds what a read's rows are needed for: its filter, a join, a LIMIT, or min and max.
import { all, as, nameIn } from '../../sql/expression';
import { keyOf, normalised } from '../conditions/condition';
import { listIn } from '../conditions/printed';
import type { PlanContext } from '../context';
import type { TableRead } from '../table-reads';
import { joinNeed } from './join-need';
import { LOOKED_UP_PART, type Need } from './need';
import { orderKeysOf, sortUnderLimit } from './order';
import { isUnderLimit, passesRows, pathAbove, withWorkers } from './paths';

export const MANY_ROWS = 1000;
/** Where a scan keeps more than a tenth of its rows, an index seldom beats it. */
const FILTERED_PART = 0.1;

function filterNeed(read: TableRead, context: PlanContext): Need | undefined {
  const { rows, kept, node, index, conditions } = read;
  if (kept > FILTERED_PART * rows) return undefined;
  const isLookedUp = conditions.some(
    (condition) => !condition.standalone && !read.filters.includes(condition),
  );
  if (isLookedUp && rows < 2 * read.passes) {
    // Only a LIMIT makes the planner start from the wrong table, and hope to meet the rows soon.
    const isHopeful = pathAbove(node).some((above) => above.type === 'Nested Loop' && isUnderLimit(above));
    return isHopeful
      ? { kind: 'lookups', handled: rows, needed: kept, conditions: read.filters, ms: read.ms / 2 }
      : undefined;
  }
  const givesOrder = node.type !== 'Bitmap Heap Scan' && isUnderLimit(node);
  const keys = givesOrder
    ? index?.keys.map(({ sql, collation, descending, nullsFirst }) => ({
        sql,
        collation,
        descending,
        nullsFirst,
      }))
    : undefined;
  const order = keys && { keys, wanted: Math.max(1, kept / read.passes) };
  return {
    kind: 'filter',
    handled: rows,
    needed: kept,
    conditions,
    order,
    ms: withWorkers(read.ms * (1 - kept / rows), read.top, context),
  };
}

function orderNeed(read: TableRead, context: PlanContext): Need | undefined {
  const found = sortUnderLimit(read, context);
  const keys = found ? orderKeysOf(listIn(found.sort, 'Sort Key'), read.scope, context) : [];
  if (!found || keys.length === 0) return undefined;
  const order = { keys, wanted: found.wanted / read.passes, of: read.kept / read.passes };
  return {
    kind: 'order',
    handled: read.rows,
    needed: found.wanted,
    conditions: read.conditions,
    order,
    ms: context.subtreeMs(found.limit),
  };
}

function extremeNeed(read: TableRead, context: PlanContext): Need | undefined {
  const aggregate = pathAbove(read.top).find(
    (node) => !passesRows(node) && node.fields['Partial Mode'] !== 'Partial',
  );
  if (aggregate?.type !== 'Aggregate' || 'Group Key' in aggregate.fields) return undefined;
  const calls = listIn(aggregate, 'Output').flatMap(({ node }) => all('FuncCall', node));
  const keys = calls.map(({ funcname, args = [], agg_filter: filter }) =>
    /^(?:min|max)$/.test(nameIn(funcname)) && !filter && as('ColumnRef', args[0])
      ? keyOf(normalised(args[0] ?? { List: {} }, read.scope))?.sql
      : undefined,
  );
  const [sql] = keys;
  if (!sql || keys.some((key) => key !== sql) || read.passes > LOOKED_UP_PART * read.kept) return undefined;
  const order = { keys: [{ sql }], wanted: 1, of: read.kept / read.passes };
  return {
    kind: 'extreme',
    handled: read.rows,
    needed: read.passes,
    conditions: read.conditions,
    order,
    ms: context.subtreeMs(aggregate),
  };
}

/** Each way in which the read took far more rows than were needed. The fewest needed come first. */
export function needsOf(read: TableRead, context: PlanContext): Need[] {
  const own = read.rows >= MANY_ROWS ? [orderNeed, extremeNeed, filterNeed] : [];
  return [...own, joinNeed]
    .flatMap((find) => find(read, context) ?? [])
    .filter(({ handled }) => handled >= MANY_ROWS)
    .sort((a, b) => a.needed - b.needed);
}

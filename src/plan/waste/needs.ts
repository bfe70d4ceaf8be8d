// How few of the rows that a scan reads the statement needs: after its filter, a join, a LIMIT, or min and max.
import type { SortBy } from 'libpg-query';
import { all, as, nameIn } from '../../sql/expression';
import { sum } from '../../statistics';
import type { IndexKey } from '../catalogue';
import {
  type Condition,
  conditionsOf,
  flattened,
  keyOf,
  normalised,
  type Scope,
} from '../conditions/condition';
import { conjunctsIn, listIn } from '../conditions/printed';
import { isImmutable } from '../conditions/volatility';
import type { PlanContext } from '../context';
import { type ExplainNode, textIn } from '../explain';
import { ancestorsOf, inputsOf, isGather, isJoin, isSubplan, mayStopEarly } from '../nodes';
import { isAppend, type TableRead } from '../table-reads';

export interface Need {
  /** `lookups` is a filter on rows that a join looks up one by one, where it could find the rows itself. */
  kind: 'filter' | 'lookups' | 'join' | 'order' | 'extreme';
  /** The rows that were handled, and those that were needed. */
  handled: number;
  needed: number;
  ms: number;
  conditions: Condition[];
  /** An index in this order could stop after `wanted` rows. */
  order?: { keys: IndexKey[]; wanted: number; of?: number };
  /** An index would be searched `lookups` times by `conditions`, and each would find this share of the rows. */
  join?: {
    node: ExplainNode;
    other: ExplainNode;
    conditions: Condition[];
    lookups: number;
    share: number;
    grouped?: ExplainNode;
  };
}

export const MANY_ROWS = 1000;
/** Where a scan keeps more than a tenth of its rows, an index seldom beats it. */
const FILTERED_PART = 0.1;
/** A row found through an index costs some twenty times a row in a scan. */
const LOOKED_UP_PART = 0.02;
const PASSES_ROWS = /^(?:Hash|(?:Incremental )?Sort|Materialize|Memoize|Gather(?: Merge)?|Result|LockRows)$/;
export const DISTANCE = /^<(?:[-=#+]|<->)>$/;

/** From the read's parent up, within its own subplan. */
export function pathAbove(node: ExplainNode): ExplainNode[] {
  const path = [node, ...ancestorsOf(node)];
  const top = path.findIndex(isSubplan);
  return path.slice(1, top < 0 ? undefined : top + 1);
}

function passesRows(node: ExplainNode): boolean {
  return (
    PASSES_ROWS.test(node.type) ||
    isAppend(node) ||
    (node.type === 'Subquery Scan' && !('Filter' in node.fields))
  );
}

/** Workers are started only because there is so much to read. */
export function withWorkers(ms: number, node: ExplainNode, context: PlanContext): number {
  const gather = pathAbove(node).find(isGather);
  return gather
    ? ms + (context.selfMs(gather) * ms) / (context.subtreeMs(gather) - context.selfMs(gather) || 1)
    : ms;
}

/** Each worker of a parallel join has its own copy of a side that is not itself shared out. */
function distinctRows(node: ExplainNode, context: PlanContext): number {
  const isShared = (part: ExplainNode): boolean =>
    part.fields['Parallel Aware'] === true || inputsOf(part).some(isShared);
  return context.rows(node) / (isShared(node) ? 1 : context.processes(node));
}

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

function isUnderLimit(node: ExplainNode): boolean {
  return mayStopEarly(node) && pathAbove(node).some(({ type }) => type === 'Limit');
}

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

function keepsAllRows(join: ExplainNode, side: ExplainNode): boolean {
  const kind = textIn(join.fields, 'Join Type') ?? 'Inner';
  return kind === 'Full' || (side === inputsOf(join)[0] ? /^(?:Left|Anti)$/ : /^Right(?: Anti)?$/).test(kind);
}

function joinNeed(read: TableRead, context: PlanContext): Need | undefined {
  let [side, ms] = [read.top, read.ms];
  let grouped: ExplainNode | undefined;
  for (const node of pathAbove(read.top)) {
    const from = side;
    [side, ms] = [node, ms + context.selfMs(node)];
    if (node.type === 'Aggregate' && 'Group Key' in node.fields && !('Filter' in node.fields)) grouped = node;
    else if (!isJoin(node) && !passesRows(node)) return undefined;
    const other = inputsOf(node).find((input) => input !== from);
    if (!isJoin(node) || !other || keepsAllRows(node, from)) continue;

    const isInner = node.type === 'Nested Loop' && from === inputsOf(node)[1];
    const lookup = other.type === 'Memoize' ? (inputsOf(other)[0] ?? other) : other;
    // Only a verbose plan says whose columns a lookup compares.
    const lookedUp =
      !isInner && 'Output' in lookup.fields && isUnderLimit(node) ? conjunctsIn(lookup, 'Index Cond') : [];
    const own = conditionsOf(
      [...conjunctsIn(node, 'Hash Cond', 'Merge Cond', 'Join Filter'), ...lookedUp],
      read.scope,
    );
    const conditions = own.filter((condition) =>
      flattened([condition]).some(({ comparison, standalone }) => comparison && !standalone),
    );
    const rereads = node.type === 'Nested Loop' && !isInner && lookedUp.length === 0;
    const lookups = Math.max(
      1,
      distinctRows(other, context) / (rereads ? Math.max(1, context.rows(from)) : 1),
    );
    const matched = Math.min(1, Math.max(1, context.rows(node)) / Math.max(1, context.rows(from)));
    const handled = Math.max(read.rows, isInner ? context.rows(from) : 0);
    const needed = matched * (isInner ? context.rows(from) : read.kept);
    if (conditions.length === 0 || lookups + needed > LOOKED_UP_PART * handled) continue;
    const join = { node, other, conditions, lookups, share: isInner ? matched : matched / lookups, grouped };
    return {
      kind: 'join',
      handled,
      needed,
      conditions: [...conditions, ...read.conditions],
      join,
      ms: withWorkers(ms, node, context) + (lookedUp.length > 0 ? context.subtreeMs(other) / 2 : 0),
    };
  }
  return undefined;
}

/** The sort that the read's rows reach, and how many of them a LIMIT then takes. */
export function sortUnderLimit(
  read: TableRead,
  context: PlanContext,
): { sort: ExplainNode; limit: ExplainNode; wanted: number } | undefined {
  const path = pathAbove(read.top);
  const at = path.findIndex((node) => !passesRows(node) && !isJoin(node));
  const [limit, sort] = [path[at], path.slice(0, at).findLast(({ type }) => type.endsWith('Sort'))];
  if (limit?.type !== 'Limit' || !sort) return undefined;
  // With an OFFSET, the Limit's input gives more rows than the Limit. An estimate does not show that.
  const wanted = sum((context.plan.executed ? inputsOf(limit) : [limit]).map((node) => context.rows(node)));
  const sorted = sum(inputsOf(sort).map((node) => context.rows(node)));
  const taken = (Math.max(1, wanted) * Math.max(read.kept, sorted)) / Math.max(1, sorted);
  return taken <= LOOKED_UP_PART * read.kept ? { sort, limit, wanted: taken } : undefined;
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

// How far an index narrows a search, whether it exists or is only proposed.
import { as, parseExpression, partsOf, printExpression } from '../../sql/expression';
import { sum } from '../../statistics';
import { columnOf, type Index, type IndexKey, type Table } from '../catalogue';
import { type Comparison, type Condition, normalised } from '../conditions/condition';

/** What one scan of a table looks for. */
export interface Search {
  table?: Table;
  /** Only those that an index could use. */
  conditions: Condition[];
  shareOf: (condition: Condition) => number;
  /** In this order, only `part` of the matching rows need be read. */
  order?: { keys: IndexKey[]; part: number };
  /** What all the scan's conditions were measured to keep together. */
  whole?: { conditions: number; share: number };
}

export interface IndexShape {
  method: string;
  keys: IndexKey[];
  predicate: string[];
}

export interface Reach {
  /** Of the table's rows, those that are fetched. */
  share: number;
  served: Condition[];
}

const NO_REACH: Reach = { share: 1, served: [] };
const BYTE_COLLATION = /^(?:C|POSIX|ucs_basic)$/;

/** With its expressions spelt as conditions are. */
export function shapeOfIndex({ method, keys, predicate }: Index, table: Table | undefined): IndexShape {
  const respelt = (sql: string): string[] =>
    partsOf('AND_EXPR', parseExpression(sql)).map(
      (part) => printExpression(normalised(part, { table, owns: () => true })) ?? sql,
    );
  return {
    method,
    keys: keys.map((key) => ({ ...key, sql: respelt(key.sql).join(' AND ') })),
    predicate: predicate ? respelt(predicate) : [],
  };
}

function serves(
  method: string,
  key: IndexKey,
  { key: compared, use, operator }: Comparison,
  table?: Table,
): boolean {
  if (key.sql !== compared.sql) return false;
  const operatorClass = key.operatorClass ?? '';
  if (operatorClass.includes('trgm')) return use === 'pattern' || use === 'prefix';
  if (method === 'gin' || method === 'gist' || method === 'spgist') {
    return use === 'containment' && !(operatorClass.includes('path_ops') && operator.startsWith('?'));
  }
  const isBytewise = operatorClass.includes('pattern_ops');
  if (method === 'btree' && use === 'prefix') {
    return (
      isBytewise ||
      (key.collation
        ? BYTE_COLLATION.test(key.collation)
        : columnOf(table, compared.column)?.byteOrder === true)
    );
  }
  if (key.collation !== compared.collation) return false;
  if (use === 'equal' || use === 'list') return method === 'btree' || method === 'hash';
  return method === 'btree' && use === 'range' && !isBytewise;
}

/** Two bounds on one key overlap, so they do not multiply. */
export function jointShare(conditions: readonly Condition[], { shareOf }: Pick<Search, 'shareOf'>): number {
  const shares = conditions.map(shareOf);
  const least = Math.min(1, ...shares);
  const isBetween =
    conditions.length === 2 && conditions.every(({ comparison }) => comparison?.use === 'range');
  return isBetween ? Math.min(least, Math.max(sum(shares) - 1, least / 1000)) : least;
}

function isInOrder(keys: readonly IndexKey[], order: readonly IndexKey[]): boolean {
  const reverses = (key: IndexKey | undefined, { descending = false }: IndexKey): boolean =>
    (key?.descending ?? false) !== descending;
  const nullsFirst = (key: IndexKey): boolean => key.nullsFirst ?? key.descending ?? false;
  const [first] = order;
  // An incremental sort does the rest, so the first key decides.
  const [key] = keys;
  if (!first || !key || key.sql !== first.sql || key.collation !== first.collation || key.operatorClass)
    return false;
  return (nullsFirst(key) !== nullsFirst(first)) === reverses(key, first);
}

export function reachOf({ method, keys, predicate }: IndexShape, search: Search): Reach {
  const { conditions, order, table } = search;
  const implying = (part: string): Condition | undefined =>
    conditions.find(
      ({ sql, comparison }) =>
        sql === part || (comparison?.value && part === `${comparison.key.sql} IS NOT NULL`),
    );
  if (!predicate.every(implying)) return NO_REACH;
  const served = conditions.filter(({ sql }) => predicate.includes(sql));
  let share = served.reduce((product, condition) => product * search.shareOf(condition), 1);
  const pinned = conditions.flatMap(({ comparison }) =>
    comparison?.use === 'equal' ? comparison.key.sql : [],
  );
  const sorted = order?.keys.filter(({ sql }) => !pinned.includes(sql)) ?? [];

  for (const [at, key] of keys.entries()) {
    const isNullSearch = ({ tree, comparison }: Condition): boolean =>
      method === 'btree' &&
      comparison?.key.sql === key.sql &&
      comparison.use === 'predicate' &&
      !as('A_Expr', tree);
    const matching = conditions.filter(
      (each) =>
        !served.includes(each) &&
        (isNullSearch(each) || (each.comparison && serves(method, key, each.comparison, table))),
    );
    share *= jointShare(matching, search);
    served.push(...matching);
    if (method !== 'btree') continue;
    const isInSequence = served.every(
      ({ comparison, sql }) => comparison?.use !== 'list' || predicate.includes(sql),
    );
    if (order && isInSequence && isInOrder(keys.slice(at), sorted))
      return { share: share * order.part, served };
    if (!matching.some(({ comparison }) => /equal|list|predicate/.test(comparison?.use ?? ''))) break;
  }
  const { whole } = search;
  return { share: whole?.conditions === served.length ? Math.min(share, whole.share) : share, served };
}

export interface Existing extends Reach {
  indexes: Index[];
}

/** The best that these indexes can do: one alone, or one for each alternative of an OR. */
export function bestExisting(indexes: readonly Index[], search: Search): Existing {
  const single = indexes.map((index) => ({
    ...reachOf(shapeOfIndex(index, search.table), search),
    indexes: [index],
  }));
  const combined = search.conditions.flatMap((condition) => {
    const arms = condition.arms?.map((arm) =>
      bestExisting(indexes, { ...search, conditions: arm, order: undefined, whole: undefined }),
    );
    return arms
      ? {
          share: sum(arms.map(({ share }) => share)),
          served: [condition],
          indexes: arms.flatMap((arm) => arm.indexes),
        }
      : [];
  });
  return [...single, ...combined].reduce((best, other) => (other.share < best.share ? other : best), {
    ...NO_REACH,
    indexes: [],
  });
}

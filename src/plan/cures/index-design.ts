// The index that a search needs: keys by what selects, then a range, then the order.
import { all, nameIn, parseExpression, stringIn } from '../../sql/expression';
import { sum } from '../../statistics';
import type { Table } from '../catalogue';
import { type Catalogue, columnOf, type IndexKey } from '../catalogue';
import type { Comparison, Condition, Use } from '../conditions/condition';
import { ownColumnsIn } from '../conditions/condition';
import { quoteName } from '../label';
import { bestExisting, type IndexShape, jointShare, type Reach, reachOf, type Search } from './index-reach';

export interface Design extends Reach {
  /** Several for an OR. One that exists is left out. */
  shapes: IndexShape[];
}

export interface DesignOptions {
  tableRows?: number;
  catalogue?: Catalogue;
}

const MOST_EQUAL_KEYS = 3;
/** A key that leaves more than this of the rows does not earn its place. */
const SELECTS = 0.5;
/** Once a search finds so few rows, another key saves nothing. */
export const FEW_ROWS = 20;
/** A B-tree refuses a value above some 2,700 bytes. */
const WIDE_VALUE_BYTES = 500;
/** Other methods and several indexes cost more to keep up, so they must narrow this much further. */
const PREFER_BTREE = 5;
/** An index that fetches more of a table than this gains little. */
const FEW_ENOUGH = 0.03;
const GIST_TYPE = /range|point|box|polygon|circle|geometry|geography|inet|cidr|ltree/;

type Compared = Condition & { comparison: Comparison };

function used({ conditions, shareOf }: Search, ...uses: Use[]): Compared[] {
  return conditions
    .filter((condition): condition is Compared => uses.some((use) => use === condition.comparison?.use))
    .sort((a, b) => shareOf(a) - shareOf(b));
}

function keyFor({ comparison: { key, use } }: Compared, { table }: Search): IndexKey {
  const column = columnOf(table, key.column);
  if (use !== 'prefix' || column?.byteOrder) return { sql: key.sql, collation: key.collation };
  return {
    sql: key.sql,
    operatorClass: column?.type === 'character' ? 'bpchar_pattern_ops' : 'text_pattern_ops',
  };
}

/** A cast from text or from a document can meet a value that it cannot take. */
export function mayFail({ sql }: Pick<IndexKey, 'sql'>, table: Table | undefined): boolean {
  return all('TypeCast', parseExpression(sql)).some(
    ({ arg, typeName }) =>
      !/^(?:text|varchar)$/.test(nameIn(typeName?.names)) &&
      ownColumnsIn(arg).some((name) => /^[SU]$/.test(columnOf(table, name)?.category ?? 'S')),
  );
}

function isWide({ comparison }: Compared, { table }: Search): boolean {
  return (columnOf(table, comparison.key.column)?.width ?? 0) > WIDE_VALUE_BYTES;
}

/** A partial index needs some key. The primary key's is as good as any, and where none is known a constant does. */
function anyKey({ table }: Search): IndexKey {
  const [primary] = table?.indexes?.find((index) => index.primary)?.keys ?? [];
  const whole = table?.columns.find(({ type }) => /^(?:integer|bigint|uuid)$/.test(type));
  return { sql: primary?.sql ?? (whole ? quoteName(whole.name) : '(true)') };
}

function btrees(search: Search, { tableRows }: DesignOptions): IndexShape[] {
  const { shareOf, order } = search;
  const shapeWith = (equalities: Compared[], last: IndexKey[], lastShare: number): IndexShape => {
    const keys: IndexKey[] = [];
    let share = 1;
    for (const condition of equalities) {
      const isEnough =
        keys.length >= MOST_EQUAL_KEYS || (keys.length > 0 && share * (tableRows ?? Infinity) < FEW_ROWS);
      if (isEnough || shareOf(condition) > SELECTS || isWide(condition, search)) continue;
      keys.push(keyFor(condition, search));
      share *= shareOf(condition);
    }
    const isFew = keys.length > 0 && share * (tableRows ?? Infinity) < FEW_ROWS;
    if (!isFew) keys.push(...last);
    // A partial index serves only this statement, so it is for when the keys leave too much.
    const worthwhile = isFew || share * lastShare < 0.001 ? 0.1 : SELECTS;
    const predicate = used(search, 'predicate').filter(
      (each) => each.standalone && shareOf(each) <= worthwhile && !isFew,
    );
    // A cast from text may be valid only in the rows that the other conditions pick.
    const guards = keys.some((key) => mayFail(key, search.table))
      ? equalities.filter(
          (each) =>
            each.standalone && each.comparison.use === 'equal' && !mayFail(each.comparison.key, search.table),
        )
      : [];
    predicate.push(...guards);
    const distinct = keys
      .filter((key) => !guards.some(({ comparison }) => comparison.key.sql === key.sql))
      .filter(({ sql }, at, kept) => kept.findIndex((other) => other.sql === sql) === at);
    return {
      method: 'btree',
      keys: distinct.length > 0 ? distinct : [anyKey(search)],
      predicate: predicate.map(({ sql }) => sql),
    };
  };

  const bounds = used(search, 'range', 'prefix');
  const onKey = ({ comparison }: Compared): Compared[] =>
    bounds.filter((other) => other.comparison.key.sql === comparison.key.sql);
  const [range] = bounds
    .map((bound) => ({ bound, share: jointShare(onKey(bound), search) }))
    .sort((a, b) => a.share - b.share);
  const narrowing = range && range.share <= SELECTS ? [keyFor(range.bound, search)] : [];
  // A list gives its rows in several runs, so it spoils an order.
  const ordered = order ? [shapeWith(used(search, 'equal'), order.keys, 1)] : [];
  return [...ordered, shapeWith(used(search, 'equal', 'list'), narrowing, range?.share ?? 1)];
}

/** With every condition in it, for those that select only together. */
function exhaustive(search: Search): IndexShape[] {
  const compared = [...used(search, 'equal', 'list'), ...used(search, 'range', 'prefix').slice(0, 1)];
  const keys = compared.map((condition) => keyFor(condition, search));
  const predicate = used(search, 'predicate').flatMap(({ standalone, sql }) => (standalone ? sql : []));
  if (!search.whole || keys.length > MOST_EQUAL_KEYS + 1 || compared.some((each) => isWide(each, search)))
    return [];
  return [{ method: 'btree', keys: keys.length > 0 ? keys : [anyKey(search)], predicate }];
}

function otherMethods(search: Search, { catalogue }: DesignOptions): IndexShape[] {
  const on = (method: string, { comparison }: Compared, operatorClass?: string): IndexShape => ({
    method,
    keys: [{ sql: comparison.key.sql, operatorClass }],
    predicate: [],
  });
  const schema = catalogue?.extensions.pg_trgm ?? 'public';
  const trigrams = `${schema === 'public' ? '' : `${quoteName(schema)}.`}gin_trgm_ops`;
  // Fewer than three letters in a row make no trigram, and the whole index would be read.
  const hasTrigram = ({ comparison }: Compared): boolean =>
    /[\p{L}\p{N}]{3}|^[\p{L}\p{N}]{2}/u.test(stringIn(comparison.value) ?? 'any');
  const containing = used(search, 'containment').map((condition) => {
    const { key, operator, value } = condition.comparison;
    const type =
      columnOf(search.table, key.column)?.type ?? /::(\w+)$|AS (\w+)\)$/.exec(condition.sql)?.[0] ?? '';
    if (GIST_TYPE.test(type) || (GIST_TYPE.test(key.sql.split('(')[0] ?? '') && !key.column))
      return on('gist', condition);
    const isDocument = type.includes('jsonb') && operator === '@>' && stringIn(value) !== undefined;
    return operator === '<@' ? undefined : on('gin', condition, isDocument ? 'jsonb_path_ops' : undefined);
  });
  return [
    ...used(search, 'pattern')
      .filter(hasTrigram)
      .map((condition) => on('gin', condition, trigrams)),
    ...containing.filter((shape) => shape !== undefined),
    ...used(search, 'equal')
      .filter((each) => isWide(each, search))
      .map((condition) => on('hash', condition)),
  ];
}

function forAlternatives(condition: Condition, search: Search, options: DesignOptions): Design | undefined {
  const valid = search.table?.indexes?.filter((index) => index.valid) ?? [];
  const arms = condition.arms?.map((conditions) => {
    const arm = { ...search, conditions, order: undefined, whole: undefined };
    const [design, existing] = [designIndex(arm, options), bestExisting(valid, arm)];
    return design && existing.share <= PREFER_BTREE * design.share ? { ...existing, shapes: [] } : design;
  });
  if (!arms?.every((arm) => arm !== undefined)) return undefined;
  const shapes = new Map(arms.flatMap((arm) => arm.shapes).map((shape) => [JSON.stringify(shape), shape]));
  return {
    share: sum(arms.map(({ share }) => share)),
    served: arms.flatMap(({ served }) => served),
    shapes: [...shapes.values()],
  };
}

/** Undefined where no index would narrow the search. */
export function designIndex(search: Search, options: DesignOptions): Design | undefined {
  const designs = [
    ...[...btrees(search, options), ...otherMethods(search, options)].map((shape) => ({
      ...reachOf(shape, search),
      shapes: [shape],
    })),
    ...search.conditions.flatMap((condition) => forAlternatives(condition, search, options) ?? []),
  ];
  const floor = FEW_ROWS / (options.tableRows ?? Infinity);
  const burden = ({ share, shapes }: Design): number =>
    Math.max(share, floor) * (shapes.length === 1 && shapes[0]?.method === 'btree' ? 1 : PREFER_BTREE);
  const [best] = designs.filter(({ share }) => share < 1).sort((a, b) => burden(a) - burden(b));
  const [full] = exhaustive(search).map((shape) => ({ ...reachOf(shape, search), shapes: [shape] }));
  return full && full.share <= FEW_ENOUGH && (best?.share ?? 1) > FEW_ENOUGH ? full : best;
}

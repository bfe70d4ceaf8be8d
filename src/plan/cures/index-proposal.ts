// From a design to the cures that build it, with what that risks.
import { type Catalogue, columnOf, isStale, type Table } from '../catalogue';
import type { Condition } from '../conditions/condition';
import { isImmutable, volatileCallIn } from '../conditions/volatility';
import type { IndexTarget } from '../table-reads';
import { code, sentences } from '../wording';
import { type Cure, isExpression, type Proposal } from './cure';
import { designIndex, type DesignOptions, mayFail } from './index-design';
import { bestExisting, type IndexShape, type Search, shapeOfIndex } from './index-reach';

export interface IndexSite {
  table?: Table;
  targets: IndexTarget[];
}

/** An index that exists will do if a new one would fetch no less than this part of its rows. */
export const AS_GOOD = 1 / 3;

/** Without those that no index can serve as they stand. An OR stays only if all its alternatives do. */
export function indexable(
  conditions: readonly Condition[],
  table: Table | undefined,
  catalogue: Catalogue | undefined,
): Condition[] {
  return conditions.flatMap((condition) => {
    const { arms, comparison } = condition;
    if (arms) return { ...condition, arms: arms.map((arm) => indexable(arm, table, catalogue)) };
    if (!comparison || volatileCallIn(comparison.value, catalogue)) return [];
    return isImmutable(
      comparison.use === 'predicate' ? condition.tree : comparison.key.tree,
      table,
      catalogue,
    )
      ? condition
      : [];
  });
}

function signatureOf({ method, keys, predicate }: IndexShape): string {
  const parts = keys.map(({ sql, operatorClass, collation, descending = false, nullsFirst = descending }) => [
    sql,
    operatorClass,
    collation,
    descending,
    nullsFirst,
  ]);
  return JSON.stringify([method, parts, predicate.toSorted()]);
}

/** Never one that exists. */
export function indexCures(
  wanted: readonly IndexShape[],
  { table, targets }: IndexSite,
  catalogue: Catalogue | undefined,
): Cure[] {
  const existing = table?.indexes
    ?.filter(({ valid }) => valid)
    .map((index) => signatureOf(shapeOfIndex(index, table)));
  const shapes = wanted.filter((shape) => !existing?.includes(signatureOf(shape)));
  // An expression has no statistics until its table is analyzed.
  const needsStatistics =
    shapes.some(({ keys }) => keys.some(isExpression)) || (shapes.length > 0 && table && isStale(table));
  return targets.flatMap((target): Cure[] => [
    ...shapes.map((shape): Cure => {
      const usesTrigrams = shape.keys.some(({ operatorClass }) => operatorClass?.includes('trgm'));
      return {
        kind: 'index',
        mayFail: shape.keys.some((key) => mayFail(key, table)),
        mayBeLong:
          shape.method === 'btree' &&
          (table?.toastPages ?? 0) > 0 &&
          shape.keys.some(({ sql }) => columnOf(table, sql.replaceAll('"', ''))?.type === 'text'),
        ...target,
        ...shape,
        extension: usesTrigrams && !catalogue?.extensions.pg_trgm ? 'pg_trgm' : undefined,
      };
    }),
    ...(needsStatistics ? [{ kind: 'analyze' as const, table: target.table }] : []),
  ]);
}

export function riskOf(cures: readonly Cure[]): string | undefined {
  const indexes = cures.filter((cure) => cure.kind === 'index');
  const [first] = indexes;
  if (!first) return undefined;
  return sentences(
    indexes.some(({ extension }) => extension) &&
      'It needs `pg_trgm`, an extension that comes with PostgreSQL.',
    first.blocksWrites
      ? `Building on ${code(first.table.name)} covers all its partitions, and blocks writes to them until it ends. To avoid that, first build the same index on each partition with \`CONCURRENTLY\`.`
      : 'Run it outside a transaction; the table stays open for writes meanwhile.',
    indexes.some((index) => index.mayFail) &&
      'A value that the cast cannot take fails the build, and later the write that brings it.',
    indexes.some(({ mayBeLong }) => mayBeLong) &&
      'A value above 2,700 bytes fails the build; for equality, write `USING hash` then.',
    indexes.some(({ method }) => method === 'gin')
      ? 'A GIN index makes writes to its column noticeably slower.'
      : 'An index takes space, and makes writes a little slower.',
  );
}

export function withRisk(text: string, cures: Cure[]): Proposal {
  return { text: sentences(text, riskOf(cures)), cures };
}

/** Empty where an index already serves, and undefined where none can. */
export function missingIndexes(search: Search, site: IndexSite, options: DesignOptions): Cure[] | undefined {
  const usable = { ...search, conditions: indexable(search.conditions, site.table, options.catalogue) };
  const design = designIndex(usable, options);
  if (!design) return undefined;
  const existing = bestExisting(site.table?.indexes?.filter(({ valid }) => valid) ?? [], usable);
  return design.share >= AS_GOOD * existing.share && existing.share < 1
    ? []
    : indexCures(design.shapes, site, options.catalogue);
}

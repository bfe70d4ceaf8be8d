// Why an index that looks right cannot serve.
import type { Index } from '../catalogue';
import { columnOf } from '../catalogue';
import { flattened } from '../conditions/condition';
import type { TableRead } from '../table-reads';
import { code } from '../wording';
import type { Need } from './need';
import type { Route } from './route';

export function whyUnserved({ table, conditions }: TableRead, route: Route, need: Need): string | undefined {
  const compared = flattened(conditions).filter((condition) => route.design?.served.includes(condition));
  for (const { comparison } of compared) {
    const { key, use } = comparison ?? {};
    const index = table?.indexes?.find(
      ({ valid, keys: [first], predicate }) =>
        valid && !predicate && key?.columns.some((name) => first?.sql.replaceAll('"', '') === name),
    );
    if (!index || !key) continue;
    const name = `The index ${code(index.name)}`;
    if (!key.column) return `${name} holds the column's own values, so it cannot serve ${code(key.sql)}.`;
    if (use === 'prefix')
      return `${name} sorts by the rules of a language (its collation), so it cannot serve a \`LIKE\`.`;
    if (use === 'pattern')
      return `${name} can serve only a pattern with a fixed start, in the same letter case.`;
    if (index.keys[0]?.collation !== key.collation)
      return `${name} has another collation than the comparison, so it cannot serve it.`;
  }
  const startsWith = (sql: string | undefined): Index | undefined =>
    table?.indexes?.find(({ valid, keys }) => valid && keys[0]?.sql === sql);
  const first = compared[0]?.comparison?.key.sql;
  const partial = startsWith(first);
  if (partial?.predicate) {
    return `The index ${code(partial.name)} holds only the rows with ${code(partial.predicate)}. If only those are wanted, add that condition, and no new index is needed.`;
  }
  const [order] = need.order?.keys ?? [];
  const ordering =
    order &&
    order.nullsFirst !== order.descending &&
    columnOf(table, order.sql.replaceAll('"', ''))?.notNull &&
    startsWith(order.sql);
  if (ordering) {
    return `The index ${code(ordering.name)} puts NULLs at the other end. The column has none, so drop \`NULLS ${order.nullsFirst ? 'FIRST' : 'LAST'}\`, and no new index is needed.`;
  }
  const isCompared = (sql: string | undefined): boolean =>
    conditions.some(({ comparison }) => comparison?.key.sql === sql);
  const later = table?.indexes?.find(
    ({ keys }) => !isCompared(keys[0]?.sql) && keys.some(({ sql }) => sql === first),
  );
  return (
    later &&
    `The index ${code(later.name)} starts with ${code(later.keys[0]?.sql ?? '')}, so it is of little use here.`
  );
}

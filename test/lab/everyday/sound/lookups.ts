// Statements that an index serves well, or whose table is too small to need one.
import { emailOf, STATUS, TENANTS, tokenOf } from '../columns';
import { createdWithin, joined } from '../faults/parts';
import { inShop } from './shop';

export const LOOKUPS = [
  inShop('by-key', 'One row by its primary key', (d, { child: t }) =>
    d.find(t, [`${t.ref.id} = ${d.value(d.someRow(t))}`], { limit: 1 }),
  ),
  inShop('no-match', 'An indexed lookup that finds nothing', (d, { child: t }) =>
    d.find(t, [`${t.ref.token} = ${d.value(tokenOf(-1))}`]),
  ),
  inShop('indexed-with-filter', 'An index finds a few rows, and a filter drops them', (d, { child: t }) =>
    d.find(t, [`${t.ref.owner} = ${d.value(d.someOwner(t))}`, `${t.ref.status} = ${d.value(STATUS.rare)}`]),
  ),
  inShop('indexed-range', 'A short range of an indexed time', (d, { child: t }) =>
    d.find(t, createdWithin(d, t, d.someRow(t), 300)),
  ),
  inShop('indexed-page', "A tenant's latest rows, in the order of an index", (d, { child: t }) =>
    d.find(t, [`${t.ref.tenant} = ${d.value(d.random.int(1, TENANTS))}`], {
      order: `${t.ref.created} DESC`,
      limit: 25,
    }),
  ),
  inShop('keyset-page', 'A deep page, by key', (d, { child: t }) =>
    d.find(t, [`${t.ref.id} > ${d.value(d.someRow(t))}`], { order: t.ref.id, limit: 50 }),
  ),
  inShop('small-offset', 'The fifth page, by OFFSET', (d, { child: t }) =>
    d.find(t, [], { order: t.ref.id, limit: 25, offset: 100 }),
  ),
  inShop('indexed-min-max', '`min` and `max` of an indexed column', (d, { child: t }) =>
    d.find(t, [], { columns: `MIN(${t.ref.created}), MAX(${t.ref.created})` }),
  ),
  inShop('indexed-or', 'An OR of two indexed columns', (d, { child: t }) =>
    d.find(t, [
      `(${t.ref.owner} = ${d.value(d.someOwner(t))} OR ${t.ref.token} = ${d.value(tokenOf(d.someRow(t)))})`,
    ]),
  ),
  inShop('list-of-keys', 'Some hundred keys in an IN list', (d, { child: t }) => {
    const keys = Array.from({ length: d.random.int(100, 400) }, () => d.value(d.someRow(t)));
    return d.find(t, [`${t.ref.id} IN (${keys.join(', ')})`]);
  }),
  inShop('indexed-expression', '`lower`, with an index on it', (d, { parent: t }) =>
    d.find(t, [`LOWER(${t.ref.email}) = LOWER(${d.value(emailOf(d.someRow(t)))})`]),
  ),
  inShop('indexed-search', 'ILIKE, with a trigram index', (d, { parent: t }) =>
    d.find(t, [`${t.ref.title} ILIKE ${d.value(`%${tokenOf(d.someRow(t)).slice(2, 9)}%`)}`]),
  ),
  inShop('indexed-json', '`@>` on jsonb, with a GIN index', (d, { parent: t }) =>
    d.find(t, [`${t.ref.document} @> ${d.value(`{"ref": "r${d.random.int(1, 8999)}"}`)}`]),
  ),
  inShop('indexed-array', '`&&` on an array, with a GIN index', (d, { parent: t }) =>
    d.find(t, [`${t.ref.tags} && ${d.value('{t17,t4000}')}::text[]`]),
  ),
  inShop('harmless-cast', 'A cast on the side of the value', (d, { child: t }) =>
    d.find(t, [`${t.ref.id} = CAST(${d.value(String(d.someRow(t)))} AS bigint)`]),
  ),
  inShop('tiny-table', 'A scan of 40 rows keeps one', (d, { lookup: t }) =>
    d.find(t, [`LOWER(${t.ref.title}) = ${d.value(`item ${tokenOf(7).slice(0, 12)}`)}`]),
  ),
  inShop('early-limit', 'A scan under LIMIT that soon has its rows', (d, { child: t }) =>
    d.find(t, [`${t.ref.status} = ${d.value(STATUS.common)}`], { limit: 20 }),
  ),
  inShop('indexed-join', 'Three tables joined by their indexes', (d, { parent, child, detail }) =>
    d.select({
      columns: `${child.ref.created}, ${detail.all}`,
      from: `${joined(parent, child)} INNER JOIN ${detail.from} ON ${detail.ref.owner} = ${child.ref.id}`,
      where: [`${parent.ref.email} = ${d.value(emailOf(d.someOwner(child)))}`],
    }),
  ),
  inShop(
    'exists',
    'EXISTS stops at its first row, of many expected',
    (d, { child: t }) =>
      `SELECT EXISTS (${d.find(t, [`${t.ref.status} = ${d.value(STATUS.usual)}`], { columns: '1' })})`,
  ),
  inShop('indexed-subquery', 'An indexed subquery for each row of a page', (d, { parent, child }) => {
    const count = `(SELECT COUNT(*) FROM ${child.from} WHERE ${child.ref.owner} = ${parent.ref.id})`;
    return d.find(parent, [], {
      columns: `${parent.ref.id}, ${count}`,
      order: `${parent.ref.id} DESC`,
      limit: 100,
    });
  }),
  inShop('lateral-latest', 'The latest row of each group, by LATERAL', (d, { lookup, child }) => {
    const latest = d.find(child, [`${child.ref.tenant} = ${lookup.ref.id}`], {
      order: `${child.ref.created} DESC`,
      limit: 1,
    });
    return `SELECT latest.* FROM ${lookup.from} CROSS JOIN LATERAL (${latest}) latest`;
  }),
  inShop(
    'inlined-cte',
    'A CTE that the planner filters inside',
    (d, { child: t }) =>
      `WITH live AS (${d.find(t, [])}) SELECT * FROM live WHERE ${t.column.owner} = ${d.value(d.someOwner(t))}`,
  ),
  inShop('indexed-partitions', 'An indexed lookup in each of 12 partitions', (d, { archive: t }) =>
    d.find(t, [`${t.ref.owner} = ${d.value(d.someOwner(t))}`]),
  ),
  inShop('harmless-generic-plan', 'A generic plan that is as good as the custom one', (d, { child: t }) => ({
    sql: d.find(t, [`${t.ref.token} = ${d.dialect.value(tokenOf(d.someRow(t)), true)}`]),
    settings: ['SET plan_cache_mode = force_generic_plan'],
  })),
  inShop('update-by-key', 'An UPDATE of one row', (d, { child: t }) => ({
    sql: `UPDATE ${t.from} SET ${t.column.amount} = ${d.value(5)} WHERE ${t.ref.id} = ${d.value(d.someRow(t))}`,
    writes: true,
  })),
  inShop('indexed-foreign-key', 'A DELETE cascades through an indexed foreign key', (d, { child: t }) => ({
    sql: `DELETE FROM ${t.from} WHERE ${t.ref.owner} = ${d.value(d.someOwner(t))}`,
    writes: true,
  })),
];

// What ORMs send all day, and is fine however it looks.
import { emailOf, STATUS, TENANTS, timeOf, tokenOf } from '../columns';
import { joined } from '../faults/parts';
import { inShop } from './shop';

export const ORM_HABITS = [
  inShop('first-row', 'The first row, by primary key', (d, { detail: t }) =>
    d.find(t, [], { order: `${t.ref.id} ASC`, limit: 1 }),
  ),
  inShop('uniqueness-check', 'A check that no other row has the value', (d, { parent: t }) => {
    const row = d.someRow(t);
    const where = [`${t.ref.email} = ${d.value(emailOf(row))}`, `${t.ref.id} <> ${d.value(row)}`];
    return d.find(t, where, { columns: '1 AS one', limit: 1 });
  }),
  inShop('preload', "The children of a page's parents, by an array", (d, { child: t }) => {
    const owners = Array.from({ length: 25 }, () => d.someOwner(t));
    return d.find(t, [`${t.ref.owner} = ANY (${d.value(`{${owners.join(',')}}`)})`]);
  }),
  inShop('count-for-pager', "A count of one tenant's rows", (d, { child: t }) => {
    const rows = d.find(t, [`${t.ref.tenant} = ${d.value(d.random.int(1, TENANTS))}`], { columns: t.ref.id });
    return `SELECT COUNT(*) FROM (${rows}) subquery`;
  }),
  inShop('page-with-parents', 'The latest rows, each joined to its parent', (d, { parent, child }) =>
    d.select({
      columns: `${child.all}, ${parent.ref.email}`,
      from: `${child.from} LEFT OUTER JOIN ${parent.from} ON ${parent.ref.id} = ${child.ref.owner}`,
      order: `${child.ref.created} DESC`,
      limit: 50,
    }),
  ),
  inShop(
    'page-with-mild-filter',
    'An index gives the order, and a filter drops a quarter',
    (d, { child: t }) =>
      d.find(t, [`${t.ref.status} = ${d.value(STATUS.usual)}`], {
        order: `${t.ref.created} DESC`,
        limit: 50,
      }),
  ),
  inShop('small-sort', "One parent's children, sorted by a column with no index", (d, { child: t }) =>
    d.find(t, [`${t.ref.owner} = ${d.value(d.someOwner(t))}`], { order: `${t.ref.amount} DESC`, limit: 3 }),
  ),
  inShop('small-fan-out', "DISTINCT undoes a join to one parent's few children", (d, { parent, child }) =>
    d.select({
      columns: `DISTINCT ${parent.ref.id}, ${parent.ref.email}`,
      from: joined(parent, child),
      where: [`${parent.ref.id} = ${d.value(d.someOwner(child))}`],
    }),
  ),
  inShop('annotated-count', 'A count of children for each of 20 parents', (d, { parent, child }) =>
    d.select({
      columns: `${parent.ref.id}, COUNT(${child.ref.id})`,
      from: joined(parent, child, 'LEFT OUTER JOIN'),
      where: [`${parent.ref.id} BETWEEN ${d.value(500)} AND ${d.value(519)}`],
      group: parent.ref.id,
    }),
  ),
  inShop('in-subquery', 'IN, with an indexed subquery', (d, { child, detail }) => {
    const keys = d.find(child, [`${child.ref.owner} = ${d.value(d.someOwner(child))}`], {
      columns: child.ref.id,
    });
    return d.find(detail, [`${detail.ref.owner} IN (${keys})`]);
  }),
  inShop('exists-for-page', 'EXISTS by index, for each row of a page', (d, { parent, child }) =>
    d.find(parent, [`EXISTS (SELECT 1 FROM ${child.from} WHERE ${child.ref.owner} = ${parent.ref.id})`], {
      order: parent.ref.id,
      limit: 20,
    }),
  ),
  inShop('union-of-lookups', 'A UNION of two indexed lookups', (d, { child: t }) =>
    [`${t.ref.owner} = ${d.value(d.someOwner(t))}`, `${t.ref.token} = ${d.value(tokenOf(d.someRow(t)))}`]
      .map((condition) => d.find(t, [condition]))
      .join(' UNION '),
  ),
  inShop('indexed-prefix', "`LIKE 'text%'`, under the C collation", (d, { parent: t }) =>
    d.find(t, [`${t.ref.email} LIKE ${d.value(`User${d.random.int(1000, 1999)}%`)}`]),
  ),
  inShop('stable-bound', 'An indexed time is compared with `now()`', (d, { child: t }) =>
    d.find(t, [`${t.ref.created} > now() - interval '1 hour'`]),
  ),
  inShop(
    'function-beside-key',
    'A function of a column, after the key has found the row',
    (d, { child: t }) =>
      d.find(t, [`${t.ref.id} = ${d.value(d.someRow(t))}`, `UPPER(${t.ref.status}) <> ${d.value('LOST')}`]),
  ),
  inShop(
    'small-materialized-cte',
    'A materialized CTE of a few rows is filtered from outside',
    (d, { child: t }) => {
      const own = d.find(t, [`${t.ref.owner} = ${d.value(d.someOwner(t))}`]);
      return `WITH own AS MATERIALIZED (${own}) SELECT * FROM own WHERE ${t.column.amount} < ${d.value(5000)}`;
    },
  ),
  inShop('one-partition-by-index', 'A lookup in the one partition that pruning leaves', (d, { archive: t }) =>
    d.find(t, [`${t.ref.created} < ${d.value(timeOf(5000))}`, `${t.ref.owner} = ${d.value(d.someOwner(t))}`]),
  ),
  inShop('upsert', 'INSERT … ON CONFLICT, of one row', (d, { lookup: t }) => ({
    sql: `INSERT INTO ${t.name} (id, ${t.column.title}) VALUES (${d.value(7)}, ${d.value('new')}) ON CONFLICT (id) DO UPDATE SET ${t.column.title} = excluded.${t.column.title} RETURNING id`,
    writes: true,
  })),
];

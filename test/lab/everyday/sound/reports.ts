// Statements that take their time because they need the rows that they read.
import { dayOf, STATUS, TENANTS } from '../columns';
import { createdWithin, joined } from '../faults/parts';
import { inShop } from './shop';

export const REPORTS = [
  inShop('count-all', 'A count of the whole table', (d, { detail: t }) =>
    d.find(t, [], { columns: 'COUNT(*)' }),
  ),
  inShop('totals-by-status', 'Totals of the whole table, in three groups', (d, { child: t }) =>
    d.find(t, [], { columns: `${t.ref.status}, COUNT(*), SUM(${t.ref.amount})`, group: t.ref.status }),
  ),
  inShop('totals-by-month', 'Totals by an expression of an indexed column', (d, { child: t }) =>
    d.find(t, [], {
      columns: `date_trunc('month', ${t.ref.created}), AVG(${t.ref.amount})`,
      group: '1',
      order: '1',
    }),
  ),
  inShop('max-and-average', '`max` beside an average, which needs every row', (d, { detail: t }) =>
    d.find(t, [], { columns: `MAX(${t.ref.amount}), AVG(${t.ref.amount})` }),
  ),
  inShop('unselective-filter', 'A filter with no index keeps three rows in four', (d, { child: t }) =>
    d.find(t, [`${t.ref.status} = ${d.value(STATUS.usual)}`], { columns: `SUM(${t.ref.amount})` }),
  ),
  inShop('wide-range', 'The planner rightly passes over an index, for most of the table', (d, { child: t }) =>
    d.find(t, createdWithin(d, t, 10_000, 90_000), { columns: `SUM(${t.ref.amount})` }),
  ),
  inShop('filtered-aggregates', 'Rare rows are counted beside all the others', (d, { child: t }) =>
    d.find(t, [], {
      columns: `SUM(${t.ref.amount}), COUNT(*) FILTER (WHERE ${t.ref.status} = ${d.value(STATUS.rare)})`,
    }),
  ),
  inShop('top-groups', 'The ten largest totals, which need every row', (d, { child: t }) =>
    d.find(t, [], {
      columns: `${t.ref.tenant}, SUM(${t.ref.amount})`,
      group: t.ref.tenant,
      order: '2 DESC',
      limit: 10,
    }),
  ),
  inShop('having', 'HAVING drops most groups', (d, { child: t }) => {
    const totals = d.find(t, [], { columns: t.ref.tenant, group: t.ref.tenant });
    return `${totals} HAVING SUM(${t.ref.amount}) < ${d.value(1000)}`;
  }),
  inShop('whole-join', 'A hash join of two whole tables', (d, { parent, child }) =>
    d.select({
      columns: `COUNT(${parent.ref.title}), SUM(${child.ref.amount})`,
      from: joined(parent, child),
    }),
  ),
  inShop('join-to-tiny-table', 'Every row is joined to a table of 40', (d, { lookup, child }) =>
    d.select({
      columns: `${lookup.ref.title}, SUM(${child.ref.amount})`,
      from: `${child.from} INNER JOIN ${lookup.from} ON ${lookup.ref.id} = ${child.ref.tenant}`,
      group: lookup.ref.title,
    }),
  ),
  inShop('orphans', 'NOT EXISTS checks every parent, and finds few', (d, { parent, child }) =>
    d.find(parent, [`NOT EXISTS (SELECT 1 FROM ${child.from} WHERE ${child.ref.owner} = ${parent.ref.id})`], {
      columns: 'COUNT(*)',
    }),
  ),
  inShop('hashed-not-in', 'NOT IN, with a subquery small enough to hash', (d, { lookup, child }) => {
    const few = d.find(lookup, [`${lookup.ref.id} <= ${d.value(3)}`], { columns: lookup.ref.id });
    return d.find(child, [`${child.ref.tenant} NOT IN (${few})`], { columns: `SUM(${child.ref.amount})` });
  }),
  inShop('sort-in-memory', 'A median sorts the whole table, in memory', (d, { detail: t }) => ({
    sql: d.find(t, [], { columns: `percentile_cont(0.5) WITHIN GROUP (ORDER BY ${t.ref.amount})` }),
    settings: [`SET work_mem = '64MB'`],
  })),
  inShop('running-total', "A window over one tenant's rows, all of them sent", (d, { child: t }) =>
    d.find(t, [`${t.ref.tenant} = ${d.value(d.random.int(1, TENANTS))}`], {
      columns: `${t.ref.id}, SUM(${t.ref.amount}) OVER (ORDER BY ${t.ref.created})`,
    }),
  ),
  inShop(
    'distinct-of-many',
    'DISTINCT, where nearly every row differs',
    (d, { parent: t }) =>
      `SELECT COUNT(*) FROM (${d.find(t, [], { columns: `DISTINCT ${t.ref.title}` })}) titles`,
  ),
  inShop('cte-read-twice', 'A CTE of totals is read twice', (d, { child: t }) => {
    const totals = d.find(t, [], {
      columns: `${t.ref.tenant}, SUM(${t.ref.amount}) AS total`,
      group: t.ref.tenant,
    });
    return `WITH totals AS (${totals}) SELECT * FROM totals WHERE total > (SELECT AVG(total) FROM totals)`;
  }),
  inShop(
    'pruned-partitions',
    'Pruning leaves two partitions, most of whose rows are needed',
    (d, { archive: t }) =>
      d.find(t, createdWithin(d, t, 17_500, 15_000), { columns: `SUM(${t.ref.amount})` }),
  ),
  inShop('all-partitions', 'A total of every partition', (d, { archive: t }) =>
    d.find(t, [`${t.ref.created} >= ${d.value(dayOf(0))}`], { columns: `SUM(${t.ref.amount})` }),
  ),
  inShop(
    'harmless-setting',
    'A planner setting is off, and the plan has no use for it',
    (d, { detail: t }) => ({
      sql: d.find(t, [], { columns: `SUM(${t.ref.amount})` }),
      settings: ['SET enable_mergejoin = off', 'SET enable_bitmapscan = off'],
    }),
  ),
];

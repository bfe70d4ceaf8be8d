// Joins, subqueries and paging that read far more rows than the answer needs.
import { fault } from '../case';
import { dayOf, emailOf, STATUS, timeOf } from '../columns';
import type { Draft } from '../draft';
import { byTime, indexOn, joined, SCAN } from './parts';

function unindexedChildren(d: Draft, rows?: number) {
  const child = d.table('child', ['owner', 'amount'], { rows });
  const parent = d.table('parent', ['email'], { rows: child.owners, indexes: ['email'] });
  return { parent, child, cure: indexOn(child, child.column.owner) };
}

function fewGroups(d: Draft) {
  const owners = d.random.int(10, 30);
  const parent = d.table('parent', [], { rows: owners });
  const shapes = { owner: { value: `1 + g % ${owners}` } };
  const child = d.table('child', ['owner', 'created'], { rows: 120_000, shapes });
  const { owner, created } = child.column;
  d.run(
    `ALTER TABLE ${child.name} ALTER ${owner} SET NOT NULL, ADD FOREIGN KEY (${owner}) REFERENCES ${parent.name}`,
    indexOn(child, owner, `${created} DESC`),
  );
  return { parent, child };
}

/** With `work_mem` too small to hash the subquery, each row searches all of it. */
function notIn(d: Draft, parents: number, children: number) {
  const parent = d.table('parent', [], { rows: parents });
  const shapes = { owner: { type: 'bigint NOT NULL', value: `${children} + 20 - g` } };
  const child = d.table('child', ['owner'], { rows: children, shapes, indexes: ['owner'] });
  const ids = (condition: string) =>
    d.select({ columns: parent.ref.id, from: parent.from, where: [condition] });
  return {
    sql: ids(`${parent.ref.id} NOT IN (SELECT ${child.ref.owner} FROM ${child.from})`),
    rewrite: ids(`NOT EXISTS (SELECT FROM ${child.from} WHERE ${child.ref.owner} = ${parent.ref.id})`),
  };
}

export const NEEDLESS_ROWS = [
  fault('far-side-of-join', SCAN, 'One parent is joined to children that have no index', (d) => {
    const { parent, child, cure } = unindexedChildren(d);
    const from = joined(parent, child, d.random.pick(['INNER JOIN', 'LEFT OUTER JOIN']));
    const where = [`${parent.ref.email} = ${d.value(emailOf(d.someOwner(child)))}`];
    return { sql: d.select({ columns: `${parent.ref.email}, ${child.all}`, from, where }), cure };
  }),
  fault('correlated-scan', SCAN, 'A subquery scans the children for each parent of a page', (d) => {
    const { parent, child, cure } = unindexedChildren(d, 60_000);
    const total = `(SELECT ${d.random.pick(['COUNT', 'SUM'])}(${child.ref.amount}) FROM ${child.from} WHERE ${child.ref.owner} = ${parent.ref.id})`;
    return {
      sql: d.find(parent, [], { columns: `${parent.ref.id}, ${total}`, order: parent.ref.id, limit: 15 }),
      cure,
    };
  }),
  fault('anti-join-scan', SCAN, 'NOT EXISTS reads all children for a few parents', (d) => {
    const { parent, child, cure } = unindexedChildren(d);
    const emails = Array.from({ length: 5 }, () => d.value(emailOf(d.someOwner(child))));
    const where = [
      `${parent.ref.email} IN (${emails.join(', ')})`,
      `NOT EXISTS (SELECT 1 FROM ${child.from} WHERE ${child.ref.owner} = ${parent.ref.id} AND ${child.ref.amount} > 95000)`,
    ];
    return { sql: d.find(parent, where), cure };
  }),
  fault('scan-behind-view', SCAN, 'A view renames the column that lacks an index', (d) => {
    const { parent, child, cure } = unindexedChildren(d);
    const view = d.qualified('overview');
    d.run(
      `CREATE VIEW ${view} AS SELECT ${parent.ref.email} AS who, ${child.ref.owner} AS holder, ${child.ref.amount} AS worth FROM ${joined(parent, child)}`,
    );
    return {
      sql: d.select({
        columns: 'who, worth',
        from: view,
        where: [`holder = ${d.value(d.someOwner(child))}`],
      }),
      cure,
    };
  }),
  fault('cte-fence', SCAN, 'A materialized CTE is filtered from outside', (d) => {
    const t = d.table('child', ['owner', 'status'], { rows: 120_000, indexes: ['owner'] });
    const finished = d.find(t, [`${t.ref.status} = ${d.value(STATUS.usual)}`]);
    const outer = `SELECT * FROM finished WHERE ${t.column.owner} = ${d.value(d.someOwner(t))}`;
    return {
      sql: `WITH finished AS MATERIALIZED (${finished})\n${outer}`,
      rewrite: `WITH finished AS (${finished}) ${outer}`,
    };
  }),
  fault('latest-per-group', SCAN, 'DISTINCT ON reads every row, for the latest of a few groups', (d) => {
    const { parent, child } = fewGroups(d);
    const { owner, created } = child.ref;
    const latest = `SELECT ${child.all} FROM ${child.from} WHERE ${owner} = ${parent.ref.id} ORDER BY ${created} DESC LIMIT 1`;
    return {
      sql: d.select({
        columns: `DISTINCT ON (${owner}) ${child.all}`,
        from: child.from,
        order: `${owner}, ${created} DESC`,
      }),
      rewrite: `SELECT latest.* FROM ${parent.from}, LATERAL (${latest}) latest ORDER BY ${parent.ref.id}`,
    };
  }),
  fault('few-distinct-values', SCAN, 'DISTINCT reads every row, for a few values', (d) => {
    const t = d.table('log', ['tenant'], {
      rows: 250_000,
      shapes: { tenant: { type: 'integer NOT NULL' } },
      indexes: ['tenant'],
    });
    const { tenant } = t.column;
    const next = `(SELECT min(${tenant}) FROM ${t.name} WHERE ${tenant} > seen.value)`;
    return {
      sql: d.select({ columns: `DISTINCT ${t.ref.tenant}`, from: t.from }),
      rewrite: `WITH RECURSIVE seen (value) AS (SELECT min(${tenant}) FROM ${t.name} UNION ALL SELECT ${next} FROM seen WHERE value IS NOT NULL) SELECT value FROM seen WHERE value IS NOT NULL`,
    };
  }),
  fault('unpruned-partitions', SCAN, 'A function of the partition key prevents pruning', (d) => {
    const t = d.table('archive', ['created', 'amount'], byTime(200_000, d.random.int(20, 40)));
    const row = d.someRow(t);
    const { created, amount } = t.ref;
    const day = d.random.pick([`${created}::date`, `date_trunc('day', ${created})`]);
    const total = (...where: string[]) => d.find(t, where, { columns: `SUM(${amount})` });
    return {
      sql: total(`${day} = ${d.value(dayOf(row))}`),
      rewrite: total(`${created} >= '${dayOf(row)}'`, `${created} < '${dayOf(row + 24 * 60)}'`),
    };
  }),
  fault('join-filter', [SCAN, 'nested-loop'], 'A join on a range of time compares every pair', (d) => {
    const created = { type: 'timestamp', value: `timestamp '${timeOf(0)}' + g * interval '1 day'` };
    const few = d.table('lookup', ['created'], { rows: 12, shapes: { created } });
    const log = d.table('log', ['created'], { rows: 60_000, shapes: { created: { type: 'timestamp' } } });
    const on = `${log.ref.created} >= ${few.ref.created} AND ${log.ref.created} < ${few.ref.created} + interval '10 minutes'`;
    return {
      sql: d.select({
        columns: `${few.ref.id}, ${log.ref.id}`,
        from: `${few.from} JOIN ${log.from} ON ${on}`,
      }),
      cure: indexOn(log, log.column.created),
    };
  }),
  fault('or-in-join', [SCAN, 'nested-loop'], 'An OR in the join condition rules out a hash join', (d) => {
    const parent = d.table('parent', ['number'], { rows: 700, primaryKey: false });
    const child = d.table('child', ['owner', 'number'], { rows: 1000, owners: 700, primaryKey: false });
    const pairs = (on: string) =>
      `SELECT ${parent.ref.id}, ${child.ref.id} FROM ${parent.from} JOIN ${child.from} ON ${on}`;
    const conditions = [
      `${child.ref.owner} = ${parent.ref.id}`,
      `${child.ref.number} = ${parent.ref.number}`,
    ];
    return { sql: pairs(conditions.join(' OR ')), rewrite: conditions.map(pairs).join(' UNION ') };
  }),
  fault('join-fan-out', 'join-fan-out', 'Two joins multiply their rows, and DISTINCT undoes it', (d) => {
    const parent = d.table('parent', [], { rows: 50 });
    const children = (['child', 'sibling'] as const).map((entity) =>
      d.table(entity, ['owner'], {
        rows: d.random.int(15, 22) * 1000,
        shapes: { owner: { value: '1 + g % 50' } },
        indexes: ['owner'],
      }),
    );
    const { id } = parent.ref;
    const where = [`${id} = ${d.value(d.random.int(1, 50))}`];
    const joins = children.map(({ from, ref }) => `LEFT OUTER JOIN ${from} ON (${id} = ${ref.owner})`);
    const distinct = children.map(({ ref }) => `COUNT(DISTINCT ${ref.id})`);
    const apart = children.map(
      ({ from, ref }) => `(SELECT count(*) FROM ${from} WHERE ${ref.owner} = ${id})`,
    );
    return {
      sql: d.select({
        columns: [id, ...distinct].join(', '),
        from: [parent.from, ...joins].join(' '),
        where,
        group: id,
      }),
      rewrite: d.select({ columns: [id, ...apart].join(', '), from: parent.from, where }),
    };
  }),
  fault('not-in', 'repeated-subplan', 'The subquery of NOT IN is too large to hash', (d) => ({
    ...notIn(d, 150, 8000),
    settings: [`SET work_mem = '64kB'`],
  })),
  fault('not-in-timeout', 'repeated-subplan', 'The same, and too slow to finish', (d) => ({
    ...notIn(d, 20_000, 300_000),
    timeoutSeconds: 1,
  })),
  fault('tuple-in-list', 'long-value-list', 'Each of many pairs in an IN list becomes a scan', (d) => {
    const shapes = { owner: { value: 'g / 300' }, number: { value: 'g % 300' } };
    const t = d.table('detail', ['owner', 'number'], {
      rows: 150_000,
      shapes,
      indexes: [['owner', 'number']],
    });
    const pairs = Array.from(
      { length: d.random.int(2000, 2500) },
      (_, n) => `(${(n * 7) % 499}, ${n % 293})`,
    ).join(', ');
    const among = (list: string) => d.find(t, [`(${t.ref.owner}, ${t.ref.number}) IN (${list})`]);
    return { sql: among(pairs), rewrite: among(`VALUES ${pairs}`) };
  }),
  // Paging by key needs the last key of the page before, which only the application has.
  fault('large-offset', 'large-offset', 'OFFSET skips most of the table', (d) => {
    const t = d.table('child', ['amount']);
    return { sql: d.find(t, [], { order: `${t.ref.id} ASC`, limit: 25, offset: d.someRow(t) }) };
  }),
];

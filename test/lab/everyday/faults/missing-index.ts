// One table, and no index for what the statement asks of it.
import { fault } from '../case';
import { emailOf, STATUS, TENANTS, tokenOf } from '../columns';
import { byTime, createdWithin, ginOn, indexOn, SCAN, WEAK_INDEX } from './parts';

const TRIGRAMS = 'CREATE EXTENSION IF NOT EXISTS pg_trgm;';

export const MISSING_INDEX = [
  fault('no-index', SCAN, 'Equality on a column with no index', (d) => {
    const t = d.table('child', ['owner', 'status', 'amount']);
    const decoy = d.random.chance(50) ? [`${t.ref.status} = ${d.value(STATUS.usual)}`] : [];
    return {
      sql: d.find(t, [...decoy, `${t.ref.owner} = ${d.value(d.someOwner(t))}`]),
      cure: indexOn(t, t.column.owner),
    };
  }),
  fault('one-row-of-many', SCAN, 'A parallel scan finds one row', (d) => {
    const t = d.table('child', ['token']);
    return {
      sql: d.find(t, [`${t.ref.token} = ${d.value(tokenOf(d.someRow(t)))}`]),
      cure: indexOn(t, t.column.token),
    };
  }),
  fault(
    'scan-under-limit',
    SCAN,
    'LIMIT 1 finds its row late, in a table whose scans are synchronized',
    (d) => {
      const t = d.table('parent', ['email'], {
        rows: 200_000,
        shapes: { note: { value: `repeat('n', 130)` } },
      });
      return {
        sql: d.find(t, [`${t.ref.email} = ${d.value(emailOf(d.someRow(t)))}`], { limit: 1 }),
        cure: indexOn(t, t.column.email),
      };
    },
  ),
  fault('narrow-range', SCAN, 'A short range of time', (d) => {
    const t = d.table('log', ['created', 'amount']);
    return {
      sql: d.find(t, createdWithin(d, t, d.someRow(t), d.random.int(20, 120))),
      cure: indexOn(t, t.column.created),
    };
  }),
  fault('equality-range-order', SCAN, 'Equality, a wide range and an order, for one page', (d) => {
    const t = d.table('child', ['tenant', 'created']);
    const where = [
      ...createdWithin(d, t, 1000, 100_000),
      `${t.ref.tenant} = ${d.value(d.random.int(1, TENANTS))}`,
    ];
    return {
      sql: d.find(t, where, { order: `${t.ref.created} DESC`, limit: 25 }),
      cure: indexOn(t, t.column.tenant, t.column.created),
    };
  }),
  fault('soft-delete', SCAN, '`deleted_at IS NULL` stands before the condition that selects', (d) => {
    const t = d.table('child', ['deleted', 'owner', 'status']);
    const owners = Array.from({ length: d.random.int(2, 6) }, () => d.value(d.someOwner(t)));
    return {
      sql: d.find(t, [
        `${t.ref.status} <> ${d.value(STATUS.rare)}`,
        `${t.ref.owner} IN (${owners.join(', ')})`,
      ]),
      cure: indexOn(t, t.column.owner),
    };
  }),
  fault('rare-status', SCAN, 'A queue asks for its few pending rows', (d) => {
    const t = d.table('queue', ['status', 'created']);
    return {
      sql: d.find(t, [`${t.ref.status} = ${d.value(STATUS.rare)}`], {
        order: `${t.ref.created} ASC`,
        limit: 10,
      }),
      cure: indexOn(t, t.column.status, t.column.created),
    };
  }),
  fault('top-n', SCAN, 'The whole table is sorted for its first rows', (d) => {
    const t = d.table('child', ['created', 'amount'], { rows: 120_000 });
    const keys = d.random.pick([
      (c: typeof t.ref) => `${c.created} DESC`,
      (c: typeof t.ref) => `${c.amount} DESC, ${c.id} ASC`,
    ]);
    return { sql: d.find(t, [], { order: keys(t.ref), limit: 20 }), cure: indexOn(t, keys(t.column)) };
  }),
  fault('min-max', SCAN, '`min` or `max` reads every row', (d) => {
    const t = d.table('log', ['created']);
    const columns = `${d.random.pick(['MIN', 'MAX'])}(${t.ref.created})`;
    return { sql: d.find(t, [], { columns }), cure: indexOn(t, t.column.created) };
  }),
  fault('or-of-columns', SCAN, 'An OR of two columns, of which one at most has an index', (d) => {
    const t = d.table('child', ['owner', 'number'], { indexes: d.random.pick([[], ['owner']]) });
    const either = `(${t.ref.owner} = ${d.value(d.someOwner(t))} OR ${t.ref.number} = ${d.value(d.someRow(t))})`;
    return { sql: d.find(t, [either]), cure: indexOn(t, t.column.owner) + indexOn(t, t.column.number) };
  }),
  fault('second-key-only', WEAK_INDEX, 'The column is only the second key of an index', (d) => {
    const t = d.table('child', ['number', 'owner'], {
      rows: 500_000,
      indexes: [['number', 'owner']],
      primaryKey: false,
    });
    return {
      sql: d.find(t, [`${t.ref.owner} = ${d.value(d.someOwner(t))}`]),
      cure: indexOn(t, t.column.owner),
    };
  }),
  fault(
    'weak-index',
    WEAK_INDEX,
    'The index finds a quarter of the table, and a filter keeps a few rows',
    (d) => {
      const t = d.table('child', ['status', 'owner'], { rows: 250_000, indexes: ['status'] });
      const where = [
        `${t.ref.status} = ${d.value(STATUS.common)}`,
        `${t.ref.owner} = ${d.value(d.someOwner(t))}`,
      ];
      return { sql: d.find(t, where), cure: indexOn(t, t.column.owner, t.column.status) };
    },
  ),
  fault(
    'order-limit-index',
    WEAK_INDEX,
    'The primary key is walked backwards, past nearly every row',
    (d) => {
      const value = 'CASE WHEN g <= 8000 THEN 7 ELSE 10 + g % 50 END';
      // With wider rows the planner keeps to the primary key, even beside the right index.
      const shapes = { owner: { value }, note: { value: 'NULL' } };
      const t = d.table('log', ['owner'], { shapes, indexes: ['owner'] });
      return {
        sql: d.find(t, [`${t.ref.owner} = ${d.value(7)}`], {
          order: `${t.ref.id} DESC`,
          limit: d.random.int(1, 10),
        }),
        cure: indexOn(t, t.column.owner, 'id'),
      };
    },
  ),
  fault('write-without-index', SCAN, 'An UPDATE or DELETE scans for a few rows', (d) => {
    const t = d.table('child', ['owner', 'amount']);
    const action = d.random.pick([`UPDATE ${t.from} SET ${t.column.amount} = 0`, `DELETE FROM ${t.from}`]);
    return {
      sql: `${action} WHERE ${t.ref.owner} = ${d.value(d.someOwner(t))}`,
      writes: true,
      cure: indexOn(t, t.column.owner),
    };
  }),
  fault('partitions-without-index', SCAN, 'Every partition is scanned for a few rows', (d) => {
    const t = d.table('archive', ['created', 'owner'], byTime(200_000, d.random.int(6, 24)));
    return {
      sql: d.find(t, [`${t.ref.owner} = ${d.value(d.someOwner(t))}`]),
      cure: indexOn(t, t.column.owner),
    };
  }),
  fault('json-containment', SCAN, '`@>` on jsonb, with no GIN index', (d) => {
    const t = d.table('log', ['document'], { rows: 80_000 });
    return {
      sql: d.find(t, [`${t.ref.document} @> ${d.value(`{"ref": "r${d.random.int(1, 8999)}"}`)}`]),
      cure: ginOn(t, t.column.document),
    };
  }),
  fault('json-key', SCAN, 'Equality on `->>`, which a GIN index cannot serve', (d) => {
    const t = d.table('log', ['document'], { rows: 80_000 });
    if (d.random.chance(50)) d.run(ginOn(t, t.column.document));
    return {
      sql: d.find(t, [`(${t.ref.document} ->> 'ref') = ${d.value(`r${d.random.int(1, 8999)}`)}`]),
      cure: indexOn(t, `(${t.column.document} ->> 'ref')`),
    };
  }),
  fault('array-member', SCAN, 'An array is searched, with no GIN index', (d) => {
    const t = d.table('child', ['tags'], { rows: 100_000 });
    const tag = d.value(`{t${d.random.int(1, 4999)}}`);
    return {
      sql: d.find(t, [`${t.ref.tags} ${d.random.pick(['@>', '&&'])} ${tag}::text[]`]),
      cure: ginOn(t, t.column.tags),
    };
  }),
  fault('contains-text', SCAN, "A search for `'%text%'`, which a B-tree cannot serve", (d) => {
    const t = d.table('parent', ['title'], { rows: 70_000, indexes: ['title'] });
    const pattern = d.value(`%${tokenOf(d.someRow(t)).slice(2, 9)}%`);
    const django = d.dialect.orm === 'django';
    const match = django
      ? `UPPER(${t.ref.title}::text) LIKE UPPER(${pattern})`
      : `${t.ref.title} ILIKE ${pattern}`;
    return {
      sql: d.find(t, [match]),
      cure: TRIGRAMS + ginOn(t, `${django ? `upper(${t.column.title})` : t.column.title} gin_trgm_ops`),
    };
  }),
  fault('ilike-or', SCAN, 'Two ILIKEs select, beside a condition that keeps most rows', (d) => {
    const t = d.table('parent', ['amount', 'title', 'email'], { rows: 50_000 });
    const pattern = d.value(`%${tokenOf(d.someRow(t)).slice(2, 8)}%`);
    const either = `(${t.ref.title} ILIKE ${pattern} OR ${t.ref.email} ILIKE ${pattern})`;
    return {
      sql: d.find(t, [`${t.ref.amount} > ${d.value(20_000)}`, either]),
      cure:
        TRIGRAMS + ginOn(t, `${t.column.title} gin_trgm_ops`) + ginOn(t, `${t.column.email} gin_trgm_ops`),
    };
  }),
  fault('full-text', SCAN, '`to_tsvector` is computed for every row', (d) => {
    const t = d.table('child', ['title'], {
      rows: 20_000,
      shapes: { title: { value: `'about topic' || g % 4000` } },
    });
    const word = d.value(`topic${d.random.int(1, 3999)}`);
    return {
      sql: d.find(t, [`to_tsvector('english', ${t.ref.title}) @@ plainto_tsquery('english', ${word})`]),
      cure: ginOn(t, `to_tsvector('english', ${t.column.title})`),
    };
  }),
];

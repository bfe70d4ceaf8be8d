// Which words of the statement each node of a real plan is traced to.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { investigate, stepIn } from '../investigate';
import { PARALLEL, type Shop, startShop } from '../plan/live';

let shop: Shop;
beforeAll(async () => {
  shop = await startShop(
    undefined,
    'CREATE VIEW big AS SELECT * FROM orders WHERE total > 9 ORDER BY note LIMIT 99',
  );
});
afterAll(() => shop?.stop());

/** Each node as `type: words`, with a one-letter alias after them, or `type: ?` where the match is unsure. */
async function traced(text: string): Promise<string[]> {
  const record = await investigate('plan-estimate', text, { name: 'shop', db: shop.url });
  const sql = record.subject.kind === 'statement' ? record.subject.sql : '';
  return stepIn(record, 'estimate').plan!.nodes.map(
    ({ type, span }) =>
      `${type}: ${span ? sql.slice(span.start, span.end) + sql.slice(span.end).match(/^(?: \w\b)?/)![0] : '?'}`,
  );
}

test('tables, joins and clauses, after text that is not ASCII', async () => {
  expect(
    await traced(`SELECT 'żółć 🐘', c.name, count(*) /* FROM orders JOIN */ FROM public.orders o
      LEFT OUTER JOIN customers c ON c.id = o.customer GROUP BY c.name ORDER BY count(*) DESC, 2 LIMIT 5 OFFSET 1`),
  ).toEqual([
    'Limit: LIMIT 5 OFFSET 1',
    'Sort: ORDER BY count(*) DESC, 2',
    'Aggregate: GROUP BY c.name',
    'Hash Join: LEFT OUTER JOIN',
    'Seq Scan: public.orders o',
    'Hash: LEFT OUTER JOIN',
    'Seq Scan: customers c',
  ]);
});

test('a table that is read twice, and joins that the planner reorders', async () => {
  const nodes = await traced(
    'SELECT * FROM orders a INNER JOIN orders b ON a.total = b.total JOIN customers c ON c.id = b.customer WHERE c.name = $$name 1$$',
  );
  expect(nodes.filter((node) => /Scan|Join|Loop/.test(node)).map((node) => node.split(': ')[1])).toEqual([
    'INNER JOIN',
    'orders a',
    'JOIN',
    'orders b',
    'customers c',
  ]);
});

test('a CTE, its scans, a function and a quoted name', async () => {
  expect(
    await traced(
      'WITH "Zähler" AS MATERIALIZED (SELECT count(*) FROM "Größe") SELECT * FROM "Zähler" z, generate_series(1, 3)',
    ),
  ).toEqual([
    'Nested Loop: ?',
    'Aggregate: "Zähler"',
    'Seq Scan: "Größe"',
    'CTE Scan: "Zähler" z',
    'Function Scan: generate_series',
  ]);
});

test("partitions and a bitmap's index belong to their table", async () => {
  expect(await traced('SELECT day FROM events UNION ALL SELECT total FROM orders WHERE kind = 3')).toEqual([
    'Append: ?',
    'Seq Scan: events',
    'Seq Scan: events',
    'Bitmap Heap Scan: orders',
    'Bitmap Index Scan: orders',
  ]);
});

test('both stages of a parallel grouping, and the sort that serves it', async () => {
  const nodes = await traced(
    `${PARALLEL}; SET enable_hashagg = off; SELECT twin, count(*) FROM orders GROUP BY twin`,
  );
  expect(nodes.filter((node) => /Aggregate|Sort/.test(node))).toEqual(
    ['Aggregate', 'Aggregate', 'Sort'].map((type) => `${type}: GROUP BY twin`),
  );
});

test.each([
  ['one name twice', 'SELECT total FROM orders UNION ALL SELECT twin FROM orders'],
  ['a table that a view reads too', 'SELECT id FROM big UNION ALL SELECT twin FROM orders'],
  ["a view's own ORDER BY and LIMIT", 'SELECT * FROM big ORDER BY twin LIMIT 3'],
])('nothing is guessed for %s', async (_, sql) => {
  expect((await traced(sql)).filter((node) => !node.endsWith('?'))).toEqual([]);
});

test("a merge join's sort is not the ORDER BY", async () => {
  const nodes = await traced(
    'SET enable_hashjoin = off; SELECT * FROM orders o JOIN customers c ON c.name = o.note ORDER BY o.total',
  );
  expect(nodes.filter((node) => node.startsWith('Sort'))).toEqual([
    'Sort: ORDER BY o.total',
    'Sort: ?',
    'Sort: ?',
  ]);
});

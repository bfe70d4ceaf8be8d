// Each supported server's own plans, in both formats.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseExplain } from '../../src/plan/input/parse';
import { readPlan } from '../../src/plan/read';
import type { Plan } from '../../src/record/plan';
import { findingIn, investigate, stepIn } from '../investigate';
import { CONDA_VERSIONS } from '../lab/postgres';
import { expectWhole, inputNoteOf, skeletonOf } from '../plan/expect';
import { PARALLEL, type Shop, startShop } from '../plan/live';
import { flattened } from '../plan/pasted';

const TRIGGERS = `
  CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.04); RETURN NEW; END';
  CREATE FUNCTION stable_nap(float) RETURNS int STABLE PARALLEL SAFE LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_sleep($1); RETURN 1; END';
  CREATE TABLE early (id int);
  CREATE TABLE late (id int);
  CREATE TRIGGER first BEFORE INSERT ON early FOR EACH ROW EXECUTE FUNCTION nap();
  CREATE TRIGGER last AFTER INSERT ON late FOR EACH ROW EXECUTE FUNCTION nap();`;

const QUERIES = [
  'SELECT c.name, count(*) FROM orders o LEFT JOIN customers c ON c.id = o.customer WHERE o.id < 6000 GROUP BY 1 ORDER BY 2 LIMIT 3',
  'SELECT * FROM orders WHERE kind = 3 OR id < 100 ORDER BY id DESC',
  'SELECT max("Maß") FROM "Größe" "die Größe"',
  'SELECT * FROM customers c WHERE id < 9 AND NOT EXISTS (SELECT FROM orders WHERE id = c.zip + 59995)',
  'SELECT id, (SELECT count(*) FROM orders WHERE kind = c.id), (SELECT 1) FROM customers c WHERE id < 4',
  'WITH RECURSIVE r(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM r WHERE n < 5) SELECT * FROM r, generate_series(1, 2) g',
  'SELECT day, rank() OVER (ORDER BY day) FROM events GROUP BY ROLLUP (day, what) EXCEPT SELECT 1, 1',
  'SELECT DISTINCT city, generate_series(1, 2) FROM (SELECT * FROM customers ORDER BY id, name LIMIT 50 FOR UPDATE) s',
  'SELECT * FROM customers a JOIN customers b ON a.name = b.name WHERE a.id = -1',
  "WITH gone AS (DELETE FROM events WHERE day = 3 RETURNING day) UPDATE customers SET name = 'a: (b' WHERE id IN (TABLE gone)",
  'INSERT INTO "Größe" VALUES (1), (2) ON CONFLICT DO NOTHING',
];

/** Their trees do not follow from the number of inputs alone. */
const BRANCHING = [
  'SELECT * FROM events a JOIN events b USING (day)',
  'SELECT count(*) FROM events UNION ALL SELECT count(*) FROM events WHERE day > 1 UNION ALL SELECT 1',
  "(SELECT day FROM events LIMIT 150) UNION ALL SELECT 1 UNION ALL SELECT id FROM customers WHERE now() > '2020-01-01'",
  'SELECT (SELECT max(id) FROM orders), (SELECT min(id) FROM customers) FROM events WHERE day < (SELECT max(id) FROM customers)',
  'SELECT (SELECT count(*) FROM orders WHERE kind = c.id + e.day) FROM customers c JOIN events e ON e.day = c.id WHERE id < 2 ORDER BY 1',
  'WITH a AS MATERIALIZED (TABLE events), b AS MATERIALIZED (SELECT * FROM a WHERE day > 3) SELECT * FROM b JOIN customers ON day = id',
  "UPDATE events SET what = 'y' WHERE day IN (1, 11)",
];

/** The sleep belongs to the node whose label starts so, and to no other. */
const SLEEPS = [
  [
    'loops',
    'SELECT * FROM generate_series(1, 4) a, LATERAL pg_sleep(0.01 + 0 * a) nap',
    'Function Scan on pg_sleep',
  ],
  [
    'a CTE',
    'WITH c AS MATERIALIZED (SELECT 1 AS n FROM pg_sleep(0.04)) SELECT * FROM c a JOIN c b USING (n)',
    'Function Scan',
  ],
  [
    'an InitPlan',
    'SELECT count(*) FROM events WHERE what > (SELECT nap::text FROM pg_sleep(0.04) nap)',
    'Function Scan',
  ],
  [
    'an InitPlan in a select list',
    'SELECT (SELECT 1 FROM pg_sleep(0.04)) + day AS n FROM events_a ORDER BY n LIMIT 1',
    'Function Scan',
  ],
  [
    'a SubPlan',
    'SELECT (SELECT 1 FROM pg_sleep(0.01 + 0 * id)) FROM customers WHERE id <= 4',
    'Function Scan',
  ],
  [
    'a CTE that an InitPlan reads too',
    `WITH c AS MATERIALIZED (SELECT id, pg_sleep(0.01) FROM customers WHERE id + 0 <= 4)
     SELECT * FROM c WHERE id > (SELECT avg(id) FROM c)`,
    'Seq Scan on customers',
  ],
  [
    'a CTE that one scan starts and another finishes',
    `WITH c AS MATERIALIZED (SELECT id, pg_sleep(0.01) FROM customers WHERE id + 0 <= 4)
     (SELECT id FROM c LIMIT 2) UNION ALL SELECT id FROM c`,
    'Seq Scan on customers',
  ],
  [
    "a SubPlan in each partition's filter",
    'SELECT * FROM events WHERE day IN (3, 13) AND day = (SELECT 1 FROM pg_sleep(0.002 + 0 * day))',
    'Function Scan',
  ],
  [
    "a SubPlan in each partition's select list",
    'SELECT (SELECT 1 FROM pg_sleep(0.002 + 0 * day)) FROM events WHERE day IN (3, 13)',
    'Function Scan',
  ],
  [
    'a SubPlan in an index key',
    `SELECT o.note FROM generate_series(1, 4) g, LATERAL (
       SELECT note FROM orders WHERE id = (SELECT g FROM stable_nap(0.01 + 0 * g)) OFFSET 0) o`,
    'Function Scan on stable_nap',
  ],
  [
    'a writing CTE that nothing reads',
    'WITH w AS (INSERT INTO "Größe" SELECT 1 FROM pg_sleep(0.04)) SELECT 1',
    'Function Scan',
  ],
  ['a BEFORE trigger', 'INSERT INTO early VALUES (1)', 'Trigger first'],
  ['an AFTER trigger', 'INSERT INTO late VALUES (1)', 'Trigger last'],
];

const SPILLS = [
  ['sort', 'SELECT * FROM orders ORDER BY total'],
  ['hash join', 'SELECT a.note, b.note FROM orders a JOIN orders b ON a.total = b.total'],
  ['grouping', 'SELECT note, count(*) FROM orders GROUP BY note'],
];

describe.each(CONDA_VERSIONS)('PostgreSQL %i', (version) => {
  let shop: Shop;
  beforeAll(async () => void (shop = await startShop(version, TRIGGERS)));
  afterAll(() => shop?.stop());

  test.each([
    'ANALYZE, BUFFERS, WAL, SETTINGS',
    'ANALYZE, TIMING OFF',
    'ANALYZE, COSTS OFF',
    'COSTS OFF',
    'SUMMARY',
  ])('text and JSON give the same nodes under %s', async (options) => {
    // Rolled-back writes grow a table, which moves the costs of the second plan.
    const ignoringCosts = (plan: Plan, sql: string) =>
      skeletonOf(plan).map((node) =>
        /UPDATE c|INSERT/.test(sql) ? { ...node, cost: 0, estimatedRows: 0 } : node,
      );
    for (const sql of QUERIES) {
      const text = readPlan(await shop.explain(options, sql));
      const json = readPlan(await shop.explain(`${options}, FORMAT JSON`, sql));
      expect(ignoringCosts(text, sql), sql).toEqual(ignoringCosts(json, sql));
      expect(text.basis).toBe(json.basis);
      expect(text.basis === 'time').toBe(options.includes('ANALYZE') && !options.includes('TIMING OFF'));
      [text, json].forEach(expectWhole);
    }
  });

  test('YAML and XML give the fields that JSON gives', async () => {
    // What is left does not change from run to run.
    const fieldsOf = (text: string) =>
      JSON.stringify(parseExplain(text).nodes[0].fields, (key, value) =>
        /Time$|Cost$|Blocks$|^WAL|^Plan Rows/.test(key) ? typeof value : value,
      );
    for (const sql of QUERIES) {
      const explained = (format: string) =>
        shop.explain(`ANALYZE, VERBOSE, BUFFERS, WAL, FORMAT ${format}`, sql);
      // A first run marks the index entries that rolled-back writes left behind.
      await explained('JSON');
      const json = fieldsOf(await explained('JSON'));
      for (const format of ['YAML', 'XML']) {
        const text = await explained(format);
        expect(JSON.parse(fieldsOf(text)), `${format} of ${sql}`).toEqual(JSON.parse(json));
        expect(parseExplain(text).incomplete).toBeUndefined();
      }
    }
  });

  test.each(['ANALYZE, VERBOSE, BUFFERS', 'ANALYZE', 'COSTS'])(
    'a plan under %s is whole, and is rebuilt without its indentation',
    async (options) => {
      for (const sql of [...QUERIES, ...BRANCHING]) {
        const text = await shop.explain(options, sql);
        expect(inputNoteOf(readPlan(text)), text).toBeUndefined();
        expect(readPlan(flattened(text)).nodes, text).toEqual(readPlan(text).nodes);
      }
    },
  );

  test('rows are per loop, as printed', async () => {
    const sql =
      'SELECT * FROM generate_series(-2, 1) g, LATERAL (SELECT FROM orders WHERE id = g OFFSET 0) o';
    for (const format of ['TEXT', 'JSON']) {
      const { nodes } = readPlan(await shop.explain(`ANALYZE, FORMAT ${format}`, sql));
      expect(nodes.at(-1)).toMatchObject({ loops: 4, rows: version >= 18 ? 0.25 : 0 });
    }
  });

  test.each(SLEEPS)('a sleep in %s is counted once, where it happened', async (_, sql, label) => {
    const plan = readPlan(await shop.explain(`ANALYZE, FORMAT ${version % 2 ? 'TEXT' : 'JSON'}`, sql));
    const parts = [...plan.nodes.map((node) => ({ label: node.label, ms: node.selfMs! })), ...plan.outside];
    // Were it counted twice, the parts would have been scaled down to fit the whole.
    expect(parts.find((part) => part.label.startsWith(label))?.ms).toBeGreaterThanOrEqual(39.9);
    expectWhole(plan);
  });

  test('time in parallel workers overlaps', async () => {
    const sql = 'SELECT count(*) FROM customers WHERE CASE WHEN id % 200 = 0 THEN pg_sleep(0.01) IS NULL END';
    for (const format of ['TEXT', 'JSON']) {
      const plan = readPlan(await shop.explain(`ANALYZE, VERBOSE, BUFFERS, FORMAT ${format}`, sql, PARALLEL));
      const scan = plan.nodes.at(-1)!;
      expect(plan.nodes.find((node) => node.workers)?.workers).toEqual({ planned: 2, launched: 2 });
      expect(scan.selfMs).toBeGreaterThanOrEqual(250 / 3);
      expect(scan.selfMs).toBeLessThanOrEqual(plan.nodes[0].totalMs!);
      expectWhole(plan);
    }
  });

  test('a branch that one process ran is not averaged over all', async () => {
    const sql = 'SELECT n FROM stable_nap(0.3) n UNION ALL SELECT id FROM customers WHERE id + 0 < 0';
    for (const options of ['ANALYZE', 'ANALYZE, VERBOSE, FORMAT JSON']) {
      const plan = readPlan(await shop.explain(options, sql, PARALLEL));
      expect(plan.nodes[1].label).toBe('Parallel Append');
      const [nap, scan] = ['Function Scan', 'Seq Scan'].map((type) =>
        plan.nodes.find((node) => node.type === type)!,
      );
      // Together they fill the slowest process's time, however long the scan was held up.
      expect(plan.nodes[1].totalMs).toBeGreaterThanOrEqual(300);
      expect(nap.selfMs).toBeGreaterThan(scan.selfMs!);
      expectWhole(plan);
    }
  });

  test.each(SPILLS)('the work_mem advised for a %s ends its spill', async (_, sql) => {
    const tight =
      "SET work_mem = '256kB'; SET enable_mergejoin = off; SET enable_nestloop = off; SET enable_sort = off;";
    const spillsIn = async (before: string, options: string) =>
      readPlan(await shop.explain(options, sql, before)).advice.filter(({ id }) => id === 'disk-spill');
    const [spill] = await spillsIn(tight, version % 2 ? 'ANALYZE' : 'ANALYZE, BUFFERS, FORMAT JSON');
    expect(Number(/'(\d+)MB'/.exec(spill.code!)![1])).toBeLessThanOrEqual(32);
    expect(await spillsIn(tight + spill.code, 'ANALYZE')).toEqual([]);
  });

  test('the playbook corrects the plan and traces it to the statement', async () => {
    const sql = 'SELECT count(*) FROM orders WHERE total = 7';
    const record = await investigate('query-plan', sql, { name: 'shop', db: shop.url });
    const { plan } = stepIn(record, 'plan');
    const finding = findingIn(record, 'wasteful-scan');
    const { span, correctedSelfMs } = plan!.nodes[finding.node!];
    expect(sql.slice(span!.start, span!.end)).toBe('orders');
    expect(correctedSelfMs).toBeGreaterThan(0);
    expect(finding.remedies[0].code).toBe('CREATE INDEX CONCURRENTLY ON public.orders (total);');
    expect(findingIn(record, 'stale-statistics').verdict).toBe('ruled-out');
    expectWhole(plan!);
  });
});

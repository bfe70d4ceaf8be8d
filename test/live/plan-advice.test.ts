// Each piece of advice, from a query that deserves it and from a twin that does not.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ADVISORS } from '../../src/plan/advice/advise';
import { readPlan } from '../../src/plan/read';
import { factsIn, findingIn, investigate, problemsIn, stepIn, STORY_QUERY } from '../investigate';
import { KINDS } from '../lab/everyday/kinds';
import { expectWhole } from '../plan/expect';
import { PARALLEL, type Shop, startShop } from '../plan/live';

const MORE = `
  CREATE TABLE padded (id int, kind int, pad text) WITH (fillfactor = 10);
  INSERT INTO padded SELECT i, i % 7, 'x' FROM generate_series(1, 60000) i;
  CREATE INDEX ON padded (kind);
  CREATE TABLE ranges AS SELECT i AS id, i % 1000 AS n FROM generate_series(1, 60000) i;
  CREATE INDEX ON ranges USING brin (n);
  CREATE TABLE pairs AS SELECT i AS a, i AS b FROM generate_series(1, 500000) i;
  CREATE INDEX ON pairs (a, b);
  CREATE TABLE parents AS SELECT i AS id FROM generate_series(1, 30050) i;
  ALTER TABLE parents ADD PRIMARY KEY (id);
  CREATE TABLE children AS SELECT i AS parent FROM generate_series(1, 30000) i;
  ALTER TABLE children ADD FOREIGN KEY (parent) REFERENCES parents;`;

const NO_SEQ = 'SET enable_seqscan = off;';
const LOOPS = 'SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_memoize = off;';
const BITMAP = `${NO_SEQ} SET enable_indexscan = off;`;
const COUNT_BY_INDEX = 'SELECT count(kind) FROM orders WHERE kind < 50';
const ONLY_INDEX = `${NO_SEQ} SET enable_bitmapscan = off;`;

type Query = [sql: string, before?: string];
interface Case {
  id: string;
  sick: Query;
  /** What the advice must say or offer. */
  says: RegExp;
  /** The sick query after following the advice's own code, unless given. */
  healthy?: Query;
}

const CASES: Case[] = [
  {
    id: 'disk-spill',
    sick: ['SELECT * FROM orders ORDER BY note', "SET work_mem = '64kB';"],
    says: /work_mem = '\d+MB'/,
  },
  {
    id: 'misestimate',
    sick: [
      'SELECT count(*) FROM orders WHERE kind = 5 AND twin = 5',
      'SET enable_bitmapscan = off; SET enable_indexscan = off;',
    ],
    says: /CREATE STATISTICS orders_kind_twin_stats ON kind, twin FROM orders/,
  },
  {
    id: 'wasteful-scan',
    sick: ['SELECT * FROM orders WHERE total > 50 AND lower(note) = md5(7::text)'],
    says: /read all 60,000 rows of `orders`, and none matched.*ON orders \(lower\(note\), total\)/s,
  },
  {
    id: 'wasteful-scan',
    sick: ["SELECT * FROM orders WHERE note LIKE '%abcd%'"],
    says: /pg_trgm/,
    healthy: ["SELECT * FROM orders WHERE note LIKE '%a%'"],
  },
  {
    id: 'inefficient-index',
    sick: ['SELECT * FROM orders WHERE id > 10 AND total = 700', NO_SEQ],
    says: /ON orders \(total, id\)/,
  },
  {
    id: 'inefficient-index',
    sick: ['SELECT * FROM pairs WHERE b = 7', NO_SEQ],
    says: /first column.*ON pairs \(b\)/s,
  },
  {
    id: 'lossy-bitmap',
    sick: ['SELECT count(pad) FROM padded WHERE kind = 1', `${BITMAP} SET work_mem = '64kB';`],
    says: /work_mem = '1MB'/,
  },
  {
    id: 'lossy-bitmap',
    sick: ['SELECT count(pad) FROM padded WHERE kind = 2', `${BITMAP} SET work_mem = '64kB';`],
    says: /page numbers/,
    healthy: ['SELECT count(id) FROM ranges WHERE n = 5', BITMAP],
  },
  {
    id: 'heap-fetches',
    sick: [
      'SELECT count(n) FROM fresh',
      `CREATE TABLE fresh AS SELECT id AS n FROM orders; CREATE INDEX ON fresh (n); ${ONLY_INDEX}`,
    ],
    says: /60,000 rows.*VACUUM fresh/s,
    healthy: [COUNT_BY_INDEX, ONLY_INDEX],
  },
  {
    id: 'wasteful-scan',
    sick: ['SELECT * FROM orders ORDER BY total DESC LIMIT 10'],
    says: /rows of orders to find 10.*ON orders \(total DESC\)/s,
  },
  {
    id: 'large-offset',
    sick: ['SELECT * FROM orders ORDER BY id LIMIT 10 OFFSET 50000'],
    says: /skips 50,000 rows/,
    healthy: ['SELECT * FROM orders ORDER BY total LIMIT 10'],
  },
  {
    id: 'nested-loop',
    sick: [
      'SELECT count(*) FROM customers a JOIN customers b ON a.name = b.name OR a.id = -b.zip WHERE a.id <= 50',
      'SET enable_bitmapscan = off;',
    ],
    says: /compares 250,000 pairs/,
    healthy: ['SELECT count(*) FROM customers a JOIN customers b ON a.name = b.name WHERE a.id <= 50'],
  },
  {
    id: 'nested-loop',
    sick: ['SELECT sum(b.total) FROM orders a JOIN orders b ON b.id = a.total WHERE a.id / 20000 = 0', LOOPS],
    says: /19,999 times, where the planner expected 300/,
    healthy: ['SELECT sum(b.total) FROM orders a JOIN orders b ON b.id = a.total WHERE a.id < 5000', LOOPS],
  },
  {
    id: 'repeated-subplan',
    sick: ['SELECT (SELECT count(*) FROM orders WHERE kind = c.city) FROM customers c WHERE id <= 1000'],
    says: /1,000 times/,
    healthy: ['SELECT id IN (SELECT total FROM orders) FROM customers'],
  },
  {
    id: 'slow-trigger',
    sick: ['DELETE FROM parents WHERE id > 30030'],
    says: /children_parent_fkey.*20 times/,
    healthy: ['DELETE FROM children WHERE parent > 20000'],
  },
  {
    id: 'workers-not-launched',
    sick: ['SELECT count(note) FROM orders', `${PARALLEL}; SET max_parallel_workers = 0;`],
    says: /0 of 2/,
    healthy: ['SELECT count(note) FROM orders', PARALLEL],
  },
];

let shop: Shop;
beforeAll(async () => void (shop = await startShop(undefined, MORE)));
afterAll(() => shop?.stop());

const run = (sql: string, playbook = 'query-plan') =>
  investigate(playbook, sql, { name: 'shop', db: shop.url });

describe.each(['TEXT', 'JSON'])('from a plan in %s', (format) => {
  const adviceOn = async (id: string, [sql, before]: Query) => {
    const plan = readPlan(await shop.explain(`ANALYZE, BUFFERS, FORMAT ${format}`, sql, before));
    const savings = plan.advice.map(({ savesMs = 0 }) => savesMs);
    expect(savings).toEqual(savings.toSorted((a, b) => b - a));
    expectWhole(plan);
    return plan.advice.find((advice) => advice.id === id);
  };

  test.each(CASES)('$id: $sick.0', async ({ id, sick, says, healthy }) => {
    const advice = await adviceOn(id, sick);
    expect([advice?.headline, advice?.message, advice?.remedy, advice?.code].join('\n')).toMatch(says);
    const mended: Query = [sick[0], `${sick[1] ?? ''} ${advice?.code?.replace(' CONCURRENTLY', '')}`];
    expect(await adviceOn(id, healthy ?? mended)).toBeUndefined();
  });
});

describe('from the playbook', () => {
  const verdictOn = async (id: string, sql: string) => findingIn(await run(sql), id);

  test('every advisor is tried here or in the scorecard, and has a rule', async () => {
    const tried = [
      ...CASES.map(({ id }) => id),
      ...KINDS.flatMap(({ findings }) => findings),
      'cold-reads',
      'unexplained-time',
    ];
    const record = await run(STORY_QUERY);
    for (const { id } of ADVISORS) {
      expect(tried).toContain(id);
      expect(findingIn(record, id).verdict).toBe('ruled-out');
    }
    expect(problemsIn(record)).toEqual([]);
    expect(stepIn(record, 'plan').plan?.timer?.clockReads).toBe(20_006);
  });

  test('stale-statistics outranks the bad estimate and the loop that it causes', async () => {
    await shop.sql('CREATE TABLE jobs AS SELECT id, 0 AS state FROM orders WHERE id <= 5000; ANALYZE jobs');
    await shop.sql('UPDATE jobs SET state = 1');
    const changes = "SELECT n_mod_since_analyze::int AS n FROM pg_stat_user_tables WHERE relname = 'jobs'";
    await expect.poll(async () => (await shop.sql(changes))[0].n, { timeout: 30_000 }).toBeGreaterThan(1000);
    const sql = 'SELECT sum(total) FROM jobs JOIN orders USING (id) WHERE state = 1';
    expect(problemsIn(await run(sql)).slice(0, 3)).toEqual([
      'stale-statistics',
      'misestimate',
      'nested-loop',
    ]);
    await shop.sql('ANALYZE jobs');
    expect(await verdictOn('stale-statistics', sql)).toMatchObject({ verdict: 'ruled-out' });
  });

  test('a number that is cast to text needs an index on the cast, or the cast removed', async () => {
    const { message, remedies } = await verdictOn(
      'wasteful-scan',
      "SELECT * FROM orders WHERE total::text = '7'",
    );
    expect(message).toContain('`total` is `integer`, but is cast to `text`');
    expect(remedies).toMatchObject([
      { code: expect.stringContaining('((total::text));') },
      { code: expect.stringMatching(/\(total\);\n.*WHERE total = '7';$/) },
    ]);
  });

  test('cold-reads is about the first run', async () => {
    await shop.restart();
    const sql = 'SELECT count(pad) FROM padded';
    expect((await verdictOn('cold-reads', sql)).message).toMatch(
      /^In the first run, `Seq Scan on padded` read [\d,]+ blocks .* waited/,
    );
    expect(await verdictOn('cold-reads', sql)).toMatchObject({ verdict: 'ruled-out' });
  });

  test('jit-overhead', async () => {
    const sql = 'SELECT city, sum(id), avg(zip) FROM customers GROUP BY city';
    const eager = 'SET jit = on; SET jit_above_cost = 0; SET jit_optimize_above_cost = 0;';
    const record = await run(eager + sql);
    expect(problemsIn(record)[0]).toBe('jit-overhead');
    // The compiling is not left in the scan that happened to set it off.
    const { plan } = stepIn(record, 'plan');
    expect(plan!.nodes[plan!.hottest!].selfMs).toBeLessThan(factsIn(record).jitMs as number);
    expect(await verdictOn('jit-overhead', `SET jit = on; ${sql}`)).toMatchObject({ verdict: 'ruled-out' });
  });

  test('planning-overhead', async () => {
    const joins = Array.from({ length: 9 }, (_, n) => `JOIN customers c${n} USING (id)`).join(' ');
    const sql = `SET join_collapse_limit = 10; SELECT 1 FROM customers ${joins} WHERE id < 2`;
    expect(await verdictOn('planning-overhead', sql)).toMatchObject({ verdict: 'found' });
    expect(await verdictOn('planning-overhead', COUNT_BY_INDEX)).toMatchObject({ verdict: 'ruled-out' });
  });

  test('result-transfer', async () => {
    expect(await verdictOn('result-transfer', 'SELECT * FROM orders')).toMatchObject({ severity: 'warning' });
    expect(await verdictOn('result-transfer', 'SELECT max(note) FROM orders')).toMatchObject({
      verdict: 'ruled-out',
    });
  });

  test('an estimate runs nothing', async () => {
    const record = await run(
      'SELECT pg_sleep(600), 1 / (total - total) FROM pairs, orders WHERE total = 7 AND a = 1',
      'plan-estimate',
    );
    expect(record.status).toBe('done');
    expect(stepIn(record, 'estimate').plan).toMatchObject({ executed: false, basis: 'cost' });
    expect(findingIn(record, 'wasteful-scan')).toMatchObject({ verdict: 'found', severity: 'info' });
    expect(findingIn(await run(COUNT_BY_INDEX, 'plan-estimate'), 'wasteful-scan').verdict).toBe('ruled-out');
  });
});

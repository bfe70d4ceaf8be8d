import { expect, test } from 'vitest';
import { investigateSavedPlan } from '../../src/engine/saved-plan';
import { findingIn, problemsIn } from '../investigate';

const scan = (
  ms: number,
) => `Seq Scan on orders  (cost=0.00..9.00 rows=5 width=4) (actual time=0.010..${ms} rows=5 loops=1)
  Filter: (total = 7)
  Rows Removed by Filter: 60000
Planning Time: 0.1 ms
Execution Time: ${ms} ms`;

test('a saved plan gets findings, and what it cannot show is unknown', async () => {
  const record = await investigateSavedPlan(scan(80), 'slow.txt');
  expect(problemsIn(record)).toEqual(['wasteful-scan']);
  expect(findingIn(record, 'cold-reads')).toMatchObject({
    verdict: 'unknown',
    message: expect.stringContaining('BUFFERS'),
  });
  expect(findingIn(record, 'result-transfer').verdict).toBe('unknown');
  expect(record.steps[0].plan?.nodes[0].correctedSelfMs).toBeUndefined();
});

test.each([
  ['(NOT paid)', / WHERE NOT \(?paid\)?;$/],
  ["('77'::numeric = total)", /\(total\);$/],
  [`(("a""b" = 7) AND ("it's" = 7))`, /\("a""b", "it's"\);$/],
  ["((id)::text = '77'::text)", /Unless `id` is a varchar/],
  ["(tags @> '{t7}'::text[])", /GIN/],
])('the remedy fits the filter %s', async (filter, says) => {
  const { steps } = await investigateSavedPlan(scan(80).replace('(total = 7)', filter), 'slow.txt');
  const [{ remedy, code }] = steps[0].plan!.advice;
  expect(`${remedy} ${code}`).toMatch(says);
});

test('a literal may have lines that are blank, or look like a plan', async () => {
  const filter = "((a = 'Dear sir,\n\nit''s\n  ->  Sort\n'::text) OR (a = '\n(2 rows)'::text))";
  const record = await investigateSavedPlan(scan(80).replace('(total = 7)', filter), 'slow.txt');
  expect(record.steps[0].plan).toMatchObject({ executionMs: 80, nodes: [{ type: 'Seq Scan' }] });
  expect(problemsIn(record)).toEqual(['wasteful-scan']);
});

test('a trivial node gets no advice', async () => {
  expect((await investigateSavedPlan(scan(0.4), 'quick.txt')).steps[0].plan?.advice).toEqual([]);
});

test('a saved estimate rules nothing out that needs a run', async () => {
  const record = await investigateSavedPlan(
    'Seq Scan on orders  (cost=0.00..9.00 rows=5 width=4)',
    'estimate.txt',
  );
  expect(record.findings.filter(({ verdict }) => verdict !== 'unknown').map(({ id }) => id)).toEqual([
    'slow-trigger',
  ]);
});

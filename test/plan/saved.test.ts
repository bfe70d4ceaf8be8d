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

import { expect, it } from 'vitest';
import { rank } from '../../src/app/ranking';
import { summarize } from '../../src/app/summary';
import { finding, record, stepWithPlan } from '../workspace/sample';

it('ranks a stopped statement first, then by time, and those without one last', () => {
  const ran = (line, changes) => ({
    line,
    sql: '',
    result: { record: '', summary: summarize(record(changes)) },
  });
  const took = (executionMs) => ({ findings: [], steps: [stepWithPlan([], { executionMs })] });
  const statements = [
    { line: 1, sql: '', skipped: 'it deletes rows' },
    ran(2, { status: 'failed', findings: [] }),
    ran(3, took(0.1)),
    ran(4, took(900)),
    ran(5, { findings: [finding({ costMs: 40 })] }),
    ran(6, { findings: [finding({ severity: 'error' })] }),
  ];
  expect(rank(statements).map(({ line }) => line)).toEqual([6, 4, 5, 3, 2, 1]);
});

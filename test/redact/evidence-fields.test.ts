import { expect, test } from 'vitest';
import { mapEvidence } from '../../src/redact/evidence';

test("of a run's typed fields, only the server's words are private", () => {
  const fields = {
    startedAt: '2026-01-02T03:04:05.678Z',
    explained: true,
    result: { rowCount: 3, resultBytes: 90 },
    runCount: 7,
  };
  const serverError = { sqlState: '22P02', message: 'invalid input syntax for type integer: "Ada"' };
  const run = { name: 'workload', kind: 'sql', command: 'SELECT 1', output: '', ...fields, serverError };
  expect(mapEvidence(run, (text, kind) => (kind === 'fixed' ? text : kind))).toMatchObject({
    ...fields,
    serverError: { sqlState: '22P02', message: 'private' },
  });
});

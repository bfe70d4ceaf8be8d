// How often, and for how long, a statement runs under a tracer.
import { expect, test } from 'vitest';
import { workloadOf } from '../../src/sampling/observe';
import { observeBriefly, runsOf, type Span } from '../../src/probes/profile/time-limited';
import type { Evidence } from '../../src/record/investigation';
import { startPostgres } from '../lab/postgres';
import { open, shared, statement } from './target/harness';

const postgres = shared(startPostgres);

async function watch(sql: string, span: Span, writes = false) {
  const target = await open({ db: postgres.url }, { statement: statement(sql, { writes }) });
  const evidence: Evidence[] = [];
  const context = {
    subject: { kind: 'statement', sql } as const,
    options: {},
    facts: {},
    target,
    signal: new AbortController().signal,
    keep: (item: Evidence) => evidence.push(item),
  };
  await observeBriefly(context, async () => async () => undefined, span);
  return evidence;
}

test('a quick read is repeated, and a write is not', async () => {
  const span = { minSeconds: 1, maxSeconds: 30 };
  expect(runsOf(await watch('SELECT 1', span))).toBeGreaterThan(1);

  // No rollback undoes a sequence, so it counts the runs.
  await postgres.sql('CREATE TABLE written (id serial)');
  await watch('INSERT INTO written DEFAULT VALUES', span, true);
  expect(await postgres.sql("SELECT nextval('written_id_seq')::int AS next")).toEqual([{ next: 2 }]);
});

test('a slow statement is cancelled at the limit', async () => {
  const evidence = await watch('SELECT pg_sleep(100)', { maxSeconds: 1 });
  expect(workloadOf(evidence).error?.sqlState).toBe('57014');
});

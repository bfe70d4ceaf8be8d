// The everyday scorecard on one fixed seed, as an ordinary role with no shell. It times cures, so it runs alone.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { APPLICATION } from '../lab/everyday/case';
import { generate } from '../lab/everyday/draft';
import { examine, type Result } from '../lab/everyday/examine';
import { KINDS } from '../lab/everyday/kinds';
import { details } from '../lab/everyday/report';
import { isMet, totalsOf } from '../lab/everyday/score';
import { Server } from '../lab/everyday/server';
import { tryCure } from '../lab/everyday/trial';

const SEED = 1;
/** Two kinds in three, to keep the tier short. */
const SAMPLE = KINDS.filter((_, index) => index % 3 !== 2);

let server: Server;
beforeAll(async () => {
  server = await Server.start();
});
afterAll(() => server?.stop());

describe('triage', () => {
  const results: Result[] = [];
  beforeAll(async () => {
    for await (const result of examine(server, SAMPLE, { seed: SEED, role: 'ordinary' }))
      results.push(result);
  });

  test.each(totalsOf([]).map(({ title }) => title))('%s', (title) => {
    const total = totalsOf(results).find((each) => each.title === title)!;
    expect(total.counted.length).toBeGreaterThanOrEqual(40);
    expect(isMet(total), total.short.map(details).join('\n')).toBe(true);
  });
});

describe('the examiner', () => {
  const each = generate(
    KINDS.find(({ name }) => name === 'min-max')!,
    SEED,
    APPLICATION,
  );
  beforeAll(() => server.build(each.setup));

  test('catches a rewrite that gives other rows', async () => {
    const rewrite = { sql: 'SELECT now()', parameters: {} };
    expect(await tryCure(server, APPLICATION, each, { rewrite })).toMatchObject({ outcome: 'other rows' });
  });

  test('catches a remedy that does not run as pasted', async () => {
    expect(await tryCure(server, APPLICATION, each, { script: 'SELECT 1; ANALYZE order;' })).toMatchObject({
      outcome: 'error',
      error: expect.stringContaining('syntax error'),
    });
  });
});

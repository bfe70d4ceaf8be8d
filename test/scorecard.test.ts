// The everyday scorecard's generator and arithmetic. The timings here are constructed.
import { expect, test } from 'vitest';
import { prepareStatement } from '../src/sql/prepare';
import { statementInSelection, subjectOf } from '../src/sql/subject';
import { APPLICATION } from './lab/everyday/case';
import { ORMS } from './lab/everyday/dialect';
import { generate } from './lab/everyday/draft';
import { KINDS } from './lab/everyday/kinds';
import { isMet, totalsOf } from './lab/everyday/score';
import { outcomeOf } from './lab/everyday/trial';

const casesOf = (seed: number) => KINDS.map((kind) => generate(kind, seed, APPLICATION));

test('a seed gives the same cases again, and another seed gives others', () => {
  expect(casesOf(1)).toEqual(casesOf(1));
  expect(casesOf(2)).not.toEqual(casesOf(1));
  expect(new Set(casesOf(1).map(({ style }) => style))).toEqual(new Set(ORMS));
});

test('kinds that share tables draw the same set-up', () => {
  const sharing = casesOf(3).filter(({ kind }) => kind.sharedTables);
  expect(new Set(sharing.map(({ setup }) => JSON.stringify(setup))).size).toBe(1);
});

test.each([1, 2, 3, 4, 5])(
  'seed %i writes statements that parse, with a value for each parameter',
  async (seed) => {
    for (const { kind, statement, setup } of casesOf(seed)) {
      const { sql, parameters } = statement;
      const subject = subjectOf(sql, statementInSelection(sql));
      const { values } = await prepareStatement(subject, { parameters, allowWrites: true });
      expect(values, kind.name).toEqual(Object.values(parameters));
      expect(sql + JSON.stringify(setup), kind.name).not.toContain('undefined');
    }
  },
);

test.each([
  ['cured', [9, 10, 11], 'same'],
  ['no gain', [10, 11, 12], 'same'],
  ['no gain', [40, 60, 90], 'same'],
  ['slower', [45, 46, 47], 'same'],
  ['slower', [20_000], undefined],
  ['other rows', [1, 1, 1], 'other'],
])('against 30 ms, "%s" is %j', (outcome, runsMs, result) => {
  const before = { runsMs: [28, 30, 32], medianMs: 30, result: 'same' };
  expect(outcomeOf(before, { runsMs, medianMs: runsMs[runsMs.length >> 1]!, result })).toBe(outcome);
});

test('silence misses every cause and cure, and raises no false alarm', () => {
  const totals = totalsOf(casesOf(1).map((each) => ({ case: each, warnings: [] })));
  expect(totals.map(isMet)).toEqual([false, false, true, true]);
});

// The catalogue is constructed: a real transaction cannot be kept at a chosen age.
import { expect, test } from 'vitest';
import { longOpenHolders } from '../../src/plan/advice/dead-rows';

test.each([
  ['a prepared transaction that outlasted a VACUUM', { seconds: 0.2 }, 0.1, true],
  ['one that began after the VACUUM', { seconds: 0.2 }, 60, false],
  ['one on a table that was never vacuumed', { seconds: 0.2 }, undefined, false],
  ['an old one on such a table', { seconds: 600 }, undefined, true],
  ['a short query that ran beside the VACUUM', { seconds: 0.2, state: 'active' }, 0.1, false],
])('whether %s is blamed', (_, holder, secondsSinceVacuum, isBlamed) => {
  const context = { catalogue: { holders: [holder] } };
  expect(longOpenHolders(context, { secondsSinceVacuum })).toEqual(isBlamed ? [holder] : []);
});

import { expect, test } from 'vitest';
import { rank } from '../../src/engine/rank';

const found = (id, costMs, severity = 'warning') => ({ id, verdict: 'found', severity, costMs });
const order = (findings, explains = {}) =>
  rank(
    findings,
    findings.map(({ id }) => ({ id, explains: explains[id] ?? [] })),
  ).map(({ id }) => id);

test('verdict, then severity, then cost', () => {
  const findings = [
    { id: 'clear', verdict: 'ruled-out', severity: 'info' },
    { id: 'unknown', verdict: 'unknown', severity: 'info' },
    found('note', 900, 'info'),
    found('cheap', 1),
    found('costly', 50),
    found('fatal', undefined, 'error'),
  ];
  expect(order(findings)).toEqual(['fatal', 'costly', 'cheap', 'note', 'unknown', 'clear']);
});

test('a cause rises to just above its symptom', () => {
  const findings = [found('lock', 900), found('disk', 500), found('jit', 100), found('reclaim', 10)];
  expect(order(findings, { reclaim: ['disk'] })).toEqual(['lock', 'reclaim', 'disk', 'jit']);
});

test('a cause that did no harm stays below a symptom that did', () => {
  expect(order([found('quota', 1, 'info'), found('wait', 500)], { quota: ['wait'] })).toEqual([
    'wait',
    'quota',
  ]);
});

test('rules that explain each other lose no finding', () => {
  expect(order([found('a', 2), found('b', 1)], { a: ['b'], b: ['a'] }).sort()).toEqual(['a', 'b']);
});

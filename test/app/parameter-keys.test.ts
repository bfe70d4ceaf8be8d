import { expect, it } from 'vitest';
import { parameterKey } from '../../src/app/parameter-keys';

const key = (sql, name, file = 'a.sql') => parameterKey({ kind: 'statement', sql, source: { file } }, name);

it('shares a named parameter within one file only', () => {
  expect(key('SELECT :id', 'id')).toBe(key('SELECT 1 + :id', 'id'));
  expect(key('SELECT :id', 'id')).not.toBe(key('SELECT :id', 'id', 'b.sql'));
});

it('keeps a numbered parameter to its statement, however that is laid out', () => {
  expect(key('SELECT $1', '1')).toBe(key('select\n  $1', '1'));
  expect(key('SELECT $1', '1')).not.toBe(key('SELECT 1 + $1', '1'));
});

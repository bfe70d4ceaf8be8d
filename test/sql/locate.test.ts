import { expect, test } from 'vitest';
import { hashOf } from '../../src/sql/anchor';
import { locate, spanInFile } from '../../src/sql/locate';
import { splitStatements } from '../../src/sql/split';
import { statementInSelection, subjectOf } from '../../src/sql/subject';

const MEASURED = "select id, total from shop.orders where note = 'a' order by id";
const SIBLING = "select id, total from shop.orders where note = 'b' order by id";
const OTHER = 'select id, name from shop.customers order by id';

function outcome(before: string[], index: number, after: string[]) {
  const text = before.join(';\n');
  const statements = splitStatements(after.join(';\n'));
  const found = locate(statements, subjectOf(text, splitStatements(text)[index], 'a.sql'));
  return found.state === 'gone' ? 'gone' : `${found.state} ${statements.indexOf(found.statement)}`;
}

test.each([
  ['moved', [SIBLING, OTHER, MEASURED], 'unchanged 2'],
  [
    'reformatted',
    ["SELECT id,total\r\n  FROM Shop.Orders -- why\nWHERE note='a' ORDER BY id", SIBLING],
    'unchanged 0',
  ],
  ['a new literal', [SIBLING, MEASURED.replace("'a'", "'A'")], 'edited 1'],
  ['a new schema', [MEASURED.replace('shop', 'archive'), SIBLING], 'edited 0'],
  ['half retyped', [OTHER, 'select id, total from shop.orders where', SIBLING], 'edited 1'],
  ['edited and moved far', [...Array(500).fill(OTHER), `${MEASURED} limit 5`], 'edited 500'],
  ['deleted beside a lookalike', [SIBLING, OTHER], 'gone'],
  ['replaced by another query', ['select id, total from invoices order by id', SIBLING], 'gone'],
  ['replaced by a write', ["delete from shop.orders where note = 'a'"], 'gone'],
  ['an empty file', [], 'gone'],
])('%s', (_, after, expected) => expect(outcome([MEASURED, SIBLING, OTHER], 0, after)).toBe(expected));

test('copies are told apart by their order', () => {
  const before = [MEASURED, OTHER, MEASURED];
  expect(outcome(before, 2, [OTHER, ...before])).toBe('unchanged 3');
  expect(outcome(before, 2, [MEASURED, OTHER, `${MEASURED} desc`])).toBe('edited 2');
  expect(outcome(before, 2, [OTHER, MEASURED])).toBe('unchanged 1');
});

test('the hash that records store stays the same', () => {
  expect(hashOf("SELECT 'a\r\nb' -- c")).toBe('66a5a09ed4ebb97b');
});

test('a span follows its words through a reformat', () => {
  const subject = subjectOf(MEASURED, splitStatements(MEASURED)[0], 'a.sql');
  const text = `select 1;\n${MEASURED.toUpperCase().replace("'A'", "'a'").replaceAll(' ', '\n   ')}`;
  const start = MEASURED.indexOf('shop');
  const span = spanInFile(subject, splitStatements(text)[1], { start, end: start + 11 })!;
  expect(text.slice(span.start, span.end)).toBe('SHOP.ORDERS');
});

test('a selection is found through the statement around it', () => {
  const text = `create view v as ${OTHER}`;
  const subject = subjectOf(text, statementInSelection(text, text.indexOf('select')), 'a.sql');
  const moved = `select 1;\n${text}`;
  const statements = splitStatements(moved);
  expect(locate(statements, subject)).toEqual({ state: 'unchanged', statement: statements[1] });
  expect(spanInFile(subject, statements[1], { start: 0, end: 6 })?.start).toBe(moved.indexOf(OTHER));
  expect(locate(splitStatements(`${text} desc`), subject).state).toBe('edited');
});

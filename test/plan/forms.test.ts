import { readdirSync } from 'node:fs';
import path from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { looksLikePlan, readPlan } from '../../src/plan/read';
import type { Plan } from '../../src/record/plan';
import { decodeText } from '../../src/text';
import { fixture, inputNoteOf, skeletonOf } from './expect';
import { hardWrapped, JSON_PASTES, PASTES, TEXT_PASTES, wordWrapped } from './pasted';

const inputNote = (text: string) => inputNoteOf(readPlan(text));

describe.each([
  ['15-mixed.txt', TEXT_PASTES],
  ['15-parallel-jit.txt', TEXT_PASTES],
  ['15-mixed.json', JSON_PASTES],
])('%s', (name, own) => {
  const text = fixture(name);
  const plan = readPlan(text);

  test.each(Object.entries({ ...PASTES, ...own }))('is the same through %s', (_, paste) => {
    expect(readPlan(paste(text))).toEqual(plan);
    expect(looksLikePlan(paste(text))).toBe(true);
  });

  test("is the same from Windows' UTF-16, in either byte order", () => {
    const bytes = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
    expect(readPlan(decodeText(bytes))).toEqual(plan);
    expect(readPlan(decodeText(bytes.swap16()))).toEqual(plan);
  });

  test.each([
    ['a terminal', hardWrapped],
    ['a mail program', wordWrapped],
  ])('keeps its nodes and times wherever %s breaks its lines', (_, wrapped) => {
    const figures = (read) => [skeletonOf(read), read.nodes.map(({ selfMs }) => selfMs), read.executionMs];
    for (let width = 60; width <= 150; width++) {
      expect(figures(readPlan(wrapped(width)(text))), `${width} columns`).toEqual(figures(plan));
    }
  });

  test('is the one shown when another follows, which is mentioned', () => {
    const lines = text.split('\n').length;
    expect(inputNote(`${text}\n${text}`)).toMatch(
      new RegExp(`Another, from line ${lines + (name.endsWith('json') ? 2 : 1)},`),
    );
  });
});

describe.each(['18-cte.yaml', '18-cte.xml'])('%s', (name) => {
  const text = fixture(name);
  const plan = readPlan(text);

  test('is read whole', () => {
    expect(plan.nodes.map(({ label }) => label)).toContain('CTE Scan on big');
    expect(plan.nodes.flatMap(({ details }) => details)).toContainEqual({
      label: 'Filter',
      value: `(name <> 'it''s "a|b" <c> & (d'::text)`,
    });
    expect(plan.executionMs).toBe(Number(/Execution.Time\W+([\d.]+)/.exec(text)![1]));
    expect(inputNote(text)).toBeUndefined();
  });

  test.each(Object.entries(PASTES))('is the same through %s', (_, paste) => {
    expect(readPlan(paste(text))).toEqual(plan);
    expect(looksLikePlan(paste(text))).toBe(true);
  });
});

describe("a driver's result, printed", () => {
  const printed = (name: string) => fixture(`../prints/${name}`);
  const names = readdirSync(path.join(import.meta.dirname, '../fixtures/prints'));
  // pprint sorts keys.
  const inOneOrder = ({ nodes, ...whole }: Plan) => ({
    ...whole,
    nodes: nodes.map((node) => ({ ...node, details: new Set(node.details) })),
  });

  test.each(names.filter((name) => /^(rows|json)\..+\.txt$/.test(name)))('%s is the plan itself', (name) => {
    const plan = readPlan(printed(name.replace(/\..*/, '.txt')));
    expect(plan.nodes).toHaveLength(4);
    expect(inOneOrder(readPlan(printed(name)))).toEqual(inOneOrder(plan));
    expect(looksLikePlan(printed(name))).toBe(true);
  });

  test("what Node's console leaves out makes the plan partial", () => {
    expect(inputNote(printed('shallow.node-log.txt'))).toMatch(/^Partial plan.* left parts of it out/);
    const rows = fixture('15-mixed.txt')
      .split('\n')
      .map((row) => ({ 'QUERY PLAN': row }));
    const shortened = inspect(rows, { maxArrayLength: 22 });
    expect(readPlan(shortened).nodes).toHaveLength(6);
    expect(inputNote(shortened)).toMatch(/^Partial plan.*"\.\.\. \d+ more items"/);
  });
});

test.each([
  "(a = '\r\n\t\\x41 \u0001 😀'::text)",
  '(a = \'<td>duration: 1 ms  plan: "QUERY PLAN": "\'::text)',
])("a literal in a server's JSON is kept as it is: %j", (value) => {
  const { nodes } = readPlan(
    JSON.stringify([{ Plan: { 'Node Type': 'Seq Scan', Filter: value } }], undefined, 2),
  );
  expect(nodes[0].details).toEqual([{ label: 'Filter', value }]);
});

test('YAML may have comments', () => {
  const text = fixture('18-cte.yaml');
  expect(readPlan(text.replace('"CTE Scan"', '$& # slow').replace(/Plans: /, '$&# two'))).toEqual(
    readPlan(text),
  );
});

test('one line that mail wrapped keeps the space that it was broken at', () => {
  const { nodes } = readPlan('Seq Scan on events_of_the_year\nevents  (cost=0.00..1.00 rows=1 width=4)');
  expect(nodes[0].relation).toBe('events_of_the_year');
});

test('a CSV export quotes only the rows that need it', () => {
  const { nodes } = readPlan(
    'Sort  (cost=1.00..2.00 rows=1 width=4)\n"  Sort Key: a, ""B"" DESC"\n  ->  Result  (cost=0.00..1.00 rows=1 width=4)',
  );
  expect(nodes[0].details).toContainEqual({ label: 'Sort Key', value: 'a, "B" DESC' });
});

test('a plan without costs is recognised, and prose is not', () => {
  expect(looksLikePlan('Sort\n  Sort Key: a\n  ->  Seq Scan on t')).toBe(true);
  expect(looksLikePlan('Sort the orders -> then limit them')).toBe(false);
});

describe('constructed logs', () => {
  const entry = (table: string, ms: number) => [
    `duration: ${ms} ms  plan:`,
    `Query Text: SELECT * FROM ${table}`,
    `Seq Scan on ${table}  (cost=0.00..1.00 rows=1 width=4) (actual time=0.010..${ms - 1}.000 rows=1 loops=1)`,
  ];
  const entries = [entry('quick', 2), entry('slow', 90), entry('middling', 30)];
  const stderr = (line: string, at: number) =>
    at ? `\t${line}` : `2026-03-01 10:00:00 UTC [812] LOG:  ${line}`;

  test.each<[string, (line: string, at: number, entry: number) => string]>([
    ['a file', stderr],
    ['docker compose', (line, at) => `db-1  | ${stderr(line, at)}`],
    ['timestamped container output', (line, at) => `2026-03-01T10:00:00.123456789Z ${stderr(line, at)}`],
    [
      'a kubelet',
      (line, at) => `2026-03-01T10:00:00.${'123456789'.slice(3 * at)}Z stderr F ${stderr(line, at)}`,
    ],
    ["Docker's own file", (line, at) => JSON.stringify({ log: `${stderr(line, at)}\n`, stream: 'stderr' })],
    ["journald's export", (line, at) => JSON.stringify({ _PID: '812', MESSAGE: stderr(line, at) })],
    [
      'syslog',
      (line, at, n) => `Mar  1 10:00:00 db postgres[812]: [${n}-${at + 1}] ${at ? '#011' : 'LOG:  '}${line}`,
    ],
  ])('from %s give the slowest plan', (_, prefixed) => {
    const log = entries.flatMap((lines, n) => lines.map((line, at) => prefixed(line, at, n))).join('\n');
    expect(readPlan(log)).toMatchObject({ executionMs: 90, nodes: [{ relation: 'slow', selfMs: 89 }] });
    expect(inputNote(log)).toBe('The log holds 3 plans. This is the slowest, from line 4.');
  });
});

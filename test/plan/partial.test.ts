// Fragments, guessed trees and lines that are not understood: shown as far as they go, and marked.
import { describe, expect, test } from 'vitest';
import { investigateSavedPlan } from '../../src/engine/saved-plan';
import { Failure } from '../../src/errors';
import { parseExplain } from '../../src/plan/input/parse';
import { readPlan } from '../../src/plan/read';
import type { Plan } from '../../src/record/plan';
import { redact } from '../../src/redact/redact';
import { findingIn } from '../investigate';
import { expectWhole, fixture, inputNoteOf, report } from './expect';
import { flattened } from './pasted';

const TEXT = fixture('15-mixed.txt');
const upTo = (text: string, words: string) => text.slice(0, text.indexOf(words) + words.length);
const from = (text: string, words: string) => text.slice(text.indexOf(words));
const whyIncomplete = (text: string) => parseExplain(text).incomplete;
const figuresOf = ({ nodes }: Plan) =>
  nodes.map(({ type, rows, loops, cost }) => ({ type, rows, loops, cost }));

function readOrRefuse(text: string): Plan | undefined {
  try {
    return readPlan(text);
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

test.each([
  ['in the figures', upTo(TEXT, '(actual time=0.280..9'), 3, /line 10, a node's figures are cut short/],
  ['in a name', upTo(TEXT, 'Bitmap Heap Scan on pub'), 3, /line 10, a node's figures are cut short/],
  ['in a condition', upTo(TEXT, 'Recheck Cond: ((orders.kind'), 3, /line 12, the plan is cut short/],
  [
    'between nodes',
    upTo(TEXT, 'exact=613'),
    3,
    /line 10, `Bitmap Heap Scan on public.orders` lacks an input/,
  ],
  ['before its summary', upTo(TEXT, '< c.id)'), 17, /line 59, the plan ends with no `Execution Time`/],
  [
    'in its last figure',
    upTo(TEXT, 'Execution Time: 11'),
    17,
    /line 63, there is text that was not understood/,
  ],
  ['at the top', from(TEXT, '  ->  Sort'), 8, /line 1, the plan starts in the middle/],
  ['at the top, after an arrow', from(TEXT, 'BitmapOr'), 15, /line 1, the plan starts in the middle/],
  [
    'in the middle',
    TEXT.replace(/ +-> {2}BitmapOr.*hit=2\n(?= {2}Init)/s, '...\n'),
    14,
    /line 10, .* lacks an input/,
  ],
  [
    'by a grid, on each long line',
    TEXT.replace(/^(.{90}).+/gm, '$1…'),
    17,
    /line 5, a node's figures are cut short/,
  ],
  [
    'in a JSON log line',
    upTo(JSON.stringify({ message: `duration: 12.0 ms  plan:\n${TEXT}` }), 'Cond: (orders.ki'),
    5,
    /cut short/,
  ],
  [
    'between the lines of a JSON log entry',
    upTo(JSON.stringify({ message: `duration: 12.0 ms  plan:\n${TEXT}` }), '\\" < c.id)'),
    17,
    /not understood/,
  ],
])('a text plan that is cut %s is shown as far as it goes', (_, text, nodes, reason) => {
  const plan = readPlan(text);
  expect(plan.nodes).toHaveLength(nodes);
  expect(whyIncomplete(text)).toMatch(reason);
  expect(inputNoteOf(plan)).toContain(`Partial plan. ${whyIncomplete(text)}`);
  expectWhole(plan);
});

describe.each([
  '15-mixed.txt',
  '15-mixed.json',
  '18-cte.yaml',
  '18-cte.xml',
  '../prints/json.python-print.txt',
])('%s', (name) => {
  const text = fixture(name);
  const whole = figuresOf(readPlan(text));
  const step = Math.ceil(text.length / 150);

  test('cut off anywhere is marked, and gives no figure that it did not have', () => {
    const counts = new Set<number>();
    for (let length = 0; length < text.lastIndexOf('Execution'); length += step) {
      const plan = readOrRefuse(text.slice(0, length));
      if (!plan) continue;
      counts.add(plan.nodes.length);
      // A first node that stops after its costs is an estimate in its own right.
      if (plan.executed) expect(inputNoteOf(plan), `${length} characters`).toMatch(/^Partial plan/);
      expect(whole.slice(0, plan.nodes.length - 1)).toEqual(figuresOf(plan).slice(0, -1));
      expect([undefined, whole[plan.nodes.length - 1].loops]).toContain(plan.nodes.at(-1)!.loops);
      expectWhole(plan);
    }
    expect(counts.size).toBe(whole.length);
  });

  test('begun anywhere is marked, and keeps the nodes that follow', () => {
    const counts = new Set<number>();
    for (let start = text.indexOf('Limit') + 150; start < text.length; start += step) {
      const plan = readOrRefuse(text.slice(start));
      if (!plan) continue;
      const nodes = figuresOf(plan).filter(({ type }) => type !== 'Missing');
      counts.add(nodes.length);
      expect(inputNoteOf(plan), `from ${start}`).toMatch(/^Partial plan/);
      expect(nodes.slice(1), `from ${start}`).toEqual(whole.slice(whole.length - nodes.length + 1));
      expectWhole(plan);
    }
    expect(counts).toContain(whole.length - 1);
  });
});

test('the time that a fragment does not account for goes to its missing top', () => {
  const { nodes } = readPlan(from(report('numbered-rows'), '3. '));
  expect(nodes.map(({ label, selfMs }) => [label, selfMs])).toEqual([
    ['Nodes missing from the paste', 4.4],
    ['Seq Scan on vans_a', 4],
    ['Seq Scan on vans_b', 4.1],
  ]);
});

test('workers overlap even when their Gather is cut off', () => {
  const { nodes } = readPlan('  ->  Parallel Seq Scan on a (actual time=1.000..90.000 rows=1 loops=3)');
  expect(nodes.map(({ selfMs }) => selfMs)).toEqual([undefined, 90]);
});

test('a node whose figures are lost has no time, and its children keep theirs', () => {
  const { nodes } = readPlan(report('numbered-rows').replace('0.020..10.100 rows=20000 loops=1)', '0.02'));
  expect(nodes.map(({ selfMs }) => selfMs)).toEqual([4.301, undefined, 4, 4.1]);
});

test("psql's count of rows shows that a plan with no summary is whole", () => {
  expect(whyIncomplete(`${upTo(TEXT, '< c.id)')}\n(59 rows)`)).toBeUndefined();
});

describe('a line that is not understood', () => {
  const PLAN = `Sort (actual time=24.6..24.7 rows=0 loops=1)
  ->  Seq Scan on cust (actual time=24.5..24.5 rows=0 loops=1)
        Filter: (nm = 'x'::text)
        Rows Removed by Filter: 150000
        Buffers: shared hit=3
Execution Time: 24.8 ms`;
  const after = (words: string, more: string) => PLAN.replace(words, words + more);
  const expectKept = (text: string, kept: string) => {
    const plan = readPlan(text);
    const details = [plan, ...plan.nodes].flatMap((owner) => owner.details);
    expect(details).toContainEqual({ label: 'Not understood', value: kept });
    expect(inputNoteOf(plan)).toContain(`"${kept}"`);
    expect(plan).toMatchObject({ executionMs: 24.8, nodes: [{}, { selfMs: 24.5, buffers: { hit: 3 } }] });
    expect(details).toContainEqual({ label: 'Filter', value: "(nm = 'x'::text)" });
    expect(details).toContainEqual({ label: 'Rows Removed by Filter', value: '150,000' });
  };

  test.each([
    ['on a node', after('24.5 rows=0 loops=1)', '   <-- slow'), '<-- slow'],
    ['on a figure', after('150000', ' <-- why'), '<-- why'],
    ['on the last line', after('24.8 ms', ' !!!'), '!!!'],
    ['after a condition', after("'x'::text)", '\nthis is the slow part'), 'this is the slow part'],
    ['in a paragraph of its own', after('loops=1)', '\n\nand then\n'), 'and then'],
  ])('%s is kept and shown, and a remark spoils nothing', (_, text, kept) => {
    expectKept(text, kept);
    expect(whyIncomplete(text)).toBeUndefined();
  });

  test.each([
    ['an omission', after('150000', '\n        [...]'), '[...]'],
    ['a pager', after('loops=1)', '\n--More--'), '--More--'],
    ['an unknown figure', after('150000', '\n        Spilled 12 files'), 'Spilled 12 files'],
    ['a changed figure', after('hit=3', '\n        Heap Fetches: 1,200'), 'Heap Fetches: 1,200'],
    ['an unknown count', after('hit=3', ' lost=many'), 'Buffers: shared hit=3 lost=many'],
  ])('that may matter, as %s does, makes the plan incomplete', (_, text, kept) => {
    expectKept(text, kept);
    expect(whyIncomplete(text)).toMatch(/not understood/);
  });
});

test('a redacted record does not quote a line that was not understood', async () => {
  const text = report('numbered-rows').replace(
    '\nPlanning',
    '\nAda "Lovelace" of `Ockham`, it\'s Surrey\nPlanning',
  );
  const record = await investigateSavedPlan(text, 'plan.txt');
  expect(JSON.stringify(record.steps[0].blocks)).toContain('Lovelace');
  expect(JSON.stringify(redact(record))).not.toMatch(/Ada|Lovelace|Ockham|Surrey/);
});

describe('without indentation', () => {
  const appends = (rows: (count: number) => string) => `Append${rows(30)}
  ->  Limit${rows(5)}
        ->  Append${rows(20)}
              ->  Seq Scan on a${rows(10)}
              ->  Seq Scan on b${rows(10)}
  ->  Seq Scan on c${rows(25)}`;

  test('the figures settle which Append an input belongs to', () => {
    const text = appends((count) => `  (cost=0.00..${count}.00 rows=${count} width=4)`);
    expect(readPlan(flattened(text))).toEqual(readPlan(text));
  });

  test('with no figures, the tree is said to be a guess', () => {
    expect(whyIncomplete(flattened(appends(() => '')))).toMatch(/^At line 5, .* the tree is a guess/);
    expect(whyIncomplete(appends(() => ''))).toBeUndefined();
  });
});

test('a partial plan shows the fault that it holds, and rules none out', async () => {
  const record = await investigateSavedPlan(upTo(report('lost-indentation'), '150000'), 'plan.txt');
  expect(findingIn(record, 'wasteful-scan')).toMatchObject({ verdict: 'found', severity: 'warning' });
  expect(record.findings.filter(({ verdict }) => verdict === 'ruled-out').map(({ id }) => id)).toEqual([]);
  expect(JSON.stringify(record.steps[0].blocks).match(/cut short/g)).toHaveLength(1);
});

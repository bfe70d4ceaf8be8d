// Plans that people pasted into another viewer, with the trees that its authors expect.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { readPlan } from '../../src/plan/read';
import { expectWhole } from './expect';

const CORPUS = path.resolve(import.meta.dirname, '../../../shared/data/plans');
// CI has the corpus, so there its absence is a failure.
const expected = existsSync(CORPUS) || Boolean(process.env.CI);
const read = (file) => readFileSync(path.join(CORPUS, file), 'utf8');
const plansIn = (folder) =>
  (expected ? readdirSync(path.join(CORPUS, folder)) : [])
    .filter((name) => name.endsWith('plan'))
    .map((name) => `${folder}/${name}`);
const expectedOf = (file) => JSON.parse(read(file.replace(/plan$/, 'expect')));

/** Their names for three types differ from those of PostgreSQL's JSON. */
const TYPES = { 'Nested Loop Join': 'Nested Loop', 'Hash Semi Join': 'Hash Join', Merge: 'ModifyTable' };

/** These expectations stop one node short of their plans. */
const OMITTED = {
  'from-text/46-buckets-plan': [{ type: 'Seq Scan', depth: 3, rows: 1_001_000, loops: 1 }],
  'from-text/48-memoize-plan': [{ type: 'Index Scan', depth: 2, rows: 1, loops: 2 }],
};

function flatten(node, depth = 0) {
  const own = {
    type: TYPES[node['Node Type']] ?? node['Node Type'],
    depth,
    rows: node['Actual Rows'],
    loops: node['Actual Loops'],
    estimatedRows: node['Plan Rows'],
    cost: node['Total Cost'],
    relation: node['Relation Name'],
  };
  const stated = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
  return [stated, ...(node.Plans ?? []).flatMap((child) => flatten(child, depth + 1))];
}

describe.skipIf(!expected)('the corpus of pasted plans', () => {
  test.each([...plansIn('from-text'), ...plansIn('line-wrapped-plans')])(
    '%s has the expected tree',
    (file) => {
      const plan = readPlan(read(file));
      expect(plan.nodes).toMatchObject([...flatten(expectedOf(file).Plan), ...(OMITTED[file] ?? [])]);
      expectWhole(plan);
    },
  );

  test.each(plansIn('psql-frames'))('%s is read through its frame', (file) => {
    const plan = readPlan(read(file));
    expect(plan.nodes.map(({ label, rows, loops }) => [label, rows, loops])).toEqual(
      file.includes('dbeaver')
        ? [
            ['Delete on public.toto123456789', 0, 1],
            ['Seq Scan on public.toto123456789', 5_000_000, 1],
          ]
        : [
            ['Nested Loop', 15, 1],
            ['Seq Scan on users u', 1, 1],
            ['Seq Scan on part_0 p', 15, 1],
          ],
    );
    expect(plan.executionMs).toBe(Number(/Execution Time"?: ([\d.]+)/.exec(read(file))[1]));
    expectWhole(plan);
  });

  test.each(plansIn('io-timings'))('%s has the expected I/O time', (file) => {
    const expected = expectedOf(file);
    const ioMs = readPlan(read(file)).nodes.reduce((total, node) => total + node.ioMs, 0);
    expect(ioMs).toBeCloseTo(
      expected['*I/O Read Time (all scopes)'] + expected['*I/O Write Time (all scopes)'],
    );
  });

  test("a CTE's time leaves the scan that ran it", () => {
    const { nodes } = readPlan(read('cte-exclusive-time/02.plan'));
    expect(nodes.map(({ selfMs }) => selfMs)).toEqual([0.01, 504.88, 0.057, 0.007]);
  });

  test("an InitPlan's time leaves the scan that used its result", () => {
    const { nodes } = readPlan(read('cte-exclusive-time/04.plan'));
    expect(nodes.map(({ selfMs }) => selfMs)).toEqual([0.002, 0, 0.06, 0.015, 0.003]);
  });
});

// Constructed pastes, each after a kind that people report. times.test.ts has those that are about self times.
import { expect, test } from 'vitest';
import { investigateSavedPlan } from '../../src/engine/saved-plan';
import { readPlan } from '../../src/plan/read';
import { findingIn, problemsIn } from '../investigate';
import { expectWhole, inputNoteOf, report } from './expect';
import { flattened } from './pasted';

const treeOf = (text: string) =>
  readPlan(text).nodes.map(({ depth, label }) => `${' '.repeat(depth)}${label}`);

test.each<[string, number, string[]]>([
  [
    'citus-task',
    912.5,
    [
      'Aggregate',
      ' Custom Scan (Citus Adaptive)',
      '  Task',
      '   Aggregate',
      '    Seq Scan on parcels_102011 parcels',
    ],
  ],
  ['lost-indentation', 24.8, ['Sort', ' Seq Scan on cust']],
  ['numbered-rows', 12.5, ['Aggregate', ' Append', '  Seq Scan on vans_a', '  Seq Scan on vans_b']],
  ['python-dict', 0.3, ['Seq Scan on vans']],
  ['docker-json-log', 0.3, ['Seq Scan on vans']],
  ['slow-clock-pasted', 7600.4, ['Aggregate', ' Append', '  Seq Scan on meters_1']],
])('%s is read whole', (name, executionMs, tree) => {
  const plan = readPlan(report(name));
  expect(treeOf(report(name))).toEqual(tree);
  expect(plan.executionMs).toBe(executionMs);
  expect(inputNoteOf(plan)).toBeUndefined();
  expectWhole(plan);
});

test("each of Timescale's chunks is a node with its own time", () => {
  const [, ...chunks] = readPlan(report('timescale-chunks')).nodes;
  expect(chunks.map(({ parent, selfMs }) => [parent, selfMs])).toEqual(Array(30).fill([0, 100]));
});

test.each([
  ['lost-indentation', 'ON cust (nm)'],
  ['citus-task', 'ON parcels (depot_id)'],
])('the finding in %s is its scan', async (name, index) => {
  const record = await investigateSavedPlan(report(name), name);
  expect(problemsIn(record)).toEqual(['wasteful-scan']);
  expect(findingIn(record, 'wasteful-scan').remedies[0].code).toContain(index);
  expect(findingIn(record, 'misestimate').verdict).toBe('ruled-out');
});

test("a task's own times stay with it, indented or not", () => {
  const plan = readPlan(report('citus-task'));
  expect(plan.planningMs).toBe(1.1);
  expect(plan.nodes.map(({ selfMs }) => selfMs)).toEqual([0.022, 22.21, 0.059, 0.071, 890.05]);
  expect(plan.nodes[2].details).toContainEqual({ label: 'Execution Time', value: '890 ms' });
  expect(readPlan(flattened(report('citus-task')))).toEqual(plan);
});

const CITUS_SUBPLAN = `Custom Scan (Citus Adaptive) (actual time=20.000..20.000 rows=1 loops=1)
  ->  Distributed Subplan 7_1
        Subplan Duration: 70.00 ms
        ->  Seq Scan on depots (actual time=1.000..60.000 rows=9 loops=1)
        Planning Time: 0.000 ms
        Execution Time: 61.000 ms
  Task Count: 1
  ->  Task
        Node: host=a port=5432 dbname=shop
        ->  Seq Scan on parcels_102011 parcels (actual time=1.000..15.000 rows=1 loops=1)
            Execution Time: 16.000 ms
Execution Time: 91.000 ms`;

test('a distributed subplan runs before the scan that it is printed under, in text and in JSON', () => {
  const timed = (type: string, ms: number, more: object) => ({
    'Node Type': type,
    'Actual Total Time': ms,
    'Actual Loops': 1,
    ...more,
  });
  const [depots, parcels] = [
    timed('Seq Scan', 60, { 'Relation Name': 'depots' }),
    timed('Seq Scan', 15, { 'Relation Name': 'parcels_102011', Alias: 'parcels' }),
  ];
  const query = {
    Subplans: [{ 'Subplan Duration': 70, PlannedStmt: [{ Plan: depots, 'Execution Time': 61 }] }],
    Job: { 'Task Count': 1, Tasks: [{ 'Remote Plan': [[{ Plan: parcels, 'Execution Time': 16 }]] }] },
  };
  const json = [{ Plan: timed('Custom Scan', 20, { 'Distributed Query': query }), 'Execution Time': 91 }];
  for (const plan of [CITUS_SUBPLAN, JSON.stringify(json)].map(readPlan)) {
    expect(plan.nodes.map(({ selfMs }) => selfMs)).toEqual([4, 10, 60, 1, 15]);
    expect(plan.nodes.flatMap(({ relation }) => relation ?? [])).toEqual(['depots', 'parcels']);
    expect(plan.nodes[0].details).toContainEqual({ label: 'Task Count', value: '1' });
  }
});

test("Docker's log gives the statement, and joins a line that it split", () => {
  const text = report('docker-json-log');
  const long = `SELECT * FROM vans -- ${'x'.repeat(16_384)}`;
  const split = text.replace(
    'SELECT * FROM vans\\n',
    `${long}", "stream": "stderr"}\n{"log": " \\u003e 1\\n`,
  );
  expect(readPlan(text).details).toEqual([{ label: 'Query Text', value: 'SELECT * FROM vans' }]);
  expect(readPlan(split).details).toEqual([{ label: 'Query Text', value: `${long} > 1` }]);
});

test("Timescale's chunks give one finding, and one index on their table", async () => {
  const record = await investigateSavedPlan(report('timescale-chunks'), 'chunks');
  expect(record.steps[0].plan!.advice).toMatchObject([
    {
      id: 'wasteful-scan',
      headline: 'Missing index: reads 30,000,000 rows of metrics to find 300',
      code: 'CREATE INDEX ON metrics (device_id);',
    },
  ]);
});

test('an Append that is slow for each row is a suspicion of the clock, with the way to confirm it', async () => {
  const suspicion = findingIn(await investigateSavedPlan(report('slow-clock-pasted'), 'clock'), 'slow-clock');
  expect(suspicion).toMatchObject({ verdict: 'found', message: expect.stringContaining('950 ns') });
  expect(suspicion.remedies[0].text).toContain('TIMING OFF');
  const quick = report('slow-clock-pasted').replace('5700.100', '3900.100');
  expect(findingIn(await investigateSavedPlan(quick, 'clock'), 'slow-clock').verdict).toBe('ruled-out');
});

test('a scan whose table has no name gets no SQL, and no "undefined"', async () => {
  const scan = {
    'Node Type': 'Seq Scan',
    'Actual Total Time': 80,
    'Actual Rows': 1,
    'Actual Loops': 1,
    Filter: '(a = 1)',
    'Rows Removed by Filter': 900_000,
  };
  const finding = findingIn(
    await investigateSavedPlan(JSON.stringify([{ Plan: scan }]), 'nameless'),
    'wasteful-scan',
  );
  expect(finding.headline).toBe('Reads 900,001 rows of a table to find 1');
  expect(finding.remedies.map(({ code }) => code)).toEqual([undefined]);
});

test.each(['Seq Scan', 'Index Scan', 'Index Only Scan', 'Bitmap Heap Scan'])(
  'a JSON %s that names no table is never called undefined',
  async (type) => {
    const figures = {
      'Total Cost': 9,
      'Plan Rows': 9000,
      'Actual Total Time': 80,
      'Actual Rows': 5,
      'Actual Loops': 1,
    };
    const waste = { Filter: '(total = 7)', 'Rows Removed by Filter': 60_000, 'Heap Fetches': 60_000 };
    const text = JSON.stringify([
      { Plan: { 'Node Type': type, ...figures, ...waste }, 'Execution Time': 80 },
    ]);
    const record = await investigateSavedPlan(text, 'plan.json');
    expect(problemsIn(record)).not.toEqual([]);
    expect(JSON.stringify(record)).not.toContain('undefined');
  },
);

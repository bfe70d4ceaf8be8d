// Constructed plans with round figures, so that each self time can be worked out by hand.
import { expect, test } from 'vitest';
import { readPlan } from '../../src/plan/read';
import { expectWhole, fixture, report } from './expect';

/** `[9]` stands for a node's figures: 9 ms and one loop. `[2 x 3]` is 2 ms in each of 3 loops. */
function read(sketch: string) {
  const plan = readPlan(
    sketch.replace(
      /\[([\d.]+)(?: x (\d+))?\]/g,
      (_, ms, loops = 1) => ` (actual time=${ms}..${ms} rows=1 loops=${loops})`,
    ),
  );
  expectWhole(plan);
  return plan;
}

test.each<[string, string, number[], Record<string, number>?]>([
  [
    'loops multiply',
    `Nested Loop [100]
       ->  Seq Scan on a [10]
       ->  Index Scan using i on b [0.5 x 120]
     Execution Time: 103 ms`,
    [30, 10, 60],
    { executor: 3 },
  ],
  [
    'workers overlap',
    `Gather [100]
       Workers Launched: 2
       ->  Nested Loop [90 x 3]
             ->  Parallel Seq Scan on a [20 x 3]
             ->  Index Scan using i on b [0.5 x 300]`,
    [10, 20, 20, 50],
  ],
  [
    'a Gather that is run again overlaps only its own workers',
    `Nested Loop [100]
       ->  Seq Scan on a [5]
       ->  Gather [20 x 4]
             ->  Parallel Seq Scan on b [15 x 8]`,
    [15, 5, 20, 60],
  ],
  [
    'a CTE leaves each scan by the rows that it was first to pull',
    `Append [100]
       CTE c
         ->  Seq Scan on a (actual time=10..70 rows=600 loops=1)
       ->  CTE Scan on c (actual time=10..32 rows=200 loops=1)
       ->  CTE Scan on c c_1 (actual time=0..63 rows=600 loops=1)`,
    [5, 70, 2, 23],
  ],
  [
    'scans that pull a CTE by turns share it',
    `Merge Join [100]
       CTE c
         ->  Seq Scan on a (actual time=0..72 rows=600 loops=1)
       ->  CTE Scan on c (actual time=0..30 rows=600 loops=1)
       ->  CTE Scan on c c_1 (actual time=0..60 rows=600 loops=1)`,
    [10, 72, 6, 12],
  ],
  [
    'workers that each ran a branch overlap',
    `Gather [100]
       ->  Parallel Append [90 x 3]
             ->  Seq Scan on a [90]
             ->  Seq Scan on b [90]
             ->  Seq Scan on c [90]`,
    [10, 0, 30, 30, 30],
  ],
  [
    'uneven branches are fitted into the longest',
    `Gather [100]
       ->  Parallel Append [50 x 3]
             ->  Seq Scan on a [90]
             ->  Seq Scan on b [60]`,
    [10, 0, 54, 36],
  ],
  [
    'an inner side that ran once ran in one process',
    `Gather [100]
       ->  Nested Loop [31 x 3]
             ->  Parallel Seq Scan on a [0.5 x 3]
             ->  Seq Scan on b [90]`,
    [7, 1.5, 1.5, 90],
  ],
  [
    'a leader whose workers came late keeps its time',
    `Gather [100]
       ->  Parallel Seq Scan on a [30 x 3]
             Worker 0:  actual time=0.1..0.1 rows=0 loops=1
             Worker 1:  actual time=0.1..0.1 rows=0 loops=1`,
    [10, 90],
  ],
  [
    'partitions share the SubPlan that is printed under the first',
    `Append [100]
       ->  Seq Scan on a_1 [30]
             Filter: (x > (SubPlan 1))
             SubPlan 1
               ->  Seq Scan on b [2 x 36]
       ->  Seq Scan on a_2 [60]
             Filter: (x > (SubPlan 1))`,
    [10, 6, 72, 12],
  ],
  [
    'a SubPlan in an index key leaves the loop that worked it out',
    `Nested Loop [100]
       ->  Seq Scan on a [1]
       ->  Index Scan using i on b [0.1 x 40]
             Index Cond: (id = (SubPlan 1))
             SubPlan 1
               ->  Seq Scan on c [2 x 40]`,
    [15, 1, 4, 80],
  ],
  [
    'a CTE that reads a CTE',
    `CTE Scan on second [100]
       CTE first
         ->  Seq Scan on a [50]
       CTE second
         ->  CTE Scan on first [80]`,
    [20, 50, 30],
  ],
  [
    'a writing CTE that nothing reads runs after the plan',
    `Result [1]
       CTE w
         ->  Insert on a [40]
               ->  Seq Scan on b [10]
     Execution Time: 43 ms`,
    [1, 30, 10],
    { executor: 2 },
  ],
  ...[
    ['InitPlan 1 (returns $0)', '$0'],
    ['InitPlan 1', '(InitPlan 1).col1'],
  ].map(([name, use]): [string, string, number[]] => [
    `an InitPlan leaves the node that uses ${use}`,
    `Aggregate [100]
       ${name}
         ->  Seq Scan on a [30]
       ->  Seq Scan on b [50]
             Filter: (x > ${use})`,
    [50, 30, 20],
  ]),
  [
    'an InitPlan for workers is run by their leader',
    `Aggregate [100]
       InitPlan 1
         ->  Seq Scan on a [30]
       ->  Gather [95]
             ->  Parallel Seq Scan on b [60 x 2]
                   Filter: (x > (InitPlan 1).col1)`,
    [5, 30, 5, 60],
  ],
  [
    'a SubPlan leaves the node that it is printed under',
    `Seq Scan on a [100]
       SubPlan 1
         ->  Aggregate [2 x 40]
               ->  Seq Scan on b [1.5 x 40]`,
    [20, 20, 60],
  ],
  [
    'an AFTER trigger is outside the plan',
    `Delete on a [10]
       ->  Seq Scan on a [4]
     Trigger for constraint b_fk: time=80 calls=5
     Execution Time: 91 ms`,
    [6, 4],
    { trigger: 80, executor: 1 },
  ],
  [
    'a BEFORE trigger leaves the node that fired it',
    `Insert on a [90]
       ->  Result [4]
     Trigger audit: time=80 calls=5
     Execution Time: 91 ms`,
    [6, 4],
    { trigger: 80, executor: 1 },
  ],
  [
    'JIT leaves the node that set it off',
    `Aggregate [100]
       ->  Seq Scan on a [90]
     JIT:
       Functions: 4
       Timing: Generation 2 ms, Inlining 10 ms, Optimization 30 ms, Emission 20 ms, Total 62 ms
     Execution Time: 103 ms`,
    [10, 30],
    { jit: 62, executor: 1 },
  ],
  [
    'a node that never ran takes nothing',
    `Hash Join [10]
       ->  Seq Scan on a [8]
       ->  Hash  (never executed)
             ->  Seq Scan on b  (never executed)`,
    [2, 8, 0, 0],
  ],
  [
    'a loop that is rounded up does not outgrow its parent',
    `Nested Loop [900]
       ->  Seq Scan on a [100]
       ->  Index Scan using i on b [0.001 x 1000000]`,
    [0, 99.9995, 800.0005],
  ],
])('%s', (_, sketch, selfMs, outside = { executor: 0 }) => {
  const plan = read(sketch);
  expect(plan.nodes.map((node) => node.selfMs)).toEqual(selfMs.map((ms) => expect.closeTo(ms, 2)));
  expect(Object.fromEntries(plan.outside.map(({ kind, ms }) => [kind, ms]))).toEqual(outside);
});

test("a real plan's CTE and InitPlan leave the scans that ran them", () => {
  const plan = readPlan(fixture('15-mixed.txt'));
  const selfMs = (label: string) => plan.nodes.find((node) => node.label.includes(label))?.selfMs;
  expect(selfMs('CTE Scan')).toBeCloseTo(10.191 - 10.146);
  expect(selfMs('customers')).toBeCloseTo(0.548 - 0.049);
  expectWhole(plan);
});

test('a CTE that is read twice leaves both scans', () => {
  const plan = readPlan(report('cte-read-twice'));
  expect(plan.nodes[plan.hottest!]).toMatchObject({ label: 'HashAggregate', selfMs: 425.12 });
  // One waited for its first row and for the InitPlan, and the InitPlan's scan pulled the rest.
  expect(plan.nodes.filter(({ type }) => type === 'CTE Scan').map(({ selfMs }) => selfMs)).toEqual([
    expect.closeTo(295.882 - (534.038 - 302.565)),
    expect.closeTo(664.699 - 302.565 - 325.557),
  ]);
  expect(plan.nodes.map(({ buffers }) => buffers?.tempRead)).toEqual([0, 816, 0, 0, 0, 0, 252]);
  expectWhole(plan);
});

test('a branch that one worker ran keeps its whole time', () => {
  const plan = readPlan(report('uneven-workers'));
  expect(plan.nodes[plan.hottest!]).toMatchObject({ relation: 'trips', selfMs: 123 });
  expectWhole(plan);
});

test('TIMING OFF gives rows and no times', () => {
  const plan = readPlan('Seq Scan on a  (cost=0.00..9.00 rows=1 width=4) (actual rows=0.25 loops=4)');
  expect(plan).toMatchObject({ basis: 'cost', executed: true, nodes: [{ rows: 0.25, selfMs: undefined }] });
});

test.each([
  [10, 'about 26 times. Even on a slow clock, that is too few to distort it.'],
  [
    1_000_000,
    'about 2,000,006 times. At a usual 25 ns a read, that is 50 ms (5%) of the time shown; on a slower clock, up to 800 ms (80%).',
  ],
])('a saved plan of %i rows says how far the timer could distort it', (rows, note) => {
  const { timer } = readPlan(`Aggregate (actual time=1000..1000 rows=1 loops=1)
  ->  Seq Scan on a (actual time=0..400 rows=${rows} loops=1)`);
  expect(timer?.note).toContain(note);
});

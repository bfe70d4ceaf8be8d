// Constructed plans with round figures, so that each self time can be worked out by hand.
import { expect, test } from 'vitest';
import { readPlan } from '../../src/plan/read';
import { expectWhole, fixture } from './expect';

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
    'a CTE leaves the scans that pulled it',
    `Append [100]
       CTE c
         ->  Seq Scan on a [70]
       ->  CTE Scan on c [30]
       ->  CTE Scan on c c_1 [65]`,
    [5, 70, 0, 25],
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

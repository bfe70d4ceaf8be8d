import { describe, expect, it } from 'vitest';
import { readPlan } from '../../src/plan/read';
import { compareRecords } from '../../src/record/compare';
import { comparePlans } from '../../src/record/compare-plans';
import type { Facts, Finding } from '../../src/record/investigation';
import { renderComparisonText } from '../../src/view/text/comparison';
import { everything, finding, flame, misleadingPlan, record, step } from '../view/constructed';

const withVerdict = (verdict?: Finding['verdict']) =>
  record({ findings: verdict ? [finding('a', { verdict })] : [] });
const withFacts = (facts: Facts) => record({ steps: [step('a', { facts })] });
const planOf = (...nodes: [label: string, totalMs: number][]) => {
  const lines = nodes.map(
    ([label, ms], index) =>
      `${index ? '  ->  ' : ''}${label}  (actual time=0.001..${ms.toFixed(3)} rows=10 loops=1)`,
  );
  return readPlan([...lines, `Execution Time: ${nodes[0][1].toFixed(3)} ms`].join('\n'));
};

describe('comparing two records', () => {
  it.each([
    ['found', 'ruled-out', 'resolved'],
    ['ruled-out', 'found', 'appeared'],
    ['found', 'found', 'remains'],
    // What was not measured is never taken for healthy.
    ['found', 'unknown', 'changed'],
    ['found', undefined, 'changed'],
    ['unknown', 'found', 'changed'],
    ['ruled-out', 'unknown', 'changed'],
    ['ruled-out', 'ruled-out', undefined],
  ] as const)('%s and then %s is %s', (before, after, change) => {
    expect(compareRecords(withVerdict(before), withVerdict(after)).findings[0]?.change).toBe(change);
  });

  it('lists the facts that differ, and tells noise from change', () => {
    const before = withFacts({ clockReadNs: 1245, plainMs: 100, same: ['a'], lost: 0 });
    const after = withFacts({ clockReadNs: 84, plainMs: 103, same: ['a'] });
    const comparison = compareRecords(before, after);
    expect(comparison.facts).toMatchObject([
      { name: 'clockReadNs', before: 1245, after: 84, slight: false },
      { name: 'plainMs', slight: true },
      { name: 'lost', before: 0, after: undefined, slight: false },
    ]);
    const text = renderComparisonText(comparison, { color: false, width: 100 });
    expect(text).toMatch(/clock read +1,245 ns +→ +84 ns +15× lower/);
    expect(text).toMatch(/lost +0 +→ +not measured/);
  });

  it('keeps the stacks that either flame graph has', () => {
    const profiled = (stacks: Record<string, number>) =>
      record({ steps: [step('a', { blocks: [flame(stacks)] })] });
    const { flames } = compareRecords(
      profiled({ 'a;gone': 9, 'a;kept': 1 }),
      profiled({ 'a;kept': 2, 'a;new': 3 }),
    );
    expect(flames[0].stacks).toEqual([
      { stack: 'a;gone', before: 9, after: 0 },
      { stack: 'a;kept', before: 1, after: 2 },
      { stack: 'a;new', before: 0, after: 3 },
    ]);
  });

  it('finds no change between a record and itself', () => {
    const { facts, cautions, plan, findings } = compareRecords(everything(), everything());
    expect([facts, cautions]).toEqual([[], []]);
    expect(new Set([...plan!.nodes, ...findings].map(({ change }) => change))).toEqual(
      new Set(['same', 'remains']),
    );
  });

  it('warns when the two are not like for like', () => {
    const other = record({
      playbook: { id: 'off-cpu', title: '', summary: '' },
      subject: { kind: 'host', seconds: 1 },
      status: 'cancelled',
    });
    expect(compareRecords(record(), other).cautions.join(' ')).toMatch(
      /different playbooks.*different subjects.*second.*did not finish/,
    );
  });
});

describe('comparing two plans', () => {
  it('names the nodes that came, went and changed, and leaves trivial ones alone', () => {
    const before = planOf(
      ['Append', 200.2],
      ['Seq Scan on a', 100],
      ['Seq Scan on b', 100],
      ['Seq Scan on c', 0.1],
    );
    const after = planOf(
      ['Append', 21.4],
      ['Index Scan using i on a', 1],
      ['Seq Scan on b', 20],
      ['Seq Scan on c', 0.3],
    );
    expect(comparePlans(before, after).nodes.map(({ change, label }) => `${change} ${label}`)).toEqual([
      'same Append',
      'removed Seq Scan on a',
      'added Index Scan using i on a',
      'changed Seq Scan on b',
      'same Seq Scan on c',
    ]);
  });

  it('uses corrected times only when both plans have them', () => {
    const plan = misleadingPlan();
    expect(comparePlans(plan, plan).nodes[1].before?.selfMs).toBe(plan.nodes[1].correctedSelfMs);
    expect(comparePlans(plan, planOf(['Result', 1])).nodes[1].before?.selfMs).toBe(plan.nodes[1].selfMs);
  });
});

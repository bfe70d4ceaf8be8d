// What differs between two investigations: a healthy host and a sick one, or before and after a fix.
import type { BlockOf } from './blocks';
import { comparePlans, type PlanChange } from './compare-plans';
import type { Fact, Finding, Investigation, Step, TargetSummary } from './investigation';
import type { Subject } from './subject';
import { isProblem, type Verdict, verdictOf } from './verdict';

export interface Side extends Pick<Verdict, 'level' | 'headline'> {
  playbook: string;
  subject: Subject;
  target?: TargetSummary;
  startedAt: string;
  recording: boolean;
}

export type Outcome = Pick<Finding, 'verdict' | 'severity' | 'headline' | 'costMs'>;

export interface FindingChange {
  id: string;
  title: string;
  /** `resolved` needs a second measurement: a problem that became unknown is only `changed`. */
  change: 'appeared' | 'resolved' | 'changed' | 'remains';
  before?: Outcome;
  after?: Outcome;
}

export interface FactChange {
  step: string;
  question: string;
  name: string;
  /** Absent where it was not measured. */
  before?: Fact;
  after?: Fact;
  /** Numbers so close that two runs of the same thing would differ as much. */
  slight: boolean;
}

export interface FlameChange extends Pick<BlockOf<'flame'>, 'title' | 'unit'> {
  stacks: { stack: string; before: number; after: number }[];
}

export interface Comparison {
  before: Side;
  after: Side;
  /** Ways in which the two are not like for like. */
  cautions: string[];
  findings: FindingChange[];
  facts: FactChange[];
  breakdowns: { before: BlockOf<'stack'>; after: BlockOf<'stack'> }[];
  plan?: PlanChange;
  flames: FlameChange[];
}

const SLIGHT_DIFFERENCE = 0.1;
const CHANGE_ORDER: FindingChange['change'][] = ['appeared', 'resolved', 'changed', 'remains'];

function sideOf(record: Investigation): Side {
  const { level, headline } = verdictOf(record);
  const { playbook, subject, target, startedAt, recording } = record;
  return { level, headline, playbook: playbook.title, subject, target, startedAt, recording: !!recording };
}

function sameSubject(before: Subject, after: Subject): boolean {
  if (before.kind !== 'statement' || after.kind !== 'statement') return before.kind === after.kind;
  const [first, second] = [before.source?.anchor.hash, after.source?.anchor.hash];
  return before.sql === after.sql || (first !== undefined && first === second);
}

function cautionsOf(before: Investigation, after: Investigation): string[] {
  return [
    before.playbook.id !== after.playbook.id &&
      'The two ran different playbooks, so only the steps they share are compared.',
    !sameSubject(before.subject, after.subject) && 'The two are about different subjects.',
    before.status !== 'done' && 'The first investigation did not finish.',
    after.status !== 'done' && 'The second investigation did not finish.',
  ].filter((caution) => caution !== false);
}

function changeOf(before?: Finding, after?: Finding): FindingChange['change'] | undefined {
  const [was, is] = [before && isProblem(before), after && isProblem(after)];
  if (was && is) return before?.severity === after?.severity ? 'remains' : 'changed';
  if (!before || !after) return was || is ? 'changed' : undefined;
  if (is) return before.verdict === 'unknown' ? 'changed' : 'appeared';
  if (was) return after.verdict === 'unknown' ? 'changed' : 'resolved';
  return before.verdict === after.verdict ? undefined : 'changed';
}

function outcomeOf(finding?: Finding): Outcome | undefined {
  if (!finding) return undefined;
  const { verdict, severity, headline, costMs } = finding;
  return { verdict, severity, headline, costMs };
}

function compareFindings(before: Finding[], after: Finding[]): FindingChange[] {
  const titles = new Map([...after, ...before].map(({ id, title }) => [id, title]));
  return [...titles]
    .flatMap(([id, title]) => {
      const [was, is] = [before, after].map((findings) => findings.find((finding) => finding.id === id));
      const change = changeOf(was, is);
      return change ? [{ id, title, change, before: outcomeOf(was), after: outcomeOf(is) }] : [];
    })
    .sort((a, b) => CHANGE_ORDER.indexOf(a.change) - CHANGE_ORDER.indexOf(b.change));
}

function isSlight(before?: Fact, after?: Fact): boolean {
  if (typeof before !== 'number' || typeof after !== 'number') return false;
  return Math.abs(after - before) < SLIGHT_DIFFERENCE * Math.max(Math.abs(before), Math.abs(after));
}

function compareFacts([earlier, later]: [Step, Step]): FactChange[] {
  const [was, is] = [new Map(Object.entries(earlier.facts)), new Map(Object.entries(later.facts))];
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((name) => {
    const [before, after] = [was.get(name), is.get(name)];
    if (JSON.stringify(before) === JSON.stringify(after)) return [];
    return { step: later.id, question: later.question, name, before, after, slight: isSlight(before, after) };
  });
}

/** Titles often hold figures, so a step's blocks are paired by kind and order. */
function paired<Chart extends { unit: string }>(
  earlier: Chart[],
  later: Chart[],
): { before: Chart; after: Chart }[] {
  return later.flatMap((after, index) => {
    const before = earlier[index];
    return before?.unit === after.unit ? [{ before, after }] : [];
  });
}

const stacksOf = ({ blocks }: Step): BlockOf<'stack'>[] => blocks.filter((block) => block.kind === 'stack');
const flamesOf = ({ blocks }: Step): BlockOf<'flame'>[] => blocks.filter((block) => block.kind === 'flame');

function compareFlames({ before, after }: Record<'before' | 'after', BlockOf<'flame'>>): FlameChange {
  const stacks = new Map<string, FlameChange['stacks'][number]>();
  for (const [side, flame] of [['before', before] as const, ['after', after] as const]) {
    for (const { stack, weight } of flame.stacks) {
      const entry = stacks.get(stack) ?? { stack, before: 0, after: 0 };
      entry[side] += weight;
      stacks.set(stack, entry);
    }
  }
  return { title: after.title, unit: after.unit, stacks: [...stacks.values()] };
}

export function compareRecords(before: Investigation, after: Investigation): Comparison {
  const steps = after.steps.flatMap((later): [Step, Step][] => {
    const earlier = before.steps.find(({ id }) => id === later.id);
    return earlier ? [[earlier, later]] : [];
  });
  const [earlierPlan, laterPlan] = [before, after].map(
    (record) => record.steps.findLast(({ plan }) => plan)?.plan,
  );
  return {
    before: sideOf(before),
    after: sideOf(after),
    cautions: cautionsOf(before, after),
    findings: compareFindings(before.findings, after.findings),
    facts: steps.flatMap(compareFacts),
    breakdowns: steps.flatMap(([earlier, later]) => paired(stacksOf(earlier), stacksOf(later))),
    plan: earlierPlan && laterPlan && comparePlans(earlierPlan, laterPlan),
    flames: steps
      .flatMap(([earlier, later]) => paired(flamesOf(earlier), flamesOf(later)))
      .map(compareFlames),
  };
}

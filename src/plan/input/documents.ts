// JSON, YAML and XML plans are one document in three spellings. This turns it into the plan's tree.
import { isObject } from '../../objects';
import { addNode, type ExplainNode, failAt, type Fields, groupsIn, MISSING } from '../explain';
import { takeRemotePlans } from './citus';
import { missingTop } from './gaps';
import type { Line } from './lines';
import { type Gap, NO_TOP, type Reading } from './reading';

/** An outermost object of the input. A plan that has lost its top is many of them. */
export interface Part {
  value: unknown;
  line: number;
  end: number;
  gap?: Gap;
}

const EXECUTION_TIME = /Execution[ -]Time\W{1,6}(\d{1,15}\.\d{1,9})/;

/** The statement's object or a node's, under whatever a program wrapped it in. */
function planIn(value: unknown): Fields | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  if (isObject(value) && (isNode(value) || (isObject(value.Plan) && isNode(value.Plan)))) return value;
  for (const inner of Object.values(value)) {
    const plan = planIn(inner);
    if (plan) return plan;
  }
  return undefined;
}

/** Where keys are sorted, a node that is cut short can have its children and not yet its type. */
function isNode(fields: Fields): boolean {
  return typeof fields['Node Type'] === 'string' || groupsIn(fields, 'Plans').some(isNode);
}

function nodesOf(top: Fields, line: number, gaps: Gap[]): [ExplainNode, ...ExplainNode[]] {
  const nodes: ExplainNode[] = [];
  const add = (fields: Fields, parent?: ExplainNode): ExplainNode => {
    const type = fields['Node Type'];
    const known = typeof type === 'string' && type !== MISSING;
    const node = addNode(
      nodes,
      known ? { type, fields, parent } : { ...missingTop({}, false), fields, parent },
      line,
    );
    for (const child of [...takeRemotePlans(fields), ...groupsIn(fields, 'Plans')]) {
      if (isNode(child)) add(child, node);
      else if (gaps.length === 0)
        gaps.push({ line, problem: 'the plan that starts here has a node with no type.' });
    }
    return node;
  };
  return [add(top), ...nodes.slice(1)];
}

/** Undefined when no part is a plan. */
export function readParts(parts: Iterable<Part>, lines: readonly Line[]): Reading | undefined {
  const taken: (Part & { value: Fields })[] = [];
  const isBranch = (fields?: Fields): boolean => fields !== undefined && 'Parent Relationship' in fields;
  let more: number | undefined;
  for (const part of parts) {
    const value = planIn(part.value);
    if (!value) continue;
    const [previous] = taken;
    // After a break, the branches that follow are the rest of the same plan.
    if (previous && !isBranch(value)) more = part.line;
    if (more !== undefined) break;
    if (!previous || isBranch(previous.value)) taken.push({ ...part, value });
  }
  const [first, last] = [taken[0], taken.at(-1)];
  if (!first || !last) return undefined;

  const gaps = taken.flatMap(({ gap }) => gap ?? []).slice(0, 1);
  const { Plan: plan, ...summary } = first.value;
  const reading = { gaps, unread: [], end: last.end, more };
  if (!isNode(first.value) && isObject(plan)) {
    return { ...reading, closed: true, explain: { nodes: nodesOf(plan, first.line, gaps), fields: summary } };
  }
  const after = lines.filter(({ number }) => number >= last.end && number < (more ?? Infinity));
  const ms = EXECUTION_TIME.exec(after.map(({ text }) => text).join('\n'))?.[1];
  const fields = ms === undefined ? {} : { 'Execution Time': Number(ms) };
  if (isBranch(first.value) || ms !== undefined) gaps.unshift({ line: first.line, problem: NO_TOP });
  const branches = taken.map(({ value }) => value);
  const top = isBranch(first.value)
    ? { ...missingTop(fields, 'Actual Total Time' in first.value).fields, Plans: branches }
    : first.value;
  return { ...reading, closed: false, explain: { nodes: nodesOf(top, first.line, gaps), fields } };
}

export function failAsDamaged(line: number, format: string): never {
  return failAt(line, `the ${format} plan is damaged or cut short here. Copy it again, whole.`);
}

export function breakAt(line: number, format: string): Gap {
  return { line, problem: `the ${format} is cut short or damaged, and was read no further.` };
}

// EXPLAIN's output as a tree. Text plans are given the field names of JSON plans, so one code reads both.
import { Failure } from '../errors';
import { isObject } from '../objects';

export const LIMITS = { characters: 20_000_000, lines: 1_000_000, nodes: 10_000, depth: 500 };
export const TOO_DEEP = `the plan is more than ${LIMITS.depth} levels deep, which is the limit.`;
export const TOO_MANY_NODES = `the plan has more than ${LIMITS.nodes.toLocaleString('en-US')} nodes, which is the limit.`;

/** The type of a node that stands in for those that a fragment lacks. */
export const MISSING = 'Missing';

export type Fields = Record<string, unknown>;

export interface ExplainNode {
  index: number;
  depth: number;
  type: string;
  fields: Fields;
  parent?: ExplainNode;
  children: ExplainNode[];
  /** A text plan's own words for the node. */
  heading?: string;
}

export interface Explain {
  /** In print order, so a parent comes before its children. */
  nodes: [ExplainNode, ...ExplainNode[]];
  /** What EXPLAIN said of the whole statement. */
  fields: Fields;
  /**
   * Why the plan may lack something, as whole sentences for the user: it is a fragment, its tree is a guess, or
   * lines were not understood. Such a plan can show a fault, but cannot rule one out.
   */
  incomplete?: string;
}

/** EXPLAIN prints no negative figure, and none that a product of two could overflow. */
export function numberIn(fields: Fields, key: string): number | undefined {
  const value = fields[key];
  return typeof value === 'number' && value >= 0 && value < 1e120 ? value : undefined;
}

export function textIn(fields: Fields, key: string): string | undefined {
  const value = fields[key];
  if (Array.isArray(value)) return value.filter((item) => typeof item === 'string').join(', ');
  return typeof value === 'string' ? value : undefined;
}

export function groupIn(fields: Fields, key: string): Fields {
  const value = fields[key];
  return isObject(value) ? value : {};
}

export function groupsIn(fields: Fields, key: string): Fields[] {
  const value = fields[key];
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function failAt(line: number, problem: string): never {
  throw new Failure('input', `Line ${line}: ${problem}`);
}

/** Appends a node, within the limits. `line` is where to point if it is one too many. */
export function addNode(
  nodes: ExplainNode[],
  node: Pick<ExplainNode, 'type' | 'fields' | 'parent' | 'heading'>,
  line: number,
): ExplainNode {
  const depth = node.parent ? node.parent.depth + 1 : 0;
  if (depth >= LIMITS.depth) failAt(line, TOO_DEEP);
  if (nodes.length >= LIMITS.nodes) failAt(line, TOO_MANY_NODES);
  const added: ExplainNode = { ...node, index: nodes.length, depth, children: [] };
  node.parent?.children.push(added);
  nodes.push(added);
  return added;
}

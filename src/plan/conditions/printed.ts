// Reads the expressions that a plan prints, which are SQL but for their subplans:
//
//   ((o.status = 'open'::text) AND (NOT (hashed SubPlan 1)) AND (o.placed > (InitPlan 2).col1))
import type { Node, SortBy } from 'libpg-query';
import { parseExpression, parseOrder, partsOf } from '../../sql/expression';
import { type ExplainNode, textIn } from '../explain';

/** The function that stands for a subplan in a tree. */
export const SUBPLAN = 'SubPlan';
/** Longer conditions are lists of values, and are not worth parsing. */
const MAX_LENGTH = 20_000;

const QUOTED = String.raw`'[^']*'|"[^"]*"`;
const PLAN_REFERENCE = String.raw`(?:EXISTS|ARRAY)?\((?:alternatives: |hashed |rescan )*(Sub|Init)Plan [^()]*\)(?:\.col\d+)?`;
const NOT_SQL = new RegExp(String.raw`${QUOTED}|${PLAN_REFERENCE}|(?<=\()(?:ANY|ALL) (?=\()`, 'g');

function asSql(printed: string): string {
  if (printed.length > MAX_LENGTH) return '';
  return printed.replace(NOT_SQL, (text, kind?: string) => {
    if (kind) return kind === 'Init' ? '$0' : `"${SUBPLAN}"()`;
    return /^['"]/.test(text) ? text : '';
  });
}

/** The ANDed parts of the node's conditions in the given fields. */
export function conjunctsIn({ fields }: ExplainNode, ...keys: string[]): Node[] {
  return keys.flatMap((key) => partsOf('AND_EXPR', parseExpression(asSql(textIn(fields, key) ?? ''))));
}

/** The items of a list, such as `Sort Key`, `Group Key` or `Output`. */
export function listIn({ fields }: ExplainNode, key: string): SortBy[] {
  return parseOrder(asSql(textIn(fields, key) ?? ''));
}

const EXPRESSION_FIELDS = [
  ...['Output', 'Filter', 'Index Cond', 'Recheck Cond', 'Join Filter', 'Hash Cond', 'Merge Cond'],
  ...['Sort Key', 'Function Call', 'One-Time Filter'],
];

/** All the expressions that the node itself evaluates, as they are printed. */
export function expressionsOf({ fields }: ExplainNode, keys: readonly string[] = EXPRESSION_FIELDS): string {
  return keys.map((key) => textIn(fields, key) ?? '').join(' ');
}

/** The names that the node calls, without their schemas. */
export function callsIn(node: ExplainNode, keys?: readonly string[]): string[] {
  const calls = expressionsOf(node, keys).matchAll(/'[^']*'|(?:"((?:[^"]|"")*)"|\b([a-z_][\w$]*))(\()?/g);
  return [...calls].flatMap(([, quoted, bare, call]) =>
    call ? (bare ?? quoted?.replaceAll('""', '"') ?? []) : [],
  );
}

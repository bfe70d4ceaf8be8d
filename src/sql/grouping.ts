// `SELECT date_trunc($1, at) ... GROUP BY date_trunc($2, at)` is refused, as the two could differ. pg_stat_statements
// and drivers write it so, or leave 'day' in one place. Where the values do not differ, one stands for both.
import type { A_Const, Node, ParamRef, SelectStmt } from 'libpg-query';
import { rewrite } from './rewrite';
import { quoteLiteral, tokensOf } from './tokens';
import { walk } from './tree';
import type { Values } from './value-types';

/** A parameter or a constant. The value of a parameter may be unknown. */
interface Operand {
  text: string;
  value: string | null | undefined;
}

function operandOf(node: object, values: Values): Operand | undefined {
  if ('ParamRef' in node) {
    const { number = 0 } = node.ParamRef as ParamRef;
    return { text: `$${number}`, value: values[number - 1] };
  }
  if (!('A_Const' in node)) return undefined;
  const { sval, ival, fval, boolval } = node.A_Const as A_Const;
  if (sval) return { text: quoteLiteral(sval.sval ?? ''), value: sval.sval ?? '' };
  const value = ival ? String(ival.ival ?? 0) : boolval ? String(!!boolval.boolval) : (fval?.fval ?? null);
  return { text: `(${value})`, value };
}

/** The pairs of operands in which two expressions differ, or undefined where they differ in more. */
function differences(a: unknown, b: unknown, values: Values): [Operand, Operand][] | undefined {
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b ? [] : undefined;
  const [left, right] = [operandOf(a, values), operandOf(b, values)];
  if (left && right) {
    const agree = left.value === right.value || left.value === undefined || right.value === undefined;
    return agree ? [[left, right]] : undefined;
  }
  const found: [Operand, Operand][] = [];
  for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
    if (/^location$|_(?:start|end)$/.test(key)) continue;
    const inner = differences(a[key as keyof object], b[key as keyof object], values);
    if (!inner) return undefined;
    for (const pair of inner) found.push(pair);
  }
  return found;
}

function keysOf({ groupClause = [], distinctClause, sortClause = [] }: SelectStmt): Node[] {
  const sorted = distinctClause
    ? sortClause.flatMap((key) => ('SortBy' in key ? (key.SortBy.node ?? []) : []))
    : [];
  const inSets = (key: Node): Node[] =>
    'GroupingSet' in key ? (key.GroupingSet.content ?? []).flatMap(inSets) : [key];
  return [...groupClause.flatMap(inSets), ...(distinctClause ?? []), ...sorted].filter(
    (key) => !('ColumnRef' in key || 'A_Const' in key || 'ParamRef' in key) && Object.keys(key).length > 0,
  );
}

export function withGroupingAligned(text: string, root: Node, values: Values): string {
  if (values.length === 0) return text;
  const replacements = new Map<string, string>();
  const resolved = (marker: string): string => {
    const next = replacements.get(marker);
    return next === undefined ? marker : resolved(next);
  };
  const align = (pair: [Operand, Operand]): void => {
    const [a = '', b = ''] = pair.map((operand) => resolved(operand.text));
    if (a !== b && a.startsWith('$')) replacements.set(a, b);
    else if (a !== b && b.startsWith('$')) replacements.set(b, a);
  };

  walk(root, (type, node) => {
    if (type !== 'SelectStmt' && type !== 'larg' && type !== 'rarg') return;
    const { targetList, havingClause, sortClause } = node as SelectStmt;
    for (const key of keysOf(node)) {
      walk({ targetList, havingClause, sortClause }, (_, other) =>
        differences(other, key, values)?.forEach(align),
      );
    }
  });
  if (replacements.size === 0) return text;
  const markers = tokensOf(text).filter(({ kind }) => kind === 'parameter');
  return rewrite(
    text,
    markers.map(({ start, end, value }) => ({ start, end, text: resolved(value) })),
  ).text;
}

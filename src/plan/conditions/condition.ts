// A condition as one table sees it: what it compares, and how an index could use that.
import type { A_Expr, Node } from 'libpg-query';
import {
  all,
  as,
  columnIn,
  nameIn,
  partsOf,
  printExpression,
  stringIn,
  transform,
} from '../../sql/expression';
import { columnOf, type Table } from '../catalogue';
import { SUBPLAN } from './printed';

/** Tells a table's own columns from the others. */
export interface Scope {
  owns(column: { qualifier?: string; name: string }): boolean;
  table?: Table;
}

/** A column, or an expression of the table's own columns. */
export interface Key {
  tree: Node;
  sql: string;
  columns: string[];
  /** Set where it is a bare column. */
  column?: string;
  collation?: string;
}

/** `predicate` is a condition such as IS NULL or `<>`, which makes a poor key and a good partial index. */
export type Use = 'equal' | 'list' | 'range' | 'prefix' | 'pattern' | 'containment' | 'element' | 'predicate';

export interface Comparison {
  key: Key;
  use: Use;
  /** With the key on its left. */
  operator: string;
  value?: Node;
}

export interface Condition {
  /** The table's own columns are unqualified, and all others qualified. */
  tree: Node;
  sql: string;
  /** It needs nothing but the row: no other table, parameter or subplan. */
  standalone: boolean;
  comparison?: Comparison;
  /** The alternatives of an OR. */
  arms?: Condition[][];
  /** A column was cast to text, which without the catalogue cannot be told from a varchar. */
  castToText?: string;
}

export const FLIPPED: Record<string, string> = {
  ...{ '=': '=', '<>': '<>', '<': '>', '<=': '>=', '>': '<', '>=': '<=' },
  ...{ '@>': '<@', '<@': '@>', '&&': '&&', '@@': '@@' },
};
const USES: [RegExp, Use][] = [
  [/^=$/, 'equal'],
  [/^[<>]=?$/, 'range'],
  [/^<>$/, 'predicate'],
  [/^(?:~~?\*?|%)$/, 'pattern'],
  [/^(?:@>|<@|&&|@@|@\?|\?[|&]?)$/, 'containment'],
];
/** Stands for a table that the statement does not name, such as a function's variable. */
const ELSEWHERE: Node = { String: { sval: 'elsewhere' } };

function bareColumn(tree: Node | undefined): string | undefined {
  const reference = as('ColumnRef', tree);
  return reference?.fields?.length === 1 ? nameIn(reference.fields) : undefined;
}

export function ownColumnsIn(tree: Node | undefined): string[] {
  return [...new Set(all('ColumnRef', tree).flatMap((ColumnRef) => bareColumn({ ColumnRef }) ?? []))];
}

export function functionsIn(tree: Node | undefined): string[] {
  return all('FuncCall', tree).map(({ funcname }) => nameIn(funcname));
}

export function isStandalone(tree: Node | undefined): boolean {
  const own = all('ColumnRef', tree).every(({ fields }) => fields?.length === 1);
  return own && all('ParamRef', tree).length === 0 && !functionsIn(tree).includes(SUBPLAN);
}

function castToText(node: Node): Node | undefined {
  const { arg, typeName } = as('TypeCast', node) ?? {};
  return nameIn(typeName?.names) === 'text' && !typeName?.arrayBounds ? arg : undefined;
}

/** Without the table's own name, and without the casts to text that change nothing. */
export function normalised(tree: Node, scope: Scope): Node {
  return transform(tree, (node) => {
    const { fields = [] } = as('ColumnRef', node) ?? {};
    if (fields.length > 0) {
      const own = scope.owns(columnIn({ fields }));
      return {
        ColumnRef: { fields: own ? fields.slice(-1) : fields.length > 1 ? fields : [ELSEWHERE, ...fields] },
      };
    }
    const inner = castToText(node);
    const type = columnOf(scope.table, bareColumn(inner))?.type ?? 'text';
    const isText = bareColumn(inner) ? /^(?:text|character varying)$/.test(type) : as('A_Const', inner)?.sval;
    return inner && isText ? inner : node;
  });
}

/** From a tree that is normalised. */
export function keyOf(tree: Node | undefined): Key | undefined {
  const collated = as('CollateClause', tree);
  const inner = collated && keyOf(collated.arg);
  if (inner) return { ...inner, collation: nameIn(collated.collname) };
  const columns = ownColumnsIn(tree);
  const sql = tree && columns.length > 0 && isStandalone(tree) && printExpression(tree);
  return sql ? { tree, sql, columns, column: bareColumn(tree) } : undefined;
}

function useOf({ kind }: A_Expr, operator: string, value: Node): Use | undefined {
  if (kind === 'AEXPR_OP_ANY' || kind === 'AEXPR_IN') return operator === '=' ? 'list' : undefined;
  if (kind === 'AEXPR_OP_ALL') return operator === '<>' ? 'predicate' : undefined;
  if (kind === 'AEXPR_BETWEEN') return 'range';
  if (kind === 'AEXPR_DISTINCT') return 'predicate';
  if (kind === 'AEXPR_NOT_DISTINCT') return undefined;
  const isPrefix = operator === '~~' ? /^[^%_]/ : operator === '~' ? /^\^\w+(?![?*{])[^|]*$/ : undefined;
  return isPrefix?.test(stringIn(value) ?? '') ? 'prefix' : USES.find(([form]) => form.test(operator))?.[1];
}

function operatorComparison(expression: A_Expr): Comparison | undefined {
  const { kind, name, lexpr, rexpr } = expression;
  const isKeyFirst = ownColumnsIn(lexpr).length > 0;
  const [side, value] = isKeyFirst ? [lexpr, rexpr] : [rexpr, lexpr];
  const operator = isKeyFirst ? nameIn(name) : FLIPPED[nameIn(name)];
  // Of `(a, b) > (1, 2)`, an index narrows by the first.
  const isRowRange = /^[<>]/.test(operator ?? '') && as('RowExpr', side);
  const key = keyOf(isRowRange ? isRowRange.args?.[0] : side);
  const varies = ownColumnsIn(value).length > 0 || functionsIn(value).includes(SUBPLAN);
  // Two columns of one row can be compared only in a partial index's predicate.
  if (key && varies && isStandalone(value)) return { key, use: 'predicate', operator: nameIn(name) };
  if (!key || !value || !operator || varies) return undefined;
  const use = kind === 'AEXPR_OP_ANY' && !isKeyFirst ? 'element' : useOf(expression, operator, value);
  const collation = nameIn(as('CollateClause', value)?.collname) || key.collation;
  return use && { key: { ...key, collation }, use, operator, value };
}

function comparisonOf(tree: Node): Comparison | undefined {
  const expression = as('A_Expr', tree);
  if (expression) return operatorComparison(expression);
  const negation = as('BoolExpr', tree);
  const tested = as('NullTest', tree)?.arg ?? as('BooleanTest', tree)?.arg;
  const flag = negation?.boolop === 'NOT_EXPR' ? negation.args?.[0] : tree;
  const key = keyOf(tested ?? (bareColumn(flag) ? flag : undefined));
  return key && { key, use: 'predicate', operator: '' };
}

/** From a tree that is normalised. */
export function conditionOf(tree: Node): Condition {
  const alternatives = partsOf('OR_EXPR', tree);
  const sql = printExpression(tree);
  const common = { tree, sql: sql ?? '', standalone: sql !== undefined && isStandalone(tree) };
  return alternatives.length > 1
    ? { ...common, arms: alternatives.map((arm) => partsOf('AND_EXPR', arm).map(conditionOf)) }
    : { ...common, comparison: comparisonOf(tree) };
}

/** Those of the conjuncts that mention the table. */
export function conditionsOf(conjuncts: readonly Node[], scope: Scope): Condition[] {
  return conjuncts.flatMap((printed) => {
    const tree = normalised(printed, scope);
    if (ownColumnsIn(tree).length === 0) return [];
    const condition = conditionOf(tree);
    const { lexpr } = as('A_Expr', printed) ?? {};
    const wasCast = lexpr && as('ColumnRef', castToText(lexpr));
    return wasCast && !scope.table
      ? { ...condition, castToText: condition.comparison?.key.column }
      : condition;
  });
}

/** With those inside each OR. */
export function flattened(conditions: readonly Condition[]): Condition[] {
  return conditions.flatMap((condition) => [condition, ...flattened(condition.arms?.flat() ?? [])]);
}

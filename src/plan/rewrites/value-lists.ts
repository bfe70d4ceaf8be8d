// A long list of rows, as `(a, b) IN (…)` or as an OR of ANDs, is one condition for each. VALUES makes it a table.
import type { Node } from 'libpg-query';
import { all, as, columnIn, nameIn, partsOf, shapeOf } from '../../sql/expression';
import type { WrittenStatement } from '../../sql/written';
import { columnOf, type Table } from '../catalogue';
import { typeOf } from './comparisons';

export interface ValueList {
  whole: Node;
  columns: Node[];
  rows: Node[][];
}

const LONG_LIST = 50;
/** Each value's words must be found in the statement. */
const MOST_REWRITTEN_VALUES = 10_000;

function fromAlternatives(whole: Node): ValueList | undefined {
  const arms = partsOf('OR_EXPR', whole).map((arm) =>
    partsOf('AND_EXPR', arm).map((part) => as('A_Expr', part)),
  );
  const columns = arms[0]?.flatMap((part) => part?.lexpr ?? []) ?? [];
  const isAlike = arms.every(
    (arm) =>
      arm.length === columns.length &&
      arm.every(
        (part, at) =>
          part?.kind === 'AEXPR_OP' &&
          nameIn(part.name) === '=' &&
          shapeOf(part.lexpr) === shapeOf(columns[at]),
      ),
  );
  return isAlike
    ? { whole, columns, rows: arms.map((arm) => arm.flatMap((part) => part?.rexpr ?? [])) }
    : undefined;
}

export function longListIn({ root }: WrittenStatement): ValueList | undefined {
  const tuples = all('A_Expr', root).flatMap((A_Expr) => {
    const columns =
      A_Expr.kind === 'AEXPR_IN' && nameIn(A_Expr.name) === '=' && as('RowExpr', A_Expr.lexpr)?.args;
    const rows = as('List', A_Expr.rexpr)?.items?.map((row) => as('RowExpr', row)?.args ?? []) ?? [];
    return columns ? { whole: { A_Expr }, columns, rows } : [];
  });
  const ors = all('BoolExpr', root).filter(
    ({ boolop, args = [] }) => boolop === 'OR_EXPR' && args.length >= LONG_LIST,
  );
  return [...tuples, ...ors.flatMap((BoolExpr) => fromAlternatives({ BoolExpr }) ?? [])].find(
    ({ rows }) => rows.length >= LONG_LIST,
  );
}

export function withValues(
  statement: WrittenStatement,
  { whole, columns, rows }: ValueList,
  table: Table | undefined,
): string | undefined {
  if (rows.length * columns.length > MOST_REWRITTEN_VALUES) return undefined;
  const names = columns.map((column) => statement.textOf(column));
  // In VALUES a string or a parameter is text, unless the first row says otherwise.
  const typed = (value: Node, at: number): string | undefined => {
    const column = columnOf(table, columnIn(as('ColumnRef', columns[at]) ?? {}).name);
    const isUntyped = as('ParamRef', value) ?? as('A_Const', value)?.sval;
    return statement.textOf(value)?.concat(isUntyped && column ? `::${typeOf(column)}` : '');
  };
  const texts = rows.map((row, number) =>
    row.map((value, at) => (number === 0 ? typed(value, at) : statement.textOf(value))),
  );
  if ([names, ...texts].flat().includes(undefined)) return undefined;
  const text =
    columns.length === 1
      ? `${names[0]} IN (${texts.join(', ')})`
      : `(${names.join(', ')}) IN (VALUES ${texts.map((row) => `(${row.join(', ')})`).join(', ')})`;
  return statement.edited([statement.replace(whole, text)]);
}

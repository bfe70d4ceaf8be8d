// Paging by key, written as `a > x OR (a = x AND b > y)`. An index cannot start from that, so each page reads all before it.
import type { A_Expr, Node } from 'libpg-query';
import { all, as, nameIn, partsOf, shapeOf } from '../../sql/expression';
import type { WrittenStatement } from '../../sql/written';
import type { Suggestion } from '../advisor';
import type { PlanContext } from '../context';
import { withRisk } from '../cures/index-proposal';
import { only } from '../rewrites/clauses';
import { wasteIn } from '../waste/diagnose';

/** The comparison of the first key, and that of the key that breaks its ties. */
function keysetIn(node: Node): [A_Expr, A_Expr] | undefined {
  const arms = partsOf('OR_EXPR', node).map((arm) =>
    partsOf('AND_EXPR', arm).flatMap((part) => as('A_Expr', part) ?? []),
  );
  const [first] = arms.find(({ length }) => length === 1) ?? [];
  const tie = arms.find(({ length }) => length === 2) ?? [];
  const isSameValue = ({ name, lexpr, rexpr }: A_Expr): boolean =>
    nameIn(name) === '=' &&
    shapeOf(lexpr) === shapeOf(first?.lexpr) &&
    shapeOf(rexpr) === shapeOf(first?.rexpr);
  const second = only(tie.filter((part) => !isSameValue(part)));
  const direction = nameIn(first?.name);
  const isKeyset =
    arms.length === 2 && /^[<>]$/.test(direction) && nameIn(second?.name).startsWith(direction);
  return first && second && isKeyset ? [first, second] : undefined;
}

function asRowComparison(statement: WrittenStatement): string | undefined {
  const found = only(
    all('BoolExpr', statement.root).filter(
      (BoolExpr) => BoolExpr.boolop === 'OR_EXPR' && keysetIn({ BoolExpr }),
    ),
  );
  const keys = found && keysetIn({ BoolExpr: found });
  if (!keys) return undefined;
  const [columns, values] = [
    keys.map(({ lexpr }) => statement.textOf(lexpr)),
    keys.map(({ rexpr }) => statement.textOf(rexpr)),
  ];
  const text = `(${columns.join(', ')}) ${nameIn(keys[1].name)} (${values.join(', ')})`;
  return [...columns, ...values].includes(undefined)
    ? undefined
    : statement.edited([statement.replace({ BoolExpr: found }, text)]);
}

export function spelledOutKeysets(context: PlanContext): Suggestion[] {
  return wasteIn(context).flatMap((waste) => {
    const { filters, index } = waste.read;
    const isPaged = filters.some(
      ({ tree, arms }) =>
        keysetIn(tree) && index?.keys.some(({ sql }) => sql === arms?.[0]?.[0]?.comparison?.key.sql),
    );
    if (!isPaged) return [];
    const sql = context.statement && asRowComparison(context.statement);
    const text =
      'Compare both keys at once, as in `(a, b) > (x, y)`, so that the index can start at that row. The result is the same.';
    return { ...waste, remedies: [withRisk(text, sql ? [{ kind: 'rewrite', sql }] : [])] };
  });
}

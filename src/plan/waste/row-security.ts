// Under row security a condition can use an index only if it is leakproof: sure not to give a hidden row away.
import { as } from '../../sql/expression';
import { columnOf, type Table } from '../catalogue';
import type { Condition } from '../conditions/condition';

export function isLeakproof({ arms, comparison, tree }: Condition, table: Table | undefined): boolean {
  if (!table?.rowSecurity) return true;
  if (arms) return arms.flat().every((part) => isLeakproof(part, table));
  const column = columnOf(table, comparison?.key.column);
  if (!comparison || !column) return false;
  return !as('A_Expr', tree) || (column.leakproof && /^(?:equal|list|range|predicate)$/.test(comparison.use));
}

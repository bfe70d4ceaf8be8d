// Finds a table's query in a statement, and the words of that query's clauses.
import type { Node, RangeVar, SelectStmt } from 'libpg-query';
import { all, as } from '../../sql/expression';
import { wordSet } from '../../sql/tokens';
import type { Range, WrittenStatement } from '../../sql/written';

const AFTER_WHERE = 'group having window order limit offset fetch for union intersect except returning';
export const WHERE_ENDS = wordSet(AFTER_WHERE);
export const FROM_ENDS = wordSet(`where ${AFTER_WHERE}`);
export const JOIN_ENDS = wordSet(`join left right full inner cross natural , where ${AFTER_WHERE}`);
export const ORDER_ENDS = wordSet('limit offset fetch for rows range groups');

export function only<Item>(items: readonly Item[]): Item | undefined {
  return items.length === 1 ? items[0] : undefined;
}

/** The name by which the rest of the query knows a FROM item. */
export function aliasIn(item: Node | undefined): string | undefined {
  const table = as('RangeVar', item);
  return as('RangeSubselect', item)?.alias?.aliasname ?? table?.alias?.aliasname ?? table?.relname;
}

export interface LoneTable {
  select: SelectStmt;
  table: RangeVar;
  /** The table with its alias, as written. */
  from: Range;
}

/** The one query that reads this table and no other, among those that `fits`. */
export function loneTableIn(
  statement: WrittenStatement,
  name: string,
  fits: (select: SelectStmt) => boolean,
): LoneTable | undefined {
  const found = all('SelectStmt', statement.root).flatMap((select) => {
    const table = as('RangeVar', only(select.fromClause ?? []));
    const from =
      table?.relname === name && fits(select) && statement.clauseOf(table, 'from', FROM_ENDS)?.body;
    return from ? { select, table, from } : [];
  });
  return only(found);
}

/** What `ORDER BY 2` or `ORDER BY alias` stands for. */
export function resolved(node: Node | undefined, { targetList = [] }: SelectStmt): Node | undefined {
  const targets = targetList.map((target) => as('ResTarget', target));
  const [position, fields] = [as('A_Const', node)?.ival?.ival, as('ColumnRef', node)?.fields];
  const name = fields?.length === 1 ? as('String', fields[0])?.sval : undefined;
  return (
    (position ? targets[position - 1] : targets.find((target) => name && target?.name === name))?.val ?? node
  );
}

/** A driver counts `?` and `%s`, so one that a rewrite repeats needs its value twice. */
export function placeholderCaveat(written: string, rewritten: string): string | undefined {
  const positional = (sql: string): number => sql.replace(/'[^']*'/g, '').split(/\?(?![|&])|%s/).length;
  return positional(rewritten) > positional(written)
    ? 'A placeholder now appears twice, so pass its value twice.'
    : undefined;
}

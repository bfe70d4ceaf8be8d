// Reads the first rows of each group through an index, in place of all the rows.
import type { Node, SelectStmt, SortBy } from 'libpg-query';
import { all, as, columnIn, nameIn } from '../../sql/expression';
import type { TextEdit } from '../../sql/rewrite';
import type { WrittenStatement } from '../../sql/written';
import { columnOf } from '../catalogue';
import { quoteName } from '../label';
import type { TableRead } from '../table-reads';
import { aliasIn, loneTableIn, only, resolved, WHERE_ENDS } from './clauses';

export interface FirstOfGroups {
  sql: string;
  column: string;
  /** Within a group. */
  order: SortBy[];
  /** A group whose values are all NULL is left out. */
  skipsNulls: boolean;
}

interface Grouping {
  group: Node;
  order: SortBy[];
  /** The column of a min or max, which passes NULLs over. */
  extreme?: Node;
  /** Rows that tie share a rank. */
  ties?: boolean;
}

const sortsIn = (nodes: readonly Node[] | undefined): SortBy[] =>
  nodes?.flatMap((node) => as('SortBy', node) ?? []) ?? [];

function groupingOf(select: SelectStmt): Grouping | undefined {
  const { distinctClause = [], groupClause = [], targetList = [], sortClause, havingClause } = select;
  const calls = all('FuncCall', [targetList, havingClause, sortClause]);
  const [call] = calls;
  const name = nameIn(call?.funcname);
  const found = (
    keys: readonly (Node | undefined)[],
    rest: Omit<Grouping, 'group'>,
  ): Grouping | undefined => {
    const group = resolved(only(keys), select);
    return group && as('ColumnRef', group) ? { group, ...rest } : undefined;
  };
  if (call?.over) {
    const isRank = calls.filter(({ over }) => over).length === 1 && /^(?:row_number|rank)$/.test(name);
    return isRank
      ? found(call.over.partitionClause ?? [], {
          order: sortsIn(call.over.orderClause),
          ties: name === 'rank',
        })
      : undefined;
  }
  if (groupClause.length > 0) {
    const [extreme] = call?.args ?? [];
    if (!call) return found(groupClause, { order: [] });
    if (calls.length > 1 || !/^(?:min|max)$/.test(name) || !as('ColumnRef', extreme) || call.agg_filter)
      return undefined;
    return found(groupClause, {
      extreme,
      order: [
        {
          node: extreme,
          sortby_dir: name === 'max' ? 'SORTBY_DESC' : 'SORTBY_DEFAULT',
          sortby_nulls: 'SORTBY_NULLS_DEFAULT',
        },
      ],
    });
  }
  const isPlainDistinct = distinctClause.length === 1 && Object.keys(distinctClause[0] ?? {}).length === 0;
  if (isPlainDistinct)
    return found(
      targetList.map((target) => as('ResTarget', target)?.val),
      { order: [] },
    );
  return found(distinctClause, {
    order: sortsIn(sortClause)
      .slice(1)
      .map((sort) => ({ ...sort, node: resolved(sort.node, select) })),
  });
}

function orderText(statement: WrittenStatement, order: readonly SortBy[]): string {
  const keys = order.map(({ node, sortby_dir: direction, sortby_nulls: nulls }) =>
    [
      statement.textOf(node),
      direction === 'SORTBY_DESC' && 'DESC',
      nulls !== 'SORTBY_NULLS_DEFAULT' && nulls?.replace('SORTBY_', '').replace('_', ' '),
    ]
      .filter(Boolean)
      .join(' '),
  );
  return keys.length > 0 ? ` ORDER BY ${keys.join(', ')}` : '';
}

/** A subquery has no schema, so `public.orders.id` must become `orders.id`. */
function withoutSchemas(statement: WrittenStatement, select: SelectStmt): (TextEdit | undefined)[] {
  return all('ColumnRef', { ...select, whereClause: undefined })
    .filter(({ fields }) => fields?.length === 3)
    .map((reference) => {
      const [schema, , table] = statement.wordsFrom(reference, 3);
      return schema && table && { start: schema.start, end: table.start, text: '' };
    });
}

/** Only the FROM changes: it gives `wanted` rows of each group, and the rest of the query goes on as it was. */
export function withFirstOfGroups(
  statement: WrittenStatement,
  { name: table, table: known }: TableRead,
  wanted: number,
): FirstOfGroups | undefined {
  const lone = loneTableIn(statement, table, (select) => groupingOf(select) !== undefined);
  const grouping = lone && groupingOf(lone.select);
  if (!lone || !grouping) return undefined;
  const { select } = lone;
  const [from, group] = [statement.textAt(lone.from), statement.textOf(grouping.group)];
  const where = statement.clauseOf(select.whereClause, 'where', WHERE_ENDS);
  const column = columnIn(as('ColumnRef', grouping.group) ?? {}).name;
  const rest = [
    where && `(${statement.textAt(where.body)})`,
    grouping.extreme && `${statement.textOf(grouping.extreme)} IS NOT NULL`,
  ];
  const firstRows = (test: string): string =>
    `SELECT * FROM ${from} WHERE ${[`${group} ${test}`, ...rest].filter(Boolean).join(' AND ')}${orderText(statement, grouping.order)} ${grouping.ties ? `FETCH FIRST ${wanted} ROWS WITH TIES` : `LIMIT ${wanted}`}`;
  const ofNulls = columnOf(known, column)?.notNull ? '' : `\n  UNION ALL (${firstRows('IS NULL')})`;
  const text = `(
  WITH RECURSIVE found (group_value) AS (
    (SELECT ${group} FROM ${from} ORDER BY 1 LIMIT 1)
    UNION ALL
    SELECT (SELECT ${group} FROM ${from} WHERE ${group} > found.group_value ORDER BY 1 LIMIT 1)
    FROM found WHERE group_value IS NOT NULL
  )
  SELECT first_rows.* FROM found, LATERAL (
    ${firstRows('= found.group_value')}
  ) AS first_rows${ofNulls}
) AS ${quoteName(aliasIn({ RangeVar: lone.table }) ?? table)}`;
  const sql = statement.edited([
    { start: lone.from.start, end: (where?.whole ?? lone.from).end, text },
    ...withoutSchemas(statement, select),
  ]);
  return sql ? { sql, column, order: grouping.order, skipsNulls: grouping.extreme !== undefined } : undefined;
}

// Keeps an expression's value in a column of its own, and has the statement read that.
import type { Node } from 'libpg-query';
import { all, as, nameIn, printExpression, stringIn } from '../../sql/expression';
import type { TextEdit } from '../../sql/rewrite';
import type { WrittenStatement } from '../../sql/written';
import { columnOf } from '../catalogue';
import { normalised, ownColumnsIn } from '../conditions/condition';
import type { Cure } from '../cures/cure';
import { quoteName } from '../label';
import type { TableRead } from '../table-reads';
import { aliasIn, only } from './clauses';

const MOST_COLUMNS = 20;

/** The expressions whose type is sure to be text: a document's key, or a change of case. */
function nameFor(node: Node): string | undefined {
  const { name, rexpr } = as('A_Expr', node) ?? {};
  const call = nameIn(as('FuncCall', node)?.funcname);
  const part = /^(?:->>|#>>)$/.test(nameIn(name))
    ? stringIn(rexpr)
    : /^(?:lower|upper)$/.test(call)
      ? call
      : undefined;
  return part?.toLowerCase().replace(/\W+/g, '_').replace(/^_|_$/g, '');
}

/** Spells out each `*` that stands for this table alone, which would otherwise gain the new columns. */
function starsSpelledOut(statement: WrittenStatement, { name, table }: TableRead): (TextEdit | undefined)[] {
  const columns = table?.columns.map((column) => quoteName(column.name)) ?? [];
  return all('SelectStmt', statement.root).flatMap(({ targetList = [], fromClause = [] }) =>
    targetList.flatMap((target) => {
      const star = as('ResTarget', target)?.val;
      const fields = as('ColumnRef', star)?.fields ?? [];
      const qualifier = as('String', fields.at(-2))?.sval;
      const isOwn = qualifier
        ? all('RangeVar', { List: { items: fromClause } }).some(
            (RangeVar) => RangeVar.relname === name && aliasIn({ RangeVar }) === qualifier,
          )
        : as('RangeVar', only(fromClause))?.relname === name;
      if (!star || !isOwn || !as('A_Star', fields.at(-1))) return [];
      const prefix = qualifier ? `${quoteName(qualifier)}.` : '';
      const range = qualifier ? statement.rangeOf(star) : statement.wordsFrom(star, 1)[0];
      return range && { ...range, text: columns.map((column) => prefix + column).join(', ') };
    }),
  );
}

export function withStoredColumns(
  statement: WrittenStatement,
  read: TableRead,
  isWanted: (column: string) => boolean,
): Cure[] | undefined {
  const {
    table,
    scope,
    targets: [target],
  } = read;
  const candidates = [
    ...all('A_Expr', statement.root).map((A_Expr) => ({ A_Expr })),
    ...all('FuncCall', statement.root).map((FuncCall) => ({ FuncCall })),
  ];
  const found = candidates.flatMap((node) => {
    const tree = normalised(node, scope);
    const [[column = '', second], part, sql] = [
      ownColumnsIn(tree),
      nameFor(node),
      nameFor(node) && printExpression(tree),
    ];
    const name = `${column}_${part}`;
    const isNew = columnOf(table, column) && !columnOf(table, name) && all('ParamRef', node).length === 0;
    return sql && isNew && !second && isWanted(column) ? { node, name, sql, type: 'text' } : [];
  });
  const columns = [...new Map(found.map(({ name, sql, type }) => [name, { name, sql, type }])).values()];
  const isClear = found.every(({ name, sql }) =>
    columns.some((column) => column.name === name && column.sql === sql),
  );
  const sql = statement.edited([
    ...starsSpelledOut(statement, read),
    ...found.map(({ node, name }) => statement.replace(node, quoteName(name))),
  ]);
  if (!sql || columns.length === 0 || !target || !isClear || columns.length > MOST_COLUMNS) return undefined;
  return [
    { kind: 'generated-columns', table: target.table, columns },
    { kind: 'rewrite', sql },
  ];
}

export const STORED_COLUMN_RISK =
  'Adding a stored column rewrites the table, and blocks reads and writes until that ends. A `SELECT *` of the table then returns it too.';

// Rewrites of joins and subqueries.
import type { FuncCall, JoinExpr, Node, SelectStmt } from 'libpg-query';
import { all, as, columnIn, nameIn, partsOf } from '../../sql/expression';
import type { TextEdit } from '../../sql/rewrite';
import { wordSet } from '../../sql/tokens';
import type { Range, WrittenStatement } from '../../sql/written';
import type { PlanContext } from '../context';
import { textIn } from '../explain';
import { quoteName } from '../label';
import type { TableRead } from '../table-reads';
import { aliasIn, JOIN_ENDS, only, WHERE_ENDS } from './clauses';

const ON = wordSet('on using');

function partsOfJoin(
  statement: WrittenStatement,
  { rarg, quals }: JoinExpr,
): { table: Range; on: Range; whole: Range } | undefined {
  const [joined, on] = [statement.clauseOf(rarg, 'join', ON), statement.clauseOf(quals, 'on', JOIN_ENDS)];
  if (!joined || !on) return undefined;
  const kind = /\s*(?:\b(?:left|inner|outer)\s+)*$/i.exec(
    statement.textAt({ start: 0, end: joined.whole.start }),
  );
  return {
    table: joined.body,
    on: on.body,
    whole: { start: kind?.index ?? joined.whole.start, end: on.whole.end },
  };
}

function isInnerOrLeft({ jointype }: JoinExpr): boolean {
  return jointype === 'JOIN_INNER' || jointype === 'JOIN_LEFT';
}

/** `OFFSET 0` keeps the planner from turning it back into the join that it was. */
export function joinedLaterally(
  statement: WrittenStatement,
  read: TableRead,
  { nodes }: PlanContext,
): string | undefined {
  const scanned = nodes.map(({ fields }) => textIn(fields, 'Relation Name'));
  const holdsRead = (item: Node | undefined): boolean =>
    as('RangeSubselect', item)
      ? all('RangeVar', item).some(({ relname }) => relname === read.name)
      : as('RangeVar', item) !== undefined && !scanned.includes(as('RangeVar', item)?.relname);
  const join = only(
    all('JoinExpr', statement.root).filter((each) => isInnerOrLeft(each) && holdsRead(each.rarg)),
  );
  const [parts, alias] = [join && partsOfJoin(statement, join), aliasIn(join?.rarg)];
  if (!parts || !alias) return undefined;
  const text = `LATERAL (\n  SELECT * FROM ${statement.textAt(parts.table)}\n  WHERE ${statement.textAt(parts.on)} OFFSET 0\n) AS ${quoteName(alias)}`;
  return statement.edited([
    { ...parts.table, text },
    { ...parts.on, text: 'true' },
  ]);
}

export function withNotExists(statement: WrittenStatement): string | undefined {
  const edits = all('BoolExpr', statement.root).flatMap((BoolExpr) => {
    const { subLinkType, operName, testexpr, subselect } = as('SubLink', BoolExpr.args?.[0]) ?? {};
    if (BoolExpr.boolop !== 'NOT_EXPR' || subLinkType !== 'ANY_SUBLINK' || operName) return [];
    const values = (as('RowExpr', testexpr)?.args ?? [testexpr]).map((value) => statement.operandOf(value));
    const query = statement.clauseOf(subselect, 'select', wordSet(''))?.whole;
    const names = values.map((_, at) => `listed_${values.length > 1 ? at + 1 : 'value'}`);
    const same = names.map((name, at) => `${name} = ${values[at]}`).join(' AND ');
    const text =
      query &&
      `NOT EXISTS (\n  SELECT FROM (${statement.textAt(query)}) AS listed (${names.join(', ')})\n  WHERE ${same}\n)`;
    return [text && !values.includes(undefined) ? statement.replace({ BoolExpr }, text) : undefined];
  });
  return statement.edited(edits);
}

function qualifiersIn(part: object | undefined): (string | undefined)[] {
  return all('ColumnRef', part).map((reference) => columnIn(reference).qualifier);
}

export interface Unjoined {
  sql: string;
  /** The joins that became subqueries. */
  joins: JoinExpr[];
  /** Some aggregate counted the multiplied rows, so its answer changes. */
  wasInflated: boolean;
}

/** Each joined table that only aggregates read becomes a subquery inside those aggregates' place. */
export function withSubqueryAggregates(statement: WrittenStatement): Unjoined | undefined {
  const select = only(
    all('SelectStmt', statement.root).filter(
      ({ groupClause, fromClause }) => groupClause && all('JoinExpr', fromClause).length > 1,
    ),
  );
  if (!select) return undefined;
  const isAggregate = ({ funcname, over }: FuncCall): boolean =>
    !over && /^(?:count|sum|avg|min|max|\w+_agg)$/.test(nameIn(funcname));
  const calls = all('FuncCall', [select.targetList, select.havingClause, select.sortClause]).filter(
    isAggregate,
  );
  const edits: (TextEdit | undefined)[] = [];
  const [joins, moved]: [JoinExpr[], FuncCall[]] = [[], []];
  for (const join of all('JoinExpr', select.fromClause).filter(isInnerOrLeft)) {
    const alias = aliasIn(join.rarg);
    const own = calls.filter(
      (call) => qualifiersIn(call).length > 0 && qualifiersIn(call).every((name) => name === alias),
    );
    const uses = (part: object | undefined): number =>
      qualifiersIn(part).filter((name) => name === alias).length;
    const parts = partsOfJoin(statement, join);
    if (!parts || own.length === 0 || uses(select) > uses(own) + uses(join.quals)) continue;
    joins.push(join);
    moved.push(...own);
    edits.push({ ...parts.whole, text: '' });
    for (const FuncCall of own) {
      const call = statement.textOf({ FuncCall });
      edits.push(
        call === undefined
          ? call
          : statement.replace(
              { FuncCall },
              `(SELECT ${call} FROM ${statement.textAt(parts.table)} WHERE ${statement.textAt(parts.on)})`,
            ),
      );
    }
  }
  const sql = moved.length === calls.length ? statement.edited(edits) : undefined;
  const wasInflated = moved.some(
    ({ agg_distinct: distinct, funcname }) => !distinct && /^(?:count|sum|\w+_agg)$/.test(nameIn(funcname)),
  );
  return sql ? { sql, joins, wasInflated } : undefined;
}

/** One query for each side of an OR. The second leaves out what the first found, so no row comes twice. */
export function asUnion(statement: WrittenStatement): string | undefined {
  const select: SelectStmt = as('SelectStmt', statement.root) ?? {};
  const {
    whereClause,
    targetList,
    groupClause,
    distinctClause,
    sortClause,
    limitCount,
    withClause,
    lockingClause,
  } = select;
  const either = only(
    partsOf('AND_EXPR', whereClause).filter((part) => partsOf('OR_EXPR', part).length === 2),
  );
  const [first, second] = partsOf('OR_EXPR', either).map((arm) => statement.textOf(arm));
  const isPlain =
    !(groupClause ?? distinctClause ?? sortClause ?? limitCount ?? withClause ?? lockingClause) &&
    all('FuncCall', targetList).length === 0;
  if (!isPlain || !first || !second || !statement.clauseOf(whereClause, 'where', WHERE_ENDS))
    return undefined;
  const halves = [first, `(${second}) AND (${first}) IS NOT TRUE`].map((text) =>
    statement.edited([statement.replace(either, text)]),
  );
  return halves.includes(undefined)
    ? undefined
    : statement.edited([statement.replaceAll(halves.join('\nUNION ALL\n'))]);
}

// Partitions that are planned one by one, and dropped only when the statement starts.
import { all, printExpression } from '../../sql/expression';
import { quoteLiteral } from '../../sql/tokens';
import { columnOf } from '../catalogue';
import { type Condition, functionsIn, isStandalone } from '../conditions/condition';
import { volatileCallIn } from '../conditions/volatility';
import { figureOf, type PlanContext } from '../context';
import { editsBy } from '../rewrites/comparisons';
import { readsBeneath, type TableRead } from '../table-reads';
import { inStatement } from '../waste/obstacles';
import { code, count } from '../wording';

const MANY_PARTITIONS = 30;

export interface LatePruning {
  removed: number;
  read: TableRead;
  /** The lower bound on the partition key that follows the clock. */
  bound?: Condition;
  /** That bound's value, as SQL. */
  value?: string;
}

export function latePruningIn(context: PlanContext): LatePruning | undefined {
  const append = context.nodes.find((node) => figureOf(node, 'Subplans Removed') >= MANY_PARTITIONS);
  const [read] = append ? readsBeneath(append, context) : [];
  if (!append || !read) return undefined;
  const bound = read.conditions.find(({ comparison }) => {
    const { key, operator = '', value } = comparison ?? {};
    const followsClock =
      all('SQLValueFunction', value).length > 0 ||
      functionsIn(value).some((name) => /^now$|_timestamp$/.test(name));
    return (
      followsClock &&
      operator.startsWith('>') &&
      isStandalone(value) &&
      !volatileCallIn(value, context.catalogue) &&
      read.table?.root?.keyColumns.includes(key?.column ?? '')
    );
  });
  const value = bound?.comparison?.value;
  return {
    removed: figureOf(append, 'Subplans Removed'),
    read,
    bound,
    value: value && printExpression(value),
  };
}

export function describeLatePruning(context: PlanContext): {
  planningCause?: string;
  planningRewrite?: string;
} {
  const found = latePruningIn(context);
  if (!found) return {};
  const { removed, read, bound, value = '' } = found;
  const { statement, constants } = context;
  const [constant, column] = [constants?.[value], columnOf(read.table, bound?.comparison?.key.column)];
  const edits =
    statement && constant && column
      ? editsBy(
          ({ whole, operator, reference }) =>
            operator.startsWith('>')
              ? `(${statement.textOf({ A_Expr: whole })} AND ${reference} >= ${quoteLiteral(constant)})`
              : undefined,
          statement,
          inStatement(column, read),
        )
      : [];
  return {
    planningCause: `${count(removed)} partitions of ${code(read.name)} were planned and then dropped unread, because ${value ? code(value) : 'the value that picks them'} is known only when the statement starts.`,
    planningRewrite: statement?.edited(edits)?.concat(';'),
  };
}

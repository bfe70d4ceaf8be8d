// What share of a table's rows each condition keeps: from a sample, else from statistics, else a guess.
import { as } from '../../sql/expression';
import { sum } from '../../statistics';
import { columnOf, distinctValuesOf, sqlNameOf, type Table } from '../catalogue';
import { type Condition, flattened, functionsIn, type Use } from '../conditions/condition';
import { functionsNamed, volatileCallIn } from '../conditions/volatility';
import type { PlanContext } from '../context';
import { type TableRead, tableReadsOf } from '../table-reads';
import type { Need } from './need';
import { needsOf } from './needs';

export type Selectivity = (condition: Condition) => number;

const GUESSES: Record<Use, number> = {
  ...{ equal: 0.005, list: 0.02, range: 0.3, predicate: 0.6 },
  ...{ prefix: 0.01, pattern: 0.01, containment: 0.01, element: 0.01 },
};
const MOST_SAMPLED_TABLES = 4;
const MOST_SAMPLED_CONDITIONS = 24;

export function fromStatistics(table: Table | undefined): Selectivity {
  const shareOf: Selectivity = ({ arms, comparison, tree }) => {
    if (arms) return Math.min(1, sum(arms.map((arm) => Math.min(1, ...arm.map(shareOf)))));
    if (!comparison) return 1;
    const { key, use } = comparison;
    const [distinct, nulls] = [distinctValuesOf(table, key.column), columnOf(table, key.column)?.nullShare];
    const test = as('NullTest', tree)?.nulltesttype;
    if (test && nulls !== undefined) return test === 'IS_NULL' ? nulls : 1 - nulls;
    return distinct && (use === 'equal' || use === 'list')
      ? Math.min(1, (use === 'list' ? 3 : 1) / distinct)
      : GUESSES[use];
  };
  return shareOf;
}

export function selectivityOf(read: TableRead, need: Need, context: PlanContext): Selectivity {
  const { table, filters, node } = read;
  const sample = table && context.samples?.find((each) => each.table === sqlNameOf(table));
  const otherwise = fromStatistics(table);
  const kept = Math.max(read.kept, 0.5) / read.rows;
  const [only] = filters.length === 1 && node.type === 'Seq Scan' ? filters : [];
  const joining = flattened(need.join?.conditions ?? []).filter(({ comparison }) => comparison);
  const exact = joining.filter(({ comparison }) => comparison?.use !== 'range');
  // The whole condition is known to select. Where all else is a guess, it is taken to be the guess that is wrong.
  const isGuessed = !sample && need.kind === 'filter' && filters.every((each) => otherwise(each) > 0.1);
  const likeliest = isGuessed ? Math.min(...filters.map(otherwise)) : undefined;
  return (condition) => {
    const matches = sample?.matches[condition.sql];
    if (need.join && (exact.length > 0 ? exact : joining).includes(condition)) return need.join.share;
    if (condition === only && (context.plan.executed || matches === undefined)) return kept;
    if (sample && matches !== undefined) return Math.max(matches, 0.5) / sample.rows;
    if (only && flattened([only]).includes(condition)) return Math.min(kept, otherwise(condition));
    return !table && filters.includes(condition) && otherwise(condition) === likeliest
      ? kept
      : otherwise(condition);
  };
}

/** The conditions whose share decides an index, and that are safe to evaluate on a sample. */
export function conditionsToSample(
  context: PlanContext,
): { table: Table; conditions: string[]; rowMs: number }[] {
  const isSafe = ({ standalone, tree }: Condition): boolean =>
    standalone &&
    !volatileCallIn(tree, context.catalogue) &&
    !functionsNamed(functionsIn(tree), context.catalogue).some(({ userDefined }) => userDefined);
  const wanted = new Map<Table, { conditions: string[]; rowMs: number }>();
  for (const read of tableReadsOf(context)) {
    const { table, conditions, node } = read;
    const needs = needsOf(read, context).filter(({ ms }) => ms >= Math.max(1, 0.05 * context.wholeMs));
    const parts = flattened(conditions);
    const isCounted = context.plan.executed && node.type === 'Seq Scan' && parts.length === 1;
    if (!table || table.rowSecurity || needs.length === 0 || isCounted) continue;
    const sql = parts.filter((part) => part.comparison && isSafe(part)).map((part) => part.sql);
    const together = [...new Set([...(wanted.get(table)?.conditions ?? []), ...sql])].slice(
      0,
      MOST_SAMPLED_CONDITIONS,
    );
    if (sql.length > 0) wanted.set(table, { conditions: together, rowMs: read.ms / read.rows });
  }
  return [...wanted].slice(0, MOST_SAMPLED_TABLES).map(([table, rest]) => ({ table, ...rest }));
}

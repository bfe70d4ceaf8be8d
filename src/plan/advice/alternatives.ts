// An OR whose sides lie in different tables, or one of them in a subquery. No index can serve both at once.
import { all, columnIn, partsOf } from '../../sql/expression';
import type { Suggestion } from '../advisor';
import { conditionsOf, functionsIn } from '../conditions/condition';
import { conjunctsIn, SUBPLAN } from '../conditions/printed';
import { figureOf, type PlanContext } from '../context';
import { missingIndexes, withRisk } from '../cures/index-proposal';
import type { ExplainNode } from '../explain';
import { isJoin } from '../nodes';
import { asUnion } from '../rewrites/joins';
import { readsBeneath } from '../table-reads';
import { fromStatistics } from '../waste/selectivity';
import { count, named } from '../wording';

const MANY_ROWS = 10_000;
const KEPT_PART = 0.01;

function splitCondition(node: ExplainNode, context: PlanContext): Suggestion | undefined {
  const kept = context.rows(node);
  const tried =
    kept +
    (figureOf(node, 'Rows Removed by Filter') + figureOf(node, 'Rows Removed by Join Filter')) *
      context.loops(node);
  if (tried < MANY_ROWS || kept > KEPT_PART * tried) return undefined;
  const arms =
    conjunctsIn(node, 'Filter', 'Join Filter')
      .map((part) => partsOf('OR_EXPR', part))
      .find((parts) => parts.length > 1) ?? [];
  const tables = arms.map(
    (arm) => new Set(all('ColumnRef', arm).map((reference) => columnIn(reference).qualifier)),
  );
  const isSplit = isJoin(node)
    ? tables.every(({ size }) => size === 1) && new Set(tables.flatMap((names) => [...names])).size > 1
    : arms.some((arm) => functionsIn(arm).includes(SUBPLAN));
  if (!isSplit) return undefined;

  const sql = context.statement && asUnion(context.statement);
  const keys = isJoin(node) ? conjunctsIn(node, 'Hash Cond', 'Merge Cond') : [];
  const indexes = readsBeneath(node, context).flatMap((read) =>
    [...arms.map((arm) => partsOf('AND_EXPR', arm)), keys].flatMap((conjuncts) => {
      const search = {
        table: read.table,
        conditions: conditionsOf(conjuncts, read.scope),
        shareOf: fromStatistics(read.table),
      };
      return (
        (read.rows >= MANY_ROWS &&
          missingIndexes(search, read, { tableRows: read.tableRows, catalogue: context.catalogue })) ||
        []
      );
    }),
  );
  const text =
    'Ask for each side of the `OR` in a query of its own, joined by `UNION ALL`, so that each can use an index.';
  return {
    node,
    ms: context.subtreeMs(node),
    headline: `Tries an OR on ${count(tried)} rows to find ${count(kept)}`,
    message: `${named(node)} tried its condition on ${count(tried)} rows to keep ${count(kept)}. The sides of the \`OR\` are about different tables, so no index can serve it.`,
    remedies: [
      sql
        ? withRisk(`${text} The rows are the same, perhaps in another order.`, [
            ...indexes,
            { kind: 'rewrite', sql },
          ])
        : { text },
    ],
  };
}

export function splitConditions(context: PlanContext): Suggestion[] {
  return context.nodes.flatMap((node) => splitCondition(node, context) ?? []);
}

// Bad estimates, and the statistics behind them.
import { formatFigure } from '../../units';
import { type Advisor, COSTS_OF_PLAN, COSTS_OF_ROWS, type Suggestion } from '../advisor';
import type { Table } from '../catalogue';
import { conditionsOf } from '../conditions/condition';
import { conjunctsIn } from '../conditions/printed';
import { isImmutable } from '../conditions/volatility';
import { figureOf, type PlanContext } from '../context';
import type { Proposal } from '../cures/cure';
import { type ExplainNode, textIn } from '../explain';
import { tableOf } from '../label';
import { readsBeneath, relationOf, scopeOf } from '../table-reads';
import { wasteIn } from '../waste/diagnose';
import { code, count, named } from '../wording';
import { missesIn, stakes, staleTableOf } from './misses';

/** PostgreSQL cuts a longer name short. */
const LONGEST_NAME = 63;

function statisticsFor(node: ExplainNode, context: PlanContext): Proposal {
  const [table, known, { catalogue }] = [relationOf(node), context.table(node), context];
  const analyze = { kind: 'analyze', table } as const;
  const compared = conditionsOf(
    conjunctsIn(node, 'Index Cond', 'Recheck Cond', 'Filter'),
    scopeOf(node, known),
  ).flatMap(({ comparison }) => comparison?.key ?? []);
  // Statistics on an expression came with PostgreSQL 14.
  const usable = compared.filter(
    ({ column, tree }) =>
      column ?? ((catalogue?.versionNumber ?? 0) >= 140_000 && isImmutable(tree, known, catalogue)),
  );
  const keys = [...new Map(usable.map((key) => [key.sql, key])).values()].slice(0, 8);
  const columns = keys.flatMap((key) => key.columns);
  const exists = known?.statistics?.some((covered) => columns.every((column) => covered.includes(column)));
  if (exists || (keys.length < 2 && keys.every(({ column }) => column))) {
    return {
      text: "Analyze the table. If the error stays, raise the column's statistics target.",
      cures: [analyze],
    };
  }
  const name = `${[table.name, ...columns]
    .join('_')
    .toLowerCase()
    .replace(/\W/g, '')
    .slice(0, LONGEST_NAME - 6)}_stats`;
  return {
    text:
      keys.length > 1
        ? 'Add extended statistics. The planner takes columns to be independent, and these tell it when they are not. They cost only some time in each ANALYZE.'
        : 'Add statistics on the expression, whose values the planner can only guess. They cost only some time in each ANALYZE.',
    cures: [
      { kind: 'statistics', table, name, keys: keys.map(({ column, sql }) => (column ? sql : `(${sql})`)) },
      analyze,
    ],
  };
}

function remedyFor(node: ExplainNode, context: PlanContext): Proposal {
  if (tableOf(node)) return statisticsFor(node, context);
  if (node.type === 'Aggregate' && 'Filter' in node.fields) {
    return {
      text: 'No statistics can tell how many groups a `HAVING` keeps. If a join suffers, put the groups in an analyzed temporary table.',
    };
  }
  return {
    text:
      node.type === 'Function Scan'
        ? "The planner guesses a function's rows. Declare them with `ALTER FUNCTION … ROWS`, or put them in an analyzed temporary table."
        : 'Analyze the tables beneath it. If the error stays, their columns are related in a way that the planner cannot see: try `CREATE STATISTICS`, or an analyzed temporary table for this part.',
  };
}

export const misestimate: Advisor = {
  id: 'misestimate',
  title: 'Bad row estimate',
  ruledOut: 'No costly node has a row estimate that is out by ten times or more.',
  blindSpot: ({ plan }) =>
    plan.executed && plan.nodes[0]?.estimatedRows !== undefined
      ? undefined
      : 'It takes both estimated and actual rows. Use `EXPLAIN ANALYZE`, with costs.',
  advise: (context) =>
    missesIn(context).map((miss) => {
      const { node, factor, under } = miss;
      const stake = stakes(miss, context);
      const [expected, got] = [figureOf(node, 'Plan Rows'), figureOf(node, 'Actual Rows')].map(count);
      const effect = stake.unproven
        ? 'No costly choice rests on that here.'
        : 'It chose a costly plan on that figure.';
      const remedy = remedyFor(node, context);
      // An index cures a scan for certain, so it stays on top unless new statistics can mend the estimate.
      const isMended = context.catalogue && remedy.cures?.some(({ kind }) => kind === 'statistics');
      const isScanCured = wasteIn(context).some(
        ({ remedies, ms }) => remedies[0]?.cures && ms >= stake.ms / 2,
      );
      return {
        ...stake,
        unproven: stake.unproven || (isScanCured && !isMended && !staleTableOf(node, context)),
        explains: isMended || !isScanCured ? COSTS_OF_PLAN : COSTS_OF_ROWS,
        headline: `${textIn(node.fields, 'Relation Name') ?? node.type} gives ${formatFigure(factor, 'times')} ${under ? 'more' : 'fewer'} rows than estimated`,
        message: `The planner expected ${expected} ${expected === '1' ? 'row' : 'rows'} from ${named(node)}, and got ${got}. ${effect}`,
        remedies: [remedy],
      };
    }),
};

/** Once the statement has run, old statistics that still gave a fair estimate are no fault. */
function suspectsIn(context: PlanContext): Pick<Suggestion, 'node' | 'ms' | 'unproven'>[] {
  if (!context.plan.executed) {
    // A plan that looks cheap and does not finish rests on wrong figures, wherever they are.
    const isMisled = (context.unfinishedMs ?? 0) > figureOf(context.nodes[0] as ExplainNode, 'Total Cost');
    return context.nodes.map((node) => ({
      node,
      ms: isMisled ? context.wholeMs : context.selfMs(node),
      unproven: !isMisled,
    }));
  }
  const passedOver = wasteIn(context).filter((waste) => waste.passedOver.length > 0);
  return [
    ...missesIn(context).flatMap((miss) => {
      const sources = tableOf(miss.node)
        ? [miss.node]
        : readsBeneath(miss.node, context).map((read) => read.node);
      return sources.map((node) => ({ ...stakes(miss, context), node }));
    }),
    ...passedOver.map(({ node, ms }) => ({ node, ms })),
  ].sort((a, b) => Number('unproven' in a && a.unproven) - Number('unproven' in b && b.unproven));
}

export const staleStatistics: Advisor = {
  id: 'stale-statistics',
  title: 'Stale statistics',
  ruledOut: 'No bad estimate on a costly node comes from old or missing statistics.',
  explains: [...COSTS_OF_PLAN, 'misestimate'],
  foresees: true,
  blindSpot(context) {
    if (context.catalogue) return undefined;
    const suspect = missesIn(context).some(({ node }) => tableOf(node));
    const reason = 'Only the server knows how old its statistics are. Investigate the statement there.';
    return suspect || misestimate.blindSpot?.(context) ? reason : undefined;
  },
  advise(context) {
    const told = new Set<Table>();
    return suspectsIn(context).flatMap((stake) => {
      const table = stake.node && staleTableOf(stake.node, context);
      if (!stake.node || !table || told.has(table)) return [];
      told.add(table);
      const state = table.analyzed
        ? `has had ${count(table.changedSinceAnalyze)} row changes since it was last analyzed`
        : 'has never been analyzed';
      return {
        ...stake,
        headline: `The statistics of ${table.name} are ${table.analyzed ? 'stale' : 'missing'}`,
        message: `${code(table.name)} ${state}, so the estimate for ${named(stake.node)} is a guess.`,
        remedies: [
          {
            text: 'Analyze it now, and after each bulk change. That blocks neither reads nor writes. If autovacuum should have done so, check that it keeps up.',
            cures: [{ kind: 'analyze', table: table.root ?? table }],
          },
        ],
      };
    });
  },
};

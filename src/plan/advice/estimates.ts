// Row counts that the planner got badly wrong, and the statistics behind them.
import { sum } from '../../statistics';
import { formatFigure } from '../../units';
import { type ExplainNode, textIn } from '../explain';
import { tableOf } from '../label';
import { ancestorsOf, inputsOf, isJoin, isSubplan, mayStopEarly, totalRows } from '../nodes';
import { comparisonsIn } from './conditions';
import { type Advisor, count, figureOf, named, type Scene, type Suggestion, type TableFacts } from './scene';

const WRONG_BY = 10;
/** Autovacuum's own default for analyzing a table again. */
const STALE_PART = 0.1;
/** Nodes that make an estimate of their own. The others pass on their input's. */
const ESTIMATES =
  /^(?!Bitmap Index|WorkTable|CTE).* Scan$|Join$|^(?:Nested Loop|Aggregate|Group|Unique|ProjectSet|Recursive Union)$/;

interface Miss {
  node: ExplainNode;
  factor: number;
  under: boolean;
  /** Time in the choices that rested on the estimate. */
  harmMs: number;
}

function feedsMergeJoin({ parent }: ExplainNode): boolean {
  if (!parent || parent.type === 'Hash') return false;
  return parent.type === 'Merge Join' || (parent.type !== 'Sort' && feedsMergeJoin(parent));
}

/** Too few expected rows pick nested loops and index scans. Too many make a join read a whole table. */
function harmOf(node: ExplainNode, under: boolean, scene: Scene): number {
  const path = [node, ...ancestorsOf(node)];
  const top = path.findIndex(isSubplan);
  const stillWrong = (step: ExplainNode): boolean => {
    const ratio = scene.shown(step)?.estimateRatio ?? 1;
    return (under ? ratio : 1 / ratio) >= WRONG_BY;
  };
  const costs = path.slice(0, top < 0 ? undefined : top).map((from) => {
    const join = from.parent;
    if (!join || !isJoin(join) || !stillWrong(from)) return 0;
    const other = inputsOf(join).find((input) => input !== from) ?? from;
    if (join.type === 'Nested Loop') return under ? scene.selfMs(join) + scene.subtreeMs(other) : 0;
    if (under) return figureOf(from, 'Hash Batches') > 1 ? scene.selfMs(join) + scene.selfMs(from) : 0;
    return totalRows(other) > 100 * totalRows(from) ? scene.selfMs(join) + scene.subtreeMs(other) : 0;
  });
  return Math.min(scene.wholeMs, sum(costs));
}

/** Only where the error begins: the nodes above inherit it. */
function missesIn(scene: Scene): Miss[] {
  return scene.nodes.flatMap((node) => {
    const ratio = scene.shown(node)?.estimateRatio;
    if (ratio === undefined || !ESTIMATES.test(node.type)) return [];
    const under = ratio > 1;
    const factorOf = (other: ExplainNode): number =>
      (scene.shown(other)?.estimateRatio ?? 1) ** (under ? 1 : -1);
    const inherited = node.type === 'Bitmap Heap Scan' ? [] : inputsOf(node).map(factorOf);
    if (factorOf(node) < WRONG_BY * inherited.reduce((product, factor) => product * Math.max(1, factor), 1))
      return [];
    if (under ? totalRows(node) < 100 : figureOf(node, 'Plan Rows') < 1000) return [];
    // A node that is cut off returns fewer rows than it has, and a merge join reads its inner rows again.
    if (!under && (mayStopEarly(node) || feedsMergeJoin(node))) return [];
    if (under && node.parent?.type === 'Merge Join' && inputsOf(node.parent)[1] === node) return [];
    return { node, factor: factorOf(node), under, harmMs: harmOf(node, under, scene) };
  });
}

function stakes({ node, harmMs }: Miss, scene: Scene): Pick<Suggestion, 'node' | 'ms' | 'unproven'> {
  const unproven = harmMs < 0.1 * scene.wholeMs;
  return { node, unproven, ms: unproven ? scene.subtreeMs(node) : harmMs };
}

function remedyFor(node: ExplainNode): Pick<Suggestion, 'remedy' | 'code'> {
  const table = tableOf(node);
  if (node.type === 'Aggregate' && 'Filter' in node.fields) {
    return {
      remedy:
        'No statistics can tell how many groups a `HAVING` keeps. If a join suffers, put the groups in an analyzed temporary table.',
    };
  }
  if (!table) {
    const remedy =
      node.type === 'Function Scan'
        ? "The planner guesses a function's rows. Declare them with `ALTER FUNCTION … ROWS`, or put them in an analyzed temporary table."
        : 'Analyze the tables beneath it. If the error stays, their columns are related in a way that the planner cannot see: try `CREATE STATISTICS`, or an analyzed temporary table for this part.';
    return { remedy };
  }
  const keys = new Set(comparisonsIn(node, 'Index Cond', 'Recheck Cond', 'Filter').map(({ key }) => key));
  const columns = [...keys].filter((key) => !key.includes('(')).slice(0, 8);
  if (columns.length < 2) {
    return {
      remedy:
        "Analyze the table. If the error stays, raise the column's statistics target, or create statistics on the expression.",
      code: `ANALYZE ${table};`,
    };
  }
  const name = [textIn(node.fields, 'Relation Name'), ...columns, 'stats']
    .join('_')
    .toLowerCase()
    .replace(/\W/g, '');
  return {
    remedy: 'The planner takes columns to be independent. Extended statistics tell it when they are not.',
    code: `CREATE STATISTICS ${name} ON ${columns.join(', ')} FROM ${table};\nANALYZE ${table};`,
  };
}

export const misestimate: Advisor = {
  id: 'misestimate',
  blindSpot: ({ plan }) =>
    plan.executed && plan.nodes[0]?.estimatedRows !== undefined
      ? undefined
      : 'It takes both estimated and actual rows. Use `EXPLAIN ANALYZE`, with costs.',
  advise: (scene) =>
    missesIn(scene).map((miss) => {
      const { node, factor, under } = miss;
      const stake = stakes(miss, scene);
      const [expected, got] = [figureOf(node, 'Plan Rows'), figureOf(node, 'Actual Rows')].map(count);
      const effect = stake.unproven
        ? 'No costly join rests on that here.'
        : 'It chose a costly join on that figure.';
      return {
        ...stake,
        headline: `${textIn(node.fields, 'Relation Name') ?? node.type} gives ${formatFigure(factor, 'times')} ${under ? 'more' : 'fewer'} rows than estimated`,
        message: `The planner expected ${expected} ${expected === '1' ? 'row' : 'rows'} from ${named(node)}, and got ${got}. ${effect}`,
        ...remedyFor(node),
      };
    }),
};

function staleness({ analyzed, changedSinceAnalyze, rows = 0 }: TableFacts): string | undefined {
  if (!analyzed) return 'has never been analyzed';
  if (changedSinceAnalyze <= 50 + STALE_PART * rows) return undefined;
  return `has had ${count(changedSinceAnalyze)} row changes since it was last analyzed`;
}

export const staleStatistics: Advisor = {
  id: 'stale-statistics',
  blindSpot(scene) {
    if (scene.tables) return undefined;
    const suspect = missesIn(scene).some(({ node }) => tableOf(node));
    const reason = 'Only the server knows how old its statistics are. Run `query-plan` on it.';
    return suspect || misestimate.blindSpot?.(scene) ? reason : undefined;
  },
  advise(scene) {
    // Once the statement has run, old statistics that still gave a fair estimate are no fault.
    const suspects = scene.plan.executed
      ? missesIn(scene).map((miss) => stakes(miss, scene))
      : scene.nodes.map((node) => ({ node, ms: scene.selfMs(node) }));
    return suspects.flatMap((stake) => {
      const table = stake.node && scene.table(stake.node);
      const state = table && staleness(table);
      if (!stake.node || !state) return [];
      const name = textIn(stake.node.fields, 'Relation Name');
      return {
        ...stake,
        headline: `The statistics of ${name} are ${table.analyzed ? 'stale' : 'missing'}`,
        message: `\`${name}\` ${state}, so the estimate for ${named(stake.node)} is a guess.`,
        remedy:
          'Analyze it now, and after each bulk change. If autovacuum should have done so, check that it keeps up.',
        code: `ANALYZE ${tableOf(stake.node)};`,
      };
    });
  },
};

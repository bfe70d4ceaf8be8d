// A statement whose form multiplies the work: joins that fan out, and a long list of rows.
import { partsOf } from '../../sql/expression';
import { sum } from '../../statistics';
import { type Advisor, COSTS_OF_PLAN, COSTS_OF_ROWS, type Suggestion, whyNotRun } from '../advisor';
import { conditionsOf } from '../conditions/condition';
import { expressionsOf } from '../conditions/printed';
import type { PlanContext } from '../context';
import type { Proposal } from '../cures/cure';
import { missingIndexes, withRisk } from '../cures/index-proposal';
import type { ExplainNode } from '../explain';
import { inputsOf, isJoin } from '../nodes';
import { aliasIn } from '../rewrites/clauses';
import { withSubqueryAggregates } from '../rewrites/joins';
import { longListIn, withValues } from '../rewrites/value-lists';
import { readsBeneath, type TableRead, tableReadsOf } from '../table-reads';
import { pathAbove, withWorkers } from '../waste/paths';
import { fromStatistics } from '../waste/selectivity';
import { code, count, listed, ms, sentences } from '../wording';

const MANY_ROWS = 20_000;
const MULTIPLIED = 5;

function aggregatedApart(reads: readonly TableRead[], { statement, catalogue }: PlanContext): Proposal {
  const text =
    'Aggregate each table in a subquery of its own, or test it with `EXISTS`, so that their rows are never paired.';
  const unjoined = statement && withSubqueryAggregates(statement);
  if (!unjoined) return { text };
  const indexes = unjoined.joins.flatMap(({ rarg, quals }) => {
    const read = reads.find(({ alias }) => alias === aliasIn(rarg));
    const search = read && {
      table: read.table,
      conditions: conditionsOf(partsOf('AND_EXPR', quals), read.scope),
      shareOf: fromStatistics(read.table),
    };
    return (search && missingIndexes(search, read, { tableRows: read.tableRows, catalogue })) ?? [];
  });
  const caveat = sentences(
    unjoined.wasInflated &&
      'A `count` or `sum` without `DISTINCT` changes: it counted each row many times, and is now right.',
    unjoined.joins.some(({ jointype }) => jointype === 'JOIN_INNER') &&
      'Rows with no match, which the inner join dropped, now appear.',
  );
  return withRisk(sentences(text, caveat || 'The result is the same.'), [
    ...indexes,
    { kind: 'rewrite', sql: unjoined.sql },
  ]);
}

function fanOut(join: ExplainNode, context: PlanContext): Suggestion | undefined {
  const made = context.rows(join);
  const above = made >= MANY_ROWS && isJoin(join) ? pathAbove(join) : [];
  const reducer = above.findLast(({ type }) => /^(?:Aggregate|Unique|Group)$/.test(type));
  if (!reducer || above.some(isJoin) || context.rows(reducer) * MULTIPLIED > made) return undefined;
  const reads = readsBeneath(join, context);
  const distinct = sum(reads.map(({ kept, tableRows = Infinity }) => Math.min(kept, tableRows)));
  if (reads.length < 3 || made < MULTIPLIED * distinct) return undefined;
  return {
    node: join,
    ms: context.subtreeMs(reducer) * (1 - distinct / made),
    headline: `Joins multiply into ${count(made)} rows`,
    message: `Joining ${listed(reads.map(({ name }) => code(name)))} pairs each matching row of one table with each of the next. That made ${count(made)} rows, only to be reduced to ${count(context.rows(reducer))}.`,
    remedies: [aggregatedApart(reads, context)],
  };
}

export const joinFanOut: Advisor = {
  id: 'join-fan-out',
  title: 'Joins that multiply rows',
  ruledOut: 'No joins make far more rows than their tables gave, only to reduce them again.',
  explains: [...COSTS_OF_ROWS, 'misestimate'],
  foresees: true,
  advise: (context) => context.nodes.flatMap((node) => fanOut(node, context) ?? []),
};

const MANY_SCANS = 50;

export const longValueList: Advisor = {
  id: 'long-value-list',
  title: 'Long list of values',
  ruledOut: 'No long list of rows turns into a condition for each.',
  explains: [...COSTS_OF_PLAN, 'planning-overhead', 'misestimate', 'unexplained-time'],
  foresees: true,
  blindSpot: (context) => (context.statement ? undefined : whyNotRun(context)),
  advise(context) {
    const { statement, nodes, plan } = context;
    const list = statement && longListIn(statement);
    const union = nodes.find((node) => node.type === 'BitmapOr' && inputsOf(node).length >= MANY_SCANS);
    const length = list?.rows.length ?? (union && inputsOf(union).length);
    const read = tableReadsOf(context).find(({ node }) =>
      union ? node === union.parent : expressionsOf(node).split(' OR ').length >= MANY_SCANS,
    );
    if (!length || !read) return [];
    const sql = list && withValues(statement, list, read.table);
    const planningMs = plan.planningMs ?? 0;
    return [
      {
        node: read.node,
        ms: planningMs + withWorkers(read.ms, read.top, context) + (plan.jit?.totalMs ?? 0),
        unproven: length < 4 * MANY_SCANS && planningMs + read.ms < 50,
        headline: `A list becomes ${count(length)} separate conditions`,
        message: sentences(
          `PostgreSQL plans each of the list's ${count(length)} entries as a condition of its own, and ${union ? 'searches the index once for each' : 'tries them all on every row'}.`,
          planningMs > 0 && `Planning alone took ${ms(planningMs)}.`,
        ),
        remedies: [
          {
            text: 'Give the list as one `IN`, with `VALUES` where each entry has several columns. The result is the same.',
            cures: sql ? [{ kind: 'rewrite', sql }] : undefined,
          },
        ],
      },
    ];
  },
};

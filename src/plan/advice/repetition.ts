// Work that is done over and over, or done and thrown away.
import { sum } from '../../statistics';
import { type Advisor, COSTS_OF_WORK, eachNode, type Suggestion } from '../advisor';
import { isStale } from '../catalogue';
import { expressionsOf } from '../conditions/printed';
import { figureOf, type PlanContext } from '../context';
import type { Proposal } from '../cures/cure';
import { type ExplainNode, textIn } from '../explain';
import { inputsOf, loopsOf, overLoops, totalRows } from '../nodes';
import { withNotExists } from '../rewrites/joins';
import { readsBeneath } from '../table-reads';
import { code, count, named } from '../wording';

const MANY_LOOPS = 1000;
/** The planner may rightly pick this many index lookups, but no longer cheaply. */
const VERY_MANY_LOOPS = 100_000;

export const largeOffset: Advisor = {
  id: 'large-offset',
  title: 'Large OFFSET',
  ruledOut: 'No OFFSET skips a thousand rows or more at a real cost.',
  explains: [...COSTS_OF_WORK, 'disk-spill', 'heap-fetches', 'nested-loop', 'wasteful-scan'],
  advise: eachNode(['Limit'], (node, context) => {
    const [input] = inputsOf(node);
    const [read, kept] = [input ? figureOf(input, 'Actual Rows') : 0, figureOf(node, 'Actual Rows')];
    if (read - kept < 1000 || read < 5 * kept) return undefined;
    return {
      node,
      ms: (context.subtreeMs(node) * (read - kept)) / read,
      unproven: read - kept < 5000,
      headline: `OFFSET skips ${count(read - kept)} rows`,
      message: `${count(read)} rows were produced to return ${count(kept)}. Each further page costs more.`,
      remedies: [
        {
          text: 'Page by key: ask for the rows after the last one shown (`WHERE (sort_key, id) > ($1, $2)`), with an index in that order. Users can then no longer jump to a page by its number.',
        },
      ],
    };
  }),
};

/** A Memoize node answers most loops from its cache. */
function realLoops(inner: ExplainNode): number {
  return loopsOf(inner.type === 'Memoize' ? (inputsOf(inner)[0] ?? inner) : inner);
}

export const nestedLoop: Advisor = {
  id: 'nested-loop',
  title: 'Nested loop over many rows',
  ruledOut: 'No costly nested loop runs over very many rows.',
  advise: eachNode(['Nested Loop'], (node, context) => {
    const [outer, inner] = inputsOf(node);
    if (!outer || !inner) return undefined;
    const stake = { node, ms: context.selfMs(node) + context.subtreeMs(inner) };
    const rejected = overLoops(node, 'Rows Removed by Join Filter');
    if (loopsOf(inner) >= 10 * loopsOf(node) && rejected >= 10_000 && rejected >= 10 * totalRows(node)) {
      return {
        ...stake,
        headline: `A nested loop compares ${count(rejected + totalRows(node))} pairs of rows`,
        message: `${named(node)} went through ${named(inner)} ${count(loopsOf(inner))} times, and rejected ${count(rejected)} pairs to keep ${count(totalRows(node))}.`,
        remedies: [
          {
            text: 'Join on a plain equality so that a hash join can serve (split an `OR` into a `UNION`), or index the inner side. If it already is one, mend the row estimates.',
          },
        ],
      };
    }
    const [loops, surprise] = [realLoops(inner), (context.shown(outer)?.estimateRatio ?? 1) >= 10];
    if (loops < (surprise ? MANY_LOOPS : VERY_MANY_LOOPS)) return undefined;
    const isMisinformed = readsBeneath(outer, context).some(({ table }) => table && isStale(table));
    // A function or a LATERAL subquery with a LIMIT can be joined in no other way.
    if (['Function Scan', 'Limit', 'ProjectSet', 'Materialize'].includes(inner.type)) return undefined;
    return {
      ...stake,
      unproven: !surprise || (!isMisinformed && hashJoinMs(inner, context) > stake.ms / 2),
      headline: `A nested loop runs ${count(loops)} times`,
      message: `${named(node)} ran ${named(inner)} ${count(loops)} times${surprise ? `, where the planner expected ${count(figureOf(outer, 'Plan Rows'))}` : ''}.`,
      remedies: [
        {
          text: `${surprise ? 'Mend the estimate of the outer side.' : 'Filter the outer side earlier.'} To see what another join would save, try the statement once after \`SET enable_nestloop = off\`; it can also be slower.`,
        },
      ],
    };
  }),
};

/** A join must hash the list once, which takes as long as reading it this often. */
const REREAD = 5;
const HASHED_ROW_MS = 0.00005;

/** What reading the inner side whole would take, as a hash join must. Zero where its size is unknown. */
export function hashJoinMs(inner: ExplainNode, context: PlanContext): number {
  return HASHED_ROW_MS * sum(readsBeneath(inner, context).map(({ tableRows = 0 }) => tableRows));
}

function notIn(
  node: ExplainNode,
  { statement }: PlanContext,
): Pick<Suggestion, 'headline' | 'message' | 'remedies'> | undefined {
  const isNotIn = /\(NOT \((?:ANY \(.*)?\(?SubPlan /.test(node.parent ? expressionsOf(node.parent) : '');
  if (node.type !== 'Materialize' || !isNotIn) return undefined;
  const sql = statement && withNotExists(statement);
  const remedy: Proposal = {
    text: 'Write it as `NOT EXISTS`, which PostgreSQL runs as a join. NULLs differ: `NOT IN` gives no row at all once the list holds a NULL, and drops rows whose own value is NULL, where `NOT EXISTS` keeps them.',
    cures: sql ? [{ kind: 'rewrite', sql }] : undefined,
  };
  return {
    headline: 'NOT IN goes through its whole list for each row',
    message: `The subquery of \`NOT IN\` gives about ${count(figureOf(node, 'Plan Rows'))} rows, too many to hash within \`work_mem\`. So the list is read again for every row that is tested.`,
    remedies: [remedy],
  };
}

function perRow(node: ExplainNode, context: PlanContext): Suggestion | undefined {
  const loops = context.loops(node);
  const stake = { node, ms: context.subtreeMs(node) };
  const listed = context.rows(node) >= REREAD * figureOf(node, 'Plan Rows') && notIn(node, context);
  if (listed) return { ...stake, ...listed, explains: [...COSTS_OF_WORK, 'wasteful-scan', 'disk-spill'] };
  if (loops < MANY_LOOPS) return undefined;
  const reads = readsBeneath(node, context);
  // A join too must read each row once, and one quick lookup for each row is about what it would cost.
  const rereads = reads.some(({ rows, tableRows = 0 }) => rows >= 100 * loops && rows >= 3 * tableRows);
  return {
    ...stake,
    unproven: reads.length > 0 ? !rereads : stake.ms / loops < 0.05,
    headline: `A subquery runs ${count(loops)} times`,
    message: `${code(textIn(node.fields, 'Subplan Name') ?? 'A subplan')} ${context.plan.executed ? 'ran' : 'would run'} once for each row, ${count(loops)} times in all.`,
    remedies: [
      { text: 'Rewrite it as a join, with `GROUP BY` if it aggregates, or index what it looks up.' },
    ],
  };
}

export const repeatedSubplan: Advisor = {
  id: 'repeated-subplan',
  title: 'Subquery run for each row',
  ruledOut: 'No costly subquery ran a thousand times or more.',
  explains: COSTS_OF_WORK,
  foresees: true,
  advise: (context) =>
    context.nodes.flatMap(
      (node) => (node.fields['Parent Relationship'] === 'SubPlan' && perRow(node, context)) || [],
    ),
};

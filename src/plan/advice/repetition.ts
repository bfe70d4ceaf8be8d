// Work that is done over and over, or done and thrown away.
import { type ExplainNode, textIn } from '../explain';
import { inputsOf, loopsOf, overLoops, totalRows } from '../nodes';
import { type Advisor, count, eachNode, figureOf, named } from './scene';

const MANY_LOOPS = 1000;
/** The planner may rightly pick this many index lookups, but no longer cheaply. */
const VERY_MANY_LOOPS = 100_000;

export const largeOffset: Advisor = {
  id: 'large-offset',
  advise: eachNode(['Limit'], (node, scene) => {
    const [input] = inputsOf(node);
    const [read, kept] = [input ? figureOf(input, 'Actual Rows') : 0, figureOf(node, 'Actual Rows')];
    if (read - kept < 1000 || read < 5 * kept) return undefined;
    return {
      node,
      ms: (scene.subtreeMs(node) * (read - kept)) / read,
      headline: `OFFSET skips ${count(read - kept)} rows`,
      message: `${count(read)} rows were produced to return ${count(kept)}. Each further page costs more.`,
      remedy:
        'Page by key: ask for the rows after the last one shown (`WHERE (sort_key, id) > ($1, $2)`), with an index in that order.',
    };
  }),
};

/** A Memoize node answers most loops from its cache. */
function realLoops(inner: ExplainNode): number {
  return loopsOf(inner.type === 'Memoize' ? (inputsOf(inner)[0] ?? inner) : inner);
}

export const nestedLoop: Advisor = {
  id: 'nested-loop',
  advise: eachNode(['Nested Loop'], (node, scene) => {
    const [outer, inner] = inputsOf(node);
    if (!outer || !inner) return undefined;
    const stake = { node, ms: scene.selfMs(node) + scene.subtreeMs(inner) };
    const rejected = overLoops(node, 'Rows Removed by Join Filter');
    if (loopsOf(inner) >= 10 * loopsOf(node) && rejected >= 10_000 && rejected >= 10 * totalRows(node)) {
      return {
        ...stake,
        headline: `A nested loop compares ${count(rejected + totalRows(node))} pairs of rows`,
        message: `${named(node)} went through ${named(inner)} ${count(loopsOf(inner))} times, and rejected ${count(rejected)} pairs to keep ${count(totalRows(node))}.`,
        remedy:
          'Join on a plain equality so that a hash join can serve (split an `OR` into a `UNION`), or index the inner side. If it already is one, mend the row estimates.',
      };
    }
    const [loops, surprise] = [realLoops(inner), (scene.shown(outer)?.estimateRatio ?? 1) >= 10];
    if (loops < (surprise ? MANY_LOOPS : VERY_MANY_LOOPS)) return undefined;
    // A function or a LATERAL subquery with a LIMIT can be joined in no other way.
    if (['Function Scan', 'Limit', 'ProjectSet', 'Materialize'].includes(inner.type)) return undefined;
    return {
      ...stake,
      unproven: !surprise,
      headline: `A nested loop runs ${count(loops)} times`,
      message: `${named(node)} ran ${named(inner)} ${count(loops)} times${surprise ? `, where the planner expected ${count(figureOf(outer, 'Plan Rows'))}` : ''}.`,
      remedy: `${surprise ? 'Mend the estimate of the outer side.' : 'Filter the outer side earlier.'} To see what another join would save, try the statement once with nested loops off.`,
      code: 'SET LOCAL enable_nestloop = off;',
    };
  }),
};

export const repeatedSubplan: Advisor = {
  id: 'repeated-subplan',
  advise: (scene) =>
    scene.nodes
      .filter((node) => node.fields['Parent Relationship'] === 'SubPlan' && loopsOf(node) >= MANY_LOOPS)
      .map((node) => ({
        node,
        ms: scene.subtreeMs(node),
        // One quick index lookup for each row is about what a join would cost too.
        unproven: scene.subtreeMs(node) / loopsOf(node) < 0.05,
        headline: `A subquery runs ${count(loopsOf(node))} times`,
        message: `\`${textIn(node.fields, 'Subplan Name') ?? 'A subplan'}\` ran once for each row, ${count(loopsOf(node))} times in all.`,
        remedy:
          'Rewrite it as a join, with `GROUP BY` if it aggregates, or index what it looks up. Write `NOT IN` as `NOT EXISTS`, minding NULLs.',
      })),
};

export const slowTrigger: Advisor = {
  id: 'slow-trigger',
  blindSpot: ({ plan, nodes }) =>
    plan.basis !== 'time' && nodes.some(({ type }) => type === 'ModifyTable')
      ? 'Only a timed plan shows what triggers cost. Use `EXPLAIN ANALYZE`.'
      : undefined,
  advise: ({ plan, wholeMs }) =>
    plan.outside.flatMap(({ kind, label, calls = 1, share, correctedShare = share }) => {
      if (kind !== 'trigger' || correctedShare < 25) return [];
      const ms = (wholeMs * correctedShare) / 100;
      return {
        ms,
        // A foreign key's check takes microseconds when it has an index.
        unproven: ms / calls < 0.1,
        headline: `A trigger takes ${Math.round(correctedShare)}% of the time`,
        message: `\`${label}\` fired ${calls === 1 ? 'once' : `${count(calls)} times`}.`,
        remedy: label.includes('for constraint')
          ? "Check that the foreign key's referencing columns have an index: without one, each deleted or updated row scans their table."
          : 'Look into its function, or make it one statement-level trigger with a transition table.',
      };
    }),
};

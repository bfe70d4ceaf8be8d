// Every row is read to keep one of each group: DISTINCT, DISTINCT ON, a grouped min or max, or row_number().
import { as } from '../../sql/expression';
import type { Suggestion } from '../advisor';
import { distinctValuesOf } from '../catalogue';
import { conditionsOf } from '../conditions/condition';
import { conjunctsIn } from '../conditions/printed';
import type { PlanContext } from '../context';
import { indexCures, withRisk } from '../cures/index-proposal';
import { shapeOfIndex } from '../cures/index-reach';
import { type ExplainNode, textIn } from '../explain';
import { quoteName } from '../label';
import { isGather, isJoin } from '../nodes';
import { withFirstOfGroups } from '../rewrites/groups';
import { scopeOf, type TableRead, tableReadsOf } from '../table-reads';
import { orderKeysOf } from '../waste/order';
import { pathAbove } from '../waste/paths';
import { code, count, sentences } from '../wording';

const MANY_ROWS = 10_000;
/** Each group costs two searches of the index, about as much as a hundred rows of a scan. */
const GROUPS_PART = 0.002;

/** The N of `rank <= N` or `rank = 1`. */
function rowsOfEachGroup(node: ExplainNode): number | undefined {
  if (node.type !== 'WindowAgg') return 1;
  const limit = /(?:row_number|\brank)\(\) OVER [^<]* <= (\d+)/.exec(
    textIn(node.fields, 'Run Condition') ?? '',
  );
  const [filter] = node.parent
    ? conditionsOf(conjunctsIn(node.parent, 'Filter'), scopeOf(node.parent, undefined))
    : [];
  const { operator = '', value } = filter?.comparison ?? {};
  const rank = Number(
    limit?.[1] ?? (/^(?:=|<=?)$/.test(operator) ? as('A_Const', value)?.ival?.ival : undefined),
  );
  return rank > 0 ? rank : undefined;
}

function firstOfEachGroup(read: TableRead, context: PlanContext): Suggestion | undefined {
  const path = pathAbove(read.top);
  const end = path.findIndex((node) => isJoin(node) || node.type === 'Subquery Scan');
  const node = path
    .slice(0, end < 0 ? undefined : end)
    .find(
      (above) =>
        /^(?:Unique|Aggregate|Group|WindowAgg)$/.test(above.type) &&
        above.fields['Partial Mode'] !== 'Partial' &&
        !pathAbove(above).some(isGather),
    );
  const wanted = node && rowsOfEachGroup(node);
  const { table, kept, rows, name } = read;
  const isWhole =
    kept >= MANY_ROWS &&
    kept >= 0.5 * rows &&
    read.conditions.length === read.filters.length &&
    read.passes === 1;
  if (!node || !wanted || !isWhole) return undefined;
  const rewritten = context.statement && withFirstOfGroups(context.statement, read, wanted);
  const needed =
    node.type === 'WindowAgg'
      ? wanted * (distinctValuesOf(table, rewritten?.column) ?? Infinity)
      : context.rows(node);
  if (needed > GROUPS_PART * kept || (!rewritten && (context.statement || node.type !== 'Unique')))
    return undefined;

  const found = {
    node: read.node,
    ms: context.subtreeMs(node),
    headline: `Reads ${count(rows)} rows of ${name} to find ${count(needed)}`,
    message: `PostgreSQL read ${count(rows)} rows of ${code(name)} to keep the first of each group, ${count(needed)} in all. It cannot skip from one group to the next by itself.`,
  };
  const action =
    'Step from group to group through an index, and take the first rows of each with `LATERAL` and `LIMIT`.';
  if (!rewritten) return { ...found, remedies: [{ text: action }] };
  const keys = [{ sql: quoteName(rewritten.column) }, ...orderKeysOf(rewritten.order, read.scope, context)];
  const exists = table?.indexes?.some((index) => {
    const shape = shapeOfIndex(index, table);
    return (
      index.valid &&
      index.method === 'btree' &&
      !index.predicate &&
      keys.slice(0, 2).every(({ sql }, at) => shape.keys[at]?.sql === sql)
    );
  });
  const indexes = exists
    ? []
    : indexCures([{ method: 'btree', keys, predicate: [] }], read, context.catalogue);
  const caveat = `The result is the same${rewritten.skipsNulls ? ', but for a group whose values are all NULL, which is left out' : ''}.`;
  return {
    ...found,
    remedies: [withRisk(sentences(action, caveat), [...indexes, { kind: 'rewrite', sql: rewritten.sql }])],
  };
}

export function wholeGroupsRead(context: PlanContext): Suggestion[] {
  return tableReadsOf(context).flatMap((read) => firstOfEachGroup(read, context) ?? []);
}

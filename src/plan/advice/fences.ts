// A CTE, a view or a subquery that is worked out in full, and only then filtered.
import { all } from '../../sql/expression';
import type { WrittenStatement } from '../../sql/written';
import { eachNode, type Suggestion } from '../advisor';
import { columnOf } from '../catalogue';
import { conditionsOf, ownColumnsIn } from '../conditions/condition';
import { conjunctsIn } from '../conditions/printed';
import { figureOf, type PlanContext } from '../context';
import type { Proposal } from '../cures/cure';
import { missingIndexes, withRisk } from '../cures/index-proposal';
import { type ExplainNode, textIn } from '../explain';
import { cteNameOf, inputsOf } from '../nodes';
import { readsBeneath, scopeOf } from '../table-reads';
import { pathAbove } from '../waste/paths';
import { fromStatistics } from '../waste/selectivity';
import { code, count, sentences } from '../wording';

const MANY_ROWS = 5000;
const KEPT_PART = 0.02;

function inlined(statement: WrittenStatement, name: string): string | undefined {
  const cte = all('CommonTableExpr', statement.root).find(({ ctename }) => ctename === name);
  const words = cte ? statement.wordsFrom({ location: cte.location }, 100) : [];
  const at = words.findIndex(({ value }) => value === 'as');
  const [keyword, next] = [words[at], words[at + 1]];
  if (!keyword || !next || next.value === 'not') return undefined;
  const end = next.value === 'materialized' ? next.end : keyword.end;
  return statement.edited([{ start: keyword.end, end, text: ' NOT MATERIALIZED' }]);
}

function discardsMost(node: ExplainNode, context: PlanContext): number | undefined {
  const made = context.rows(node) + figureOf(node, 'Rows Removed by Filter') * context.loops(node);
  return made >= MANY_ROWS && context.rows(node) <= KEPT_PART * made ? made : undefined;
}

function filteredLate(node: ExplainNode, context: PlanContext): Suggestion | undefined {
  const cte = textIn(node.fields, 'CTE Name');
  const source = cte ? context.nodes.find((other) => cteNameOf(other) === cte) : inputsOf(node)[0];
  const made = discardsMost(node, context);
  if (!source || !made || /^(?:ModifyTable|Recursive Union)$/.test(source.type)) return undefined;
  const conjuncts = conjunctsIn(node, 'Filter');
  const columns = conditionsOf(conjuncts, scopeOf(node, undefined)).flatMap(({ tree }) => ownColumnsIn(tree));
  const reads = readsBeneath(source, context);
  const read = reads.find(({ table }) => columns.some((name) => columnOf(table, name)));
  const between =
    (read ?? reads[0])
      ? [
          source,
          ...pathAbove((read ?? reads[0])?.node ?? source).filter(({ depth }) => depth >= source.depth),
        ]
      : [];
  const isComputed = between.some(({ type }) => /^(?:WindowAgg|Limit|Aggregate|Unique)$/.test(type));
  // A condition on a sum or a rank can be tried only once that is worked out.
  if (!read && (context.catalogue || isComputed)) return undefined;

  const name = cte ?? textIn(node.fields, 'Alias') ?? 'a subquery';
  const siblings = context.nodes.filter(({ fields }) => cte && textIn(fields, 'CTE Name') === cte);
  const sql =
    cte &&
    context.statement &&
    siblings.every((scan) => discardsMost(scan, context)) &&
    !between.some(({ type }) => /^(?:WindowAgg|Limit)$/.test(type)) &&
    inlined(context.statement, cte);
  const remedy = (): Proposal => {
    if (!sql || !read) {
      return {
        text: `Move the condition inside ${code(name)}. Where that has a window function, \`DISTINCT ON\` or \`LIMIT\`, the result can differ, since they then see fewer rows.`,
      };
    }
    const conditions = [
      ...read.conditions,
      ...conditionsOf(conjuncts, scopeOf(node, read.table)).filter(({ tree }) =>
        ownColumnsIn(tree).every((column) => columnOf(read.table, column)),
      ),
    ];
    const search = { table: read.table, conditions, shareOf: fromStatistics(read.table) };
    const indexes =
      missingIndexes(search, read, { tableRows: read.tableRows, catalogue: context.catalogue }) ?? [];
    const text = sentences(
      'Let PostgreSQL filter inside the CTE. The result is the same.',
      indexes.length > 0 && 'Then it needs this index.',
    );
    return withRisk(text, [...indexes, { kind: 'rewrite', sql }]);
  };
  return {
    node,
    ms: context.selfMs(node) + context.subtreeMs(source) / Math.max(1, siblings.length),
    headline: `Works out ${count(made)} rows of ${name} to find ${count(context.rows(node))}`,
    message: `${code(name)} is worked out in full before its condition is applied, so of its ${count(made)} rows only ${count(context.rows(node))} were needed.`,
    remedies: [remedy()],
  };
}

export const filteredAfterFence = eachNode(['CTE Scan', 'Subquery Scan'], filteredLate);

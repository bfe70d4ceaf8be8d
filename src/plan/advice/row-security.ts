// What row security costs: conditions that may not use an index, and policies that call a function for each row.
import { all, as, nameIn, parseExpression, partsOf, printExpression, transform } from '../../sql/expression';
import { type Advisor, COSTS_OF_PLAN, type Suggestion } from '../advisor';
import type { Table } from '../catalogue';
import { conditionsOf, functionsIn, ownColumnsIn } from '../conditions/condition';
import { callsIn } from '../conditions/printed';
import { functionsNamed } from '../conditions/volatility';
import type { PlanContext } from '../context';
import { indexCures, withRisk } from '../cures/index-proposal';
import { quoteName } from '../label';
import { STORED_COLUMN_RISK, withStoredColumns } from '../rewrites/stored-columns';
import { type TableRead, tableReadsOf } from '../table-reads';
import { type Waste, wasteIn } from '../waste/diagnose';
import { code, count, ms, sentences } from '../wording';
import { whyCauseIsHidden } from './scans';

function forbiddenCondition(waste: Waste, { statement, catalogue }: PlanContext): Suggestion | undefined {
  const { read, unguarded } = waste;
  const [condition] =
    unguarded?.design?.served.filter((each) => !waste.route.search.conditions.includes(each)) ?? [];
  if (!unguarded || !condition) return undefined;
  const { key, use } = condition.comparison ?? {};
  const [stored, rewrite] =
    (statement &&
      use === 'equal' &&
      withStoredColumns(statement, read, (name) => key?.columns.includes(name) === true)) ||
    [];
  const keys =
    stored?.kind === 'generated-columns' ? stored.columns.map(({ name }) => ({ sql: quoteName(name) })) : [];
  const [index] = unguarded.existing.served.includes(condition) ? unguarded.existing.indexes : [];
  const byColumn = stored &&
    rewrite && {
      text: sentences(
        'Keep the value in a column of its own, and compare that with `=`, which is leakproof.',
        STORED_COLUMN_RISK,
      ),
      cures: [stored, ...indexCures([{ method: 'btree', keys, predicate: [] }], read, catalogue), rewrite],
    };
  const otherwise =
    'Add a condition that can use an index, such as `=` or a range on a plain column. Or search in a `SECURITY DEFINER` function, which must then check who may see each row itself.';
  return {
    ...waste,
    headline: `Row security keeps ${index?.name ?? `an index on ${read.name}`} from being used`,
    message: sentences(
      `${code(read.name)} has a row security policy, which is checked first. Only a leakproof condition, one that cannot give a hidden row away, may use an index before that, and ${code(condition.sql)} is not one.`,
      waste.message,
    ),
    remedies: [
      ...(byColumn ? [byColumn] : []),
      ...waste.remedies.filter(({ cures }) => cures),
      { text: otherwise },
    ],
  };
}

/** Each call that names no column goes into a subquery, which is evaluated once. */
function calledOnce(using: string, names: readonly string[]): string | undefined {
  const tree = parseExpression(using);
  const wrapped =
    tree &&
    transform(tree, (node) => {
      const isConstant =
        names.includes(nameIn(as('FuncCall', node)?.funcname)) &&
        ownColumnsIn(node).length === 0 &&
        all('ColumnRef', node).length === 0;
      return (isConstant && parseExpression(`(SELECT ${printExpression(node)})`)) || node;
    });
  const text = wrapped && printExpression(wrapped);
  return tree && text !== printExpression(tree) ? text : undefined;
}

function policyCall(read: TableRead, table: Table, context: PlanContext): Suggestion | undefined {
  const { node, rows } = read;
  const called = functionsNamed(callsIn(node, ['Filter']), context.catalogue).filter(
    ({ userDefined }) => userDefined,
  );
  const policy = table.policies?.find(({ using }) =>
    called.some(({ name }) => functionsIn(parseExpression(using)).includes(name)),
  );
  const names = called
    .map(({ name }) => name)
    .filter((name) => functionsIn(parseExpression(policy?.using ?? '')).includes(name));
  if (!policy || rows < 1000) return undefined;
  const using = calledOnce(policy.using, names);
  const waste = wasteIn(context).find((each) => each.read === read);
  const indexes =
    waste?.remedies
      .flatMap(({ cures = [] }) => cures)
      .filter(({ kind }) => kind === 'index' || kind === 'analyze') ?? [];
  const call = code(`${names[0]}()`);
  const remedy = using
    ? withRisk(
        'Have the policy call the function once, in a subquery. Who sees what stays the same, if its answer does not change within a statement.',
        [{ kind: 'policy', table, name: policy.name, using }, ...indexes],
      )
    : {
        text: `Have the policy work out the permitted values once, as in \`owner_id IN (SELECT …)\`, in place of calling ${call} with each row.`,
      };
  return {
    node,
    ms: context.selfMs(node),
    headline: `A policy on ${read.name} calls ${names[0]}() for each of ${count(rows)} rows`,
    message: `The row security policy ${code(policy.name)} calls ${call} for each of the ${count(rows)} rows of ${code(read.name)} that were read, which took ${ms(context.selfMs(node))}.`,
    remedies: [remedy, ...(using ? [] : (waste?.remedies.filter(({ cures }) => cures) ?? []))],
  };
}

/** The obstacle is in the policy's words, so the statement cannot be rewritten. */
function castInPolicy({ read, obstacles, remedies, ...waste }: Waste): Suggestion | undefined {
  const [obstacle] = obstacles;
  const key = obstacle?.condition.comparison?.key;
  const hasIt = (using: string): boolean =>
    conditionsOf(partsOf('AND_EXPR', parseExpression(using)), { table: read.table, owns: () => true }).some(
      ({ sql }) => sql === obstacle?.condition.sql,
    );
  const policy =
    read.table?.rowSecurity && as('TypeCast', key?.tree)
      ? read.table.policies?.find(({ using }) => hasIt(using))
      : undefined;
  if (!policy || !obstacle) return undefined;
  return {
    ...waste,
    headline: `The policy ${policy.name} hides a column from its index`,
    message: sentences(waste.message, `That condition is the row security policy ${code(policy.name)}.`),
    remedies: [
      ...remedies.filter(({ cures }) => cures),
      { text: `With \`ALTER POLICY\`, cast the other side and leave the column bare. ${obstacle.caveat}` },
    ],
  };
}

export const rowSecurity: Advisor = {
  id: 'row-security',
  title: 'Row security',
  ruledOut: 'No row security policy is costly, or keeps an index from being used.',
  explains: COSTS_OF_PLAN,
  foresees: true,
  blindSpot: whyCauseIsHidden,
  advise: (context) => [
    ...wasteIn(context).flatMap((waste) => castInPolicy(waste) ?? forbiddenCondition(waste, context) ?? []),
    ...tableReadsOf(context).flatMap(
      (read) => (read.table?.rowSecurity && policyCall(read, read.table, context)) || [],
    ),
  ],
};

// Whether an expression always gives the same answer, as an index needs it to.
import type { Node } from 'libpg-query';
import { all, as, nameIn, stringIn } from '../../sql/expression';
import { wordSet } from '../../sql/tokens';
import { type Catalogue, columnOf, type SqlFunction, type Table } from '../catalogue';
import { functionsIn, ownColumnsIn } from './condition';

/** For a pasted plan, which comes with no catalogue. */
const IMMUTABLE =
  wordSet(`lower upper initcap md5 btrim ltrim rtrim left right substr substring replace reverse
  length abs round floor ceil mod split_part regexp_replace timezone to_tsvector jsonb_extract_path_text`);
const VOLATILE = wordSet('random clock_timestamp timeofday gen_random_uuid uuid_generate_v4 nextval');
const TIME_TYPE = /^(?:date|time|interval)/;

export function functionsNamed(names: readonly string[], catalogue: Catalogue | undefined): SqlFunction[] {
  return catalogue?.functions?.filter(({ name }) => names.includes(name)) ?? [];
}

function volatilitiesOf(name: string, catalogue: Catalogue | undefined): string[] {
  const known = functionsNamed([name], catalogue).map(({ volatility }) => volatility);
  return known.length > 0 ? known : [IMMUTABLE.has(name) ? 'i' : VOLATILE.has(name) ? 'v' : 's'];
}

/** The first function that must be called afresh for each row. */
export function volatileCallIn(tree: Node | undefined, catalogue: Catalogue | undefined): string | undefined {
  return functionsIn(tree).find((name) => volatilitiesOf(name, catalogue).every((each) => each === 'v'));
}

/** It errs towards no, since an index that cannot be built is no remedy. */
export function isImmutable(tree: Node, table: Table | undefined, catalogue: Catalogue | undefined): boolean {
  const columnsIn = (node: Node | undefined): { type: string; category: string }[] =>
    ownColumnsIn(node).map((name) => columnOf(table, name) ?? { type: '', category: '' });
  const isZoned = (node: Node): boolean =>
    all('ColumnRef', node).some(
      (ColumnRef) => columnsIn({ ColumnRef })[0]?.type === 'timestamp with time zone',
    );
  /** A time with a zone reads differently in each session, until a zone is named. */
  const followsSession = (node: Node | undefined): boolean => {
    const call = as('FuncCall', node);
    if (!node || (call && nameIn(call.funcname) === 'timezone')) return false;
    const operands = call?.args ?? [as('TypeCast', node)?.arg];
    return operands[0] ? operands.some(followsSession) : isZoned(node);
  };

  const casts = all('TypeCast', tree).every(({ arg, typeName }) => {
    const [target, sources] = [nameIn(typeName?.names), columnsIn(arg)];
    if (stringIn(arg) !== undefined) return true;
    if (!TIME_TYPE.test(target)) return !as('ColumnRef', arg) || !/[ADET]/.test(sources[0]?.category ?? '');
    return (
      target !== 'timestamptz' && !followsSession(arg) && sources.every(({ category }) => category === 'D')
    );
  });
  const calls = all('FuncCall', tree).every((FuncCall) => {
    const name = nameIn(FuncCall.funcname);
    if (name === 'to_tsvector') return FuncCall.args?.length === 2;
    // Of a date, date_trunc takes the form with a time zone.
    if (name === 'date_trunc' && columnsIn({ FuncCall })[0]?.type === 'date') return false;
    return volatilitiesOf(name, catalogue).includes('i') && !followsSession({ FuncCall });
  });
  const sums = all('A_Expr', tree).every(
    (A_Expr) =>
      !/^(?:[+-]|\|\|)$/.test(nameIn(A_Expr.name)) ||
      (!isZoned({ A_Expr }) &&
        (nameIn(A_Expr.name) !== '||' || columnsIn({ A_Expr }).every(({ category }) => category !== 'D'))),
  );
  // A time with a zone is compared with one without by the session's zone.
  const times = new Set(columnsIn(tree).flatMap(({ type, category }) => (category === 'D' ? type : [])));
  const mixesZones = times.size > 1 && times.has('timestamp with time zone');
  return !mixesZones && casts && calls && sums && all('SQLValueFunction', tree).length === 0;
}

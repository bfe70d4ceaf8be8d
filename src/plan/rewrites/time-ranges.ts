// Rewrites a comparison of a time's date, month or year as a range on the column itself.
import type { Node } from 'libpg-query';
import { all, as, nameIn, partsOf, stringIn, withoutCasts } from '../../sql/expression';
import { quoteLiteral } from '../../sql/tokens';
import { type Rewriter, typeOf, type Written } from './comparisons';

interface Period {
  unit: string;
  /** The first moment of the period that a value names. */
  start(value: string): string;
  /** Whether the value is sure to be such a first moment already. Unless given, every value is. */
  isStart?(value: Node): boolean;
  /** What is inside, which may name a time zone. */
  inner?: Node;
}

const FORMAT_UNITS: Record<string, string> = {
  'YYYY-MM-DD': 'day',
  YYYYMMDD: 'day',
  'YYYY-MM': 'month',
  YYYYMM: 'month',
  YYYY: 'year',
};

function partIn(node: Node | undefined): string | undefined {
  const { funcname, args = [] } = as('FuncCall', node && withoutCasts(node)) ?? {};
  return /^(?:extract|date_part)$/.test(nameIn(funcname)) ? stringIn(args[0])?.toLowerCase() : undefined;
}

/** The value that a condition beside this one gives the month, or the day. */
function siblingPart({ statement, whole, reference }: Written, part: string): string | undefined {
  const siblings = all('BoolExpr', statement.root)
    .map((BoolExpr) => partsOf('AND_EXPR', { BoolExpr }).flatMap((each) => as('A_Expr', each) ?? []))
    .find((parts) => parts.includes(whole));
  const found = siblings?.find(
    ({ kind, name, lexpr }) =>
      kind === 'AEXPR_OP' &&
      nameIn(name) === '=' &&
      partIn(lexpr) === part &&
      statement.textOf(lexpr)?.includes(reference),
  );
  return statement.operandOf(found?.rexpr);
}

function isDate(node: Node | undefined): boolean {
  const { lexpr, rexpr } = as('A_Expr', node) ?? {};
  const named = nameIn(as('TypeCast', node)?.typeName?.names ?? as('FuncCall', node)?.funcname);
  const takesType = as('A_Const', node) ?? as('ParamRef', node);
  const isToday = as('SQLValueFunction', node)?.op === 'SVFOP_CURRENT_DATE';
  return (
    named === 'date' ||
    takesType !== undefined ||
    isToday ||
    (as('A_Const', rexpr)?.ival !== undefined && isDate(lexpr))
  );
}

const STARTS: Record<string, RegExp> = {
  month: /^\d{4}-\d\d-01$/,
  year: /^\d{4}-01-01$/,
  day: /^\d{4}-\d\d-\d\d$/,
};

function startsPeriod(unit: string, node: Node): boolean {
  const { funcname, args = [] } = as('FuncCall', node) ?? {};
  const isTruncated = nameIn(funcname) === 'date_trunc' && stringIn(args[0])?.toLowerCase() === unit;
  return isTruncated || STARTS[unit]?.test(stringIn(node) ?? '') === true;
}

function periodOf(written: Written): Period | undefined {
  const { side, operator } = written;
  const whole = (value: string): string => (/^\d+$/.test(value) ? value : `${value}::int`);
  const day = (value: string): string =>
    /::date$|^date\b|^current_date$/i.test(value) ? value : `${value}::date`;
  const cast = as('TypeCast', side);
  const { funcname, args = [] } = as('FuncCall', withoutCasts(side)) ?? {};
  const name = nameIn(funcname);
  if (name === 'date_trunc' && args.length === 2) {
    const unit = stringIn(args[0])?.toLowerCase() ?? '';
    const start = (value: string): string =>
      `date_trunc(${quoteLiteral(unit)}, ${value}::${typeOf(written.column)})`;
    const isStart = (value: Node): boolean => startsPeriod(unit, value);
    return /^(?:minute|hour|day|week|month|year)$/.test(unit)
      ? { unit, start, isStart, inner: args[1] }
      : undefined;
  }
  if (nameIn(cast?.typeName?.names) === 'date')
    return { unit: 'day', start: day, isStart: isDate, inner: cast?.arg };
  if (name === 'date') return { unit: 'day', start: day, isStart: isDate, inner: args[0] };
  const format = stringIn(args[1])?.toUpperCase() ?? '';
  const unit = name === 'to_char' && FORMAT_UNITS[format];
  if (unit) return { unit, start: (value) => `to_date(${value}, ${quoteLiteral(format)})`, inner: args[0] };
  if (partIn(side) !== 'year') return undefined;
  const month = operator === '=' ? siblingPart(written, 'month') : undefined;
  const date = month && siblingPart(written, 'day');
  const start = (value: string): string =>
    `make_date(${[value, month ?? '1', date ?? '1'].map(whole).join(', ')})`;
  return { unit: date ? 'day' : month ? 'month' : 'year', start, inner: args[1] };
}

export const asTimeRange: Rewriter = (written) => {
  const { statement, whole, operator, value, reference } = written;
  const period = periodOf(written);
  const zoning = as('FuncCall', period?.inner);
  const zone = nameIn(zoning?.funcname) === 'timezone' ? statement.operandOf(zoning?.args?.[0]) : undefined;
  const isPlain = as('ColumnRef', zone ? zoning?.args?.[1] : period?.inner);
  const [first, last = first] = (as('List', value)?.items ?? [value]).map((node) =>
    statement.operandOf(node),
  );
  if (!period || !isPlain || !first || !last || (whole.kind !== 'AEXPR_OP' && whole.kind !== 'AEXPR_BETWEEN'))
    return undefined;
  const zoned = (time: string): string => (zone ? `(${time})::timestamp AT TIME ZONE ${zone}` : time);
  const next = (time: string): string => `${period.start(time)} + interval '1 ${period.unit}'`;
  // A value in the middle of a period is reached only by the next one.
  const isStart = period.isStart?.(as('List', value)?.items?.[0] ?? value) ?? true;
  const justBefore = `(${first}::${typeOf(written.column)} - interval '1 microsecond')`;
  const [start, end] = [zoned(isStart ? period.start(first) : next(justBefore)), zoned(next(last))];
  const bounds: Record<string, string> = {
    '>=': `>= ${start}`,
    '>': `>= ${end}`,
    '<': `< ${start}`,
    '<=': `< ${end}`,
  };
  return operator in bounds
    ? `${reference} ${bounds[operator]}`
    : `(${reference} >= ${start} AND ${reference} < ${end})`;
};

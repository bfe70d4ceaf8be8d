// pg_stat_statements puts a parameter wherever a constant stood, also where SQL takes none:
//   interval $1     timestamp(3) with time zone $1     extract($1 FROM sent_at)     id IN ($1 /*, ... */)
import type { Placeholder } from './placeholders';
import type { TextEdit } from './rewrite';
import { quoteLiteral, type Token } from './tokens';

interface Parameter {
  value: string | null | undefined;
  /** Its `$n`. Given the text of an array, it is bound to that. */
  marker(list?: string): string;
}

const TYPES =
  `interval|date|timestamptz|timetz|uuid|jsonb?|jsonpath|xml|text|varchar|bpchar|bytea|bool(?:ean)?|numeric|decimal|real
  |float[48]?|int(?:eger|[248])?|bigint|smallint|money|inet|cidr|macaddr|point|box|tsquery|tsvector|reg(?:class|config)|oid
  |(?:int[48]|num|ts|tstz|date)range|vector|geometry|geography|hstore|ltree|citext`.replace(/\s/g, '');
const PRECISION = String.raw`(?: \( \d+(?: , \d+)? \))?`;
/** Matched against the tokens before the parameter, joined by spaces. */
const TYPE_PREFIX = new RegExp(
  String.raw`(?<=^| )(?:pg_catalog \. )?(?:time(?:stamp)?${PRECISION}(?: with(?:out)? time zone)?|(?:double precision|character varying|${TYPES})${PRECISION})$`,
);
const LONGEST_PREFIX = 10;
const INTERVAL_FIELD = /^(?:year|month|day|hour|minute|second)$/;
const SQUASHED_LIST = /^\s*\/\*, \.\.\. \*\/\s*$/;

function typedConstant(
  sql: string,
  before: Token[],
  after: Token[],
  end: number,
  parameter: Parameter,
): TextEdit | undefined {
  const prefix = TYPE_PREFIX.exec(before.map(({ value }) => value).join(' '))?.[0];
  const first = prefix === undefined ? undefined : before.at(-prefix.split(' ').length);
  if (!first) return undefined;
  const [field, to] = after;
  // A cast would read the 7 of `interval $1 day` as seconds.
  if (prefix === 'interval' && field && INTERVAL_FIELD.test(field.value) && to?.value !== 'to') {
    return {
      start: first.start,
      end: field.end,
      text: `(${parameter.marker()} || ' ${field.value}')::interval`,
    };
  }
  return {
    start: first.start,
    end,
    text: `${parameter.marker()}::${sql.slice(first.start, before.at(-1)?.end)}`,
  };
}

/** The field is a word of SQL, and no value. Only date_part takes a parameter for it on every version. */
function extracted(
  tokens: readonly Token[],
  { token, start, end }: Placeholder,
  from: Token,
  parameter: Parameter,
): TextEdit[] {
  if (parameter.value !== undefined) return [{ start, end, text: quoteLiteral(parameter.value ?? '') }];
  let [depth, at] = [1, token];
  for (; depth > 0 && at < tokens.length; at++)
    depth += Number(tokens[at]?.value === '(') - Number(tokens[at]?.value === ')');
  const closed = tokens[at - 1]?.end ?? end;
  return [
    { start: tokens[token - 2]?.start ?? start, end: from.end, text: `date_part(${parameter.marker()},` },
    { start: closed, end: closed, text: '::numeric' },
  ];
}

function list(before: Token[], closing: Token, parameter: Parameter): TextEdit | undefined {
  const [not, keyword] = [before.at(-3), before.at(-2)];
  if (keyword?.value !== 'in' && keyword?.value !== 'array') return undefined;
  const { value } = parameter;
  const marker = parameter.marker(
    typeof value === 'string' && !value.startsWith('{') ? `{${value}}` : undefined,
  );
  if (keyword.value === 'array') return { start: keyword.start, end: closing.end, text: `(${marker})` };
  if (not?.value === 'not') return { start: not.start, end: closing.end, text: `<> ALL (${marker})` };
  return { start: keyword.start, end: closing.end, text: `= ANY (${marker})` };
}

/** The edits that make such a place take a parameter. Undefined anywhere else. */
export function constantSyntaxAt(
  sql: string,
  tokens: readonly Token[],
  placeholder: Placeholder,
  parameter: Parameter,
): TextEdit | TextEdit[] | undefined {
  const { token, start, end } = placeholder;
  // As in `date =?`, where the placeholder is part of an operator's token.
  if (tokens[token]?.start !== start) return undefined;
  const before = tokens.slice(Math.max(0, token - LONGEST_PREFIX), token);
  const after = tokens.slice(token, token + LONGEST_PREFIX).filter((each) => each.start >= end);
  const [next] = after;
  if (next?.value === 'from' && before.at(-2)?.value === 'extract' && before.at(-1)?.value === '(') {
    return extracted(tokens, placeholder, next, parameter);
  }
  const isList =
    next && (SQUASHED_LIST.test(sql.slice(end, next.start)) || sql.startsWith('sqlc.slice', start));
  return isList ? list(before, next, parameter) : typedConstant(sql, before, after, end, parameter);
}

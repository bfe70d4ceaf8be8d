// What a scan's printed condition compares, as far as that is plain:
//
//   ((o.status = 'open'::text) AND (lower((o.email)::text) = $1) AND (o.placed > '2026-01-01'::date))
import { type ExplainNode, textIn } from '../explain';

export interface Comparison {
  /** A column, or a call such as `lower(email)`. */
  key: string;
  equality: boolean;
  /** The column was cast to text, which PostgreSQL also prints for a varchar that needs no cast. */
  asText?: boolean;
}

const NAME = String.raw`(?:[a-z_][\w$]*|(?:"[^"]*")+)`;
const COLUMN = String.raw`\(?(?:(${NAME})\.)?(${NAME})(\)::text)?`;
const COMPARISON = new RegExp(
  String.raw`^\((?:(lower|upper)\()?${COLUMN}\)? (=|<=?|>=?|IS NULL)(?: (.*))?\)$`,
  's',
);
/** `'open'::text = status`, as some query builders write it. */
const VALUE_FIRST = new RegExp(
  String.raw`^\((-?[\d.]+|\$\d+|(?:'[^']*')+::[a-z][a-z ]*) (=|<=?|>=?) (${COLUMN})\)$`,
);
const BOOLEAN = new RegExp(String.raw`^(?:\(NOT )?((?:${NAME}\.)?${NAME})\)?$`);
const SORT_KEY = new RegExp(String.raw`^(?:${NAME}\.)?(${NAME}(?: DESC)?(?: NULLS (?:FIRST|LAST))?)$`);
const MAX_LENGTH = 5000;

/** The parts of `((a) AND (b))`. Anything else is one part. */
function conjunctsOf(condition: string): string[] {
  const parts: string[] = [];
  let [depth, start] = [0, 1];
  for (const { 0: token, index } of condition.matchAll(/'[^']*'|"[^"]*"|[()]| AND /g)) {
    depth += token === '(' ? 1 : token === ')' ? -1 : 0;
    if (token !== ' AND ' || depth !== 1) continue;
    parts.push(condition.slice(start, index));
    start = index + token.length;
  }
  return parts.length === 0 ? [condition] : [...parts, condition.slice(start, -1)];
}

/** Whether the other side stays the same throughout one scan, as an index needs it to. */
function isFixed(operand: string, alias: string | undefined): boolean {
  const bare = operand.replace(/'[^']*'/g, '').replace(/::(?:[a-z_][\w ]*|"[^"]+")/g, '');
  if (/ OR |SubPlan/.test(bare)) return false;
  const names = [...bare.replace(/\.col\d+/g, '').matchAll(/(?<![\w$.])([a-z_][\w$]*|"[^"]+")([.(]?)/g)];
  return names.every(
    ([, name, next]) =>
      next === '(' || (next === '.' && name !== alias) || name === 'true' || name === 'false',
  );
}

/** The comparisons of the node's own columns with a value, in the given fields. */
export function comparisonsIn(node: ExplainNode, ...keys: string[]): Comparison[] {
  const alias = textIn(node.fields, 'Alias');
  return keys
    .flatMap((key) => textIn(node.fields, key) ?? [])
    .filter(({ length }) => length < MAX_LENGTH)
    .flatMap(conjunctsOf)
    .map((part) => part.replace(VALUE_FIRST, '($3 $2 $1)').replace(BOOLEAN, '($1 = true)'))
    .flatMap((part) => {
      const [, call, table, column, cast, operator, operand = ''] = COMPARISON.exec(part) ?? [];
      const own = table === undefined || table.replaceAll('"', '') === alias;
      if (!column || !own || !isFixed(operand, table ?? alias)) return [];
      return {
        key: call ? `${call}(${column})` : column,
        equality: operator === '=' || operator === 'IS NULL',
        asText: !call && cast !== undefined,
      };
    });
}

/** A B-tree narrows by equalities first, and then by one range. */
export function indexKeys(comparisons: readonly Comparison[]): string[] {
  const range = comparisons.find(({ equality }) => !equality);
  return [
    ...new Set(
      [...comparisons.filter(({ equality }) => equality), ...(range ? [range] : [])].map(({ key }) => key),
    ),
  ];
}

/** A sort's keys as an index would list them, or none unless all are plain columns. */
export function sortKeysOf({ fields }: ExplainNode): string[] {
  const written = [fields['Sort Key']].flat().filter((key) => typeof key === 'string');
  const keys = written.flatMap((key) => key.split(', ')).map((key) => SORT_KEY.exec(key)?.[1]);
  return keys.every((key) => key !== undefined) ? keys : [];
}

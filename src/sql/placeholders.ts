// Finds the parameters of drivers and of psql, and tells them from casts, slices and operators.
import { type Token, unquote, wordSet } from './tokens';

export interface Placeholder {
  /** `$2`, the second `?` and the second `%s` are all named `2`. */
  name: string;
  /** `named` is `$name`, `${name}`, `#{name}`, `{{name}}` or `sqlc.arg(name)`. */
  style: '$1' | ':name' | ":'name'" | ':"name"' | '@name' | '%(name)s' | '%s' | '?' | '?1' | 'named';
  start: number;
  end: number;
  /** Index of the token in which it starts. */
  token: number;
}

/** Words after which a value comes, so that `?` or `%` there cannot be an operator. */
const BEFORE_A_VALUE = wordSet(`
  select distinct where having on and or not in like ilike to escape between symmetric case when then else by
  limit offset first next from for placing both leading trailing zone interval returning rows range groups ( [ , :`);
const OPERATORS = String.raw`<>|[!<>]=|=>|\|\||->>?|#>>?|@>|<@|&&|@@|!?~\*?|[-+*/=<>]`;
const QUESTION_MARK = new RegExp(String.raw`^(${OPERATORS})?\?(${OPERATORS})?(\?)?$`);
const PERCENT_SIGN = new RegExp(`^(${OPERATORS})?%$`);
/** Not `<@` or `@@`, which are operators. */
const AT_SIGN = new RegExp(`^(?!<@$)(?:${OPERATORS}|%)?@$`);
const NAME = String.raw`([\p{L}_][\p{L}\p{N}_.]*)`;
const NAMED = new RegExp(
  String.raw`\$([\p{L}_][\p{L}\p{N}_]*)|[$#]\{\s*${NAME}\s*(?:,[^{}]*)?\}|\{\{\s*${NAME}\s*\}\}|sqlc\.(?:n?arg|slice)\(\s*['"]?${NAME}['"]?\s*\)`,
  'uy',
);

function expectsValue(previous: Token | undefined): boolean {
  return !previous || previous.kind === 'operator' || BEFORE_A_VALUE.has(previous.value);
}

/** Inside a subscript and JSON_OBJECT, a colon after a value is SQL's own. */
type Bracket = 'subscript' | 'json' | 'other';

function bracketOpenedBy(token: Token, previous: Token | undefined): Bracket {
  if (token.value === '(') return /^json_object(?:agg)?$/.test(previous?.value ?? '') ? 'json' : 'other';
  return ['array', '[', ','].includes(previous?.value ?? '') ? 'other' : 'subscript';
}

function colonAt(tokens: readonly Token[], index: number, inside: Bracket): Placeholder[] {
  const [previous, colon, next] = [tokens[index - 1], tokens[index], tokens[index + 1]];
  if (!colon || next?.start !== colon.end) return [];
  if (inside !== 'other' && (!expectsValue(previous) || previous?.value === '[')) return [];
  const place = { start: colon.start, end: next.end, token: index };
  if (next.kind === 'word' || /^\d+$/.test(next.value)) return [{ ...place, name: '', style: ':name' }];
  if (!/^(['"])[\p{L}\p{N}_]+\1$/u.test(next.value)) return [];
  return [{ ...place, name: unquote(next.value), style: next.kind === 'name' ? ':"name"' : ":'name'" }];
}

function operatorAt(tokens: readonly Token[], index: number, afterPlaceholder: boolean): Placeholder[] {
  const [operator, next] = [tokens[index], tokens[index + 1]];
  if (!operator) return [];
  const valueExpected = !afterPlaceholder && expectsValue(tokens[index - 1]);
  const at = (style: Placeholder['style'], start: number, end: number): Placeholder => {
    return { name: '', style, start, end, token: index };
  };

  const marks = QUESTION_MARK.exec(operator.value);
  if (marks) {
    const [, before = '', between, second] = marks;
    // A column may be called `zone` or `first`, but two values never stand side by side.
    const beforeValue = !between && (next?.kind === 'string' || next?.kind === 'parameter');
    if (beforeValue || (second && !between) || (!before && !valueExpected)) return [];
    const start = operator.start + before.length;
    if (!between && next?.start === operator.end && /^\d+$/.test(next.value)) {
      return [{ ...at('?1', start, next.end), name: String(Number(next.value)) }];
    }
    return [at('?', start, start + 1), ...(second ? [at('?', operator.end - 1, operator.end)] : [])];
  }

  if (next?.start !== operator.end) return [];
  const start = operator.end - 1;
  if (AT_SIGN.test(operator.value) && next.kind === 'word') return [at('@name', start, next.end)];
  if (!PERCENT_SIGN.test(operator.value)) return [];
  if (next.value === 's' && (valueExpected || operator.value !== '%')) return [at('%s', start, next.end)];
  const [closing, suffix] = [tokens[index + 3], tokens[index + 4]];
  const named = next.value === '(' && closing?.value === ')' && suffix?.value === 's';
  return named && suffix.start === closing.end ? [at('%(name)s', start, suffix.end)] : [];
}

function namedAt(
  sql: string,
  { kind, value, start: tokenStart, end }: Token,
  token: number,
): Placeholder | undefined {
  const afterOperator = kind === 'operator' && value.endsWith('#');
  if (!afterOperator && value !== '$' && value !== '{' && value !== 'sqlc') return undefined;
  const start = (NAMED.lastIndex = afterOperator ? end - 1 : tokenStart);
  const name = NAMED.exec(sql)?.slice(1).join('');
  return name ? { name, style: 'named', start, end: NAMED.lastIndex, token } : undefined;
}

function candidatesIn(sql: string, tokens: readonly Token[]): Placeholder[] {
  const found: Placeholder[] = [];
  const brackets: Bracket[] = [];
  tokens.forEach((token, index) => {
    const { kind, value, start, end } = token;
    const named = namedAt(sql, token, index);
    if (named) found.push(named);
    else if (value === '(' || value === '[') brackets.push(bracketOpenedBy(token, tokens[index - 1]));
    else if (value === ')' || value === ']') brackets.pop();
    else if (value === ':') found.push(...colonAt(tokens, index, brackets.at(-1) ?? 'other'));
    else if (kind === 'parameter') {
      found.push({ name: String(Number(value.slice(1))), style: '$1', start, end, token: index });
    } else if (kind === 'operator') {
      found.push(...operatorAt(tokens, index, index > 0 && found.at(-1)?.end === tokens[index - 1]?.end));
    }
  });
  return found;
}

/** In the order in which they are written. */
export function placeholdersIn(sql: string, tokens: readonly Token[]): Placeholder[] {
  const candidates = candidatesIn(sql, tokens);
  // No driver mixes its own style with `$1`, though psql's variables and a template's may stand beside it.
  const numbered = candidates.some(({ style }) => style === '$1');
  let position = 0;
  return candidates
    .filter(({ style }) => !numbered || style === '$1' || style === 'named' || style.startsWith(':'))
    .map((placeholder) => {
      const { name, style, start, end } = placeholder;
      if (name) return placeholder;
      if (style === '?' || style === '%s') return { ...placeholder, name: String(++position) };
      const written = style === '%(name)s' ? sql.slice(start + 2, end - 2) : sql.slice(start + 1, end);
      return { ...placeholder, name: written };
    });
}

// The values that a log gives for a statement's parameters, in PostgreSQL's text form.
import { placeholdersIn } from '../placeholders';
import { tokensOf } from '../tokens';
import { type Literal, Numeral } from './literals';

export interface Bind {
  value: string | null;
  /** Where the application's choice of type can decide whether an index is used. */
  type?: 'numeric' | 'float8';
}

/** By the parameter's name. One that the log hid or cut short is absent, and so is asked for. */
export type Binds = ReadonlyMap<string, Bind>;

/** As PostgreSQL, EF Core, Rails and SQLAlchemy mark a value that is not whole. */
const WITHHELD =
  /\.\.\.$|^\[FILTERED\]$|^<\d+ bytes of binary data>$| \.\.\. \(\d+ characters truncated\) \.\.\. /;

function joined(parts: readonly (string | undefined)[], open: string, close: string): string | undefined {
  return parts.includes(undefined) ? undefined : `${open}${parts.join(',')}${close}`;
}

function jsonOf(literal: Literal): string | undefined {
  if (literal instanceof Numeral) return literal.text;
  if (Array.isArray(literal)) return joined(literal.map(jsonOf), '[', ']');
  if (!(literal instanceof Map)) return JSON.stringify(literal);
  const members = [...literal].map(([key, value]) =>
    jsonOf(value)?.replace(/^/, () => `${JSON.stringify(key)}:`),
  );
  return joined(members, '{', '}');
}

function elementOf(literal: Literal): string | undefined {
  const text = textOf(literal);
  if (text === null) return 'NULL';
  const needsQuotes = typeof literal === 'string' || literal instanceof Map;
  return text !== undefined && needsQuotes ? `"${text.replace(/["\\]/g, '\\$&')}"` : text;
}

export function textOf(literal: Literal): string | null | undefined {
  if (literal === null) return null;
  if (typeof literal === 'string')
    return WITHHELD.test(literal) || literal.includes('\0') ? undefined : literal;
  if (Array.isArray(literal)) return joined(literal.map(elementOf), '{', '}');
  const bytes = literal instanceof Map && literal.get('type') === 'Buffer' ? literal.get('data') : undefined;
  if (!Array.isArray(bytes)) return jsonOf(literal);
  return `\\x${Buffer.from(bytes.map((byte) => Number(jsonOf(byte)))).toString('hex')}`;
}

export function bindsOf(entries: Iterable<readonly [string, Literal]>): Map<string, Bind> {
  const binds = new Map<string, Bind>();
  for (const [name, literal] of entries) {
    const value = textOf(literal);
    if (value !== undefined) binds.set(name.replace(/^[$:@]/, ''), { value });
  }
  return binds;
}

/** A list is taken only if it has one value for each parameter, as one misread would shift all the rest. */
export function bindsFitting(sql: string, literal: Literal): Binds | undefined {
  const names = new Set(placeholdersIn(sql, tokensOf(sql)).map(({ name }) => name));
  const count = [...names].reduce((most, name) => Math.max(most, Number(name)), 0);
  // A statement that ran for many rows has a list of such lists.
  for (const candidate of [literal, Array.isArray(literal) ? literal[0] : undefined]) {
    const named = candidate instanceof Map ? bindsOf(candidate) : undefined;
    if (named && [...names].some((name) => named.has(name))) return named;
    if (Array.isArray(candidate) && candidate.length === count) {
      return bindsOf(candidate.map((value, index) => [String(index + 1), value]));
    }
  }
  return undefined;
}

const BIND_KEYS = ['bindings', 'params', 'parameters', 'binds', 'values', 'args'];

/** The member of a logged object that holds its statement's values. */
export function bindsMember(object: ReadonlyMap<string, Literal>): Literal {
  return object.get(BIND_KEYS.find((key) => object.has(key)) ?? '');
}

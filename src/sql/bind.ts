// Turns a statement as written into the text that PostgreSQL gets, with `$n` for each value.
import { Failure } from '../errors';
import { afterExplain } from './explain-prefix';
import { constantSyntaxAt } from './constant-syntax';
import { type Placeholder, placeholdersIn } from './placeholders';
import { rewrite, type Rewritten, type TextEdit } from './rewrite';
import { quoteLiteral, quoteName, type Token, tokensOf } from './tokens';

export interface Bindings {
  /** From the file's `\set` commands. */
  variables: ReadonlyMap<string, string>;
  /** Undefined for a value that is missing. */
  valueOf(name: string): string | null | undefined;
  /** For SET, which takes no parameters. */
  inline?: boolean;
}

export interface Bound extends Rewritten {
  /** For `$1`, `$2`, ... in turn. */
  parameters: { name: string; value: string | null | undefined }[];
}

export function isVariable({ name, style }: Placeholder, variables: ReadonlyMap<string, string>): boolean {
  return style.startsWith(':') && variables.has(name);
}

function pasted({ style }: Placeholder, value: string): string {
  if (style === ':"name"') return quoteName(value);
  return style === ":'name'" ? quoteLiteral(value) : value;
}

/** Drivers have their marker doubled where it is meant as itself. */
function undoubled(tokens: readonly Token[], placeholders: readonly Placeholder[]): TextEdit[] {
  const percent = placeholders.some(({ style }) => style.startsWith('%'));
  const question = placeholders.some(({ style }) => style.startsWith('?'));
  return tokens.flatMap(({ kind, value, start, end }) => {
    if (percent && value.includes('%%')) return [{ start, end, text: value.replaceAll('%%', '%') }];
    const doubled = question && kind === 'operator' && value.includes('??');
    return doubled ? [{ start, end, text: value.replaceAll('??', '?') }] : [];
  });
}

/** What psql would not send, and spaces that PostgreSQL would take for letters. */
function blanked(sql: string, tokens: readonly Token[]): TextEdit[] {
  return tokens.flatMap(({ kind, value, start, end }, index) => {
    const gapStart = tokens[index - 1]?.end ?? 0;
    const gap = sql.slice(gapStart, start);
    const spaces = gap.replace(/[\u00a0\ufeff]/g, ' ');
    const edits = spaces === gap ? [] : [{ start: gapStart, end: start, text: spaces }];
    if (kind !== 'command') return edits;
    if (/^\\(?:if|elif|else|endif)\b/.test(value)) {
      throw new Failure('input', 'This statement has `\\if` branches. Write out the one to investigate.');
    }
    return [...edits, { start, end, text: '' }];
  });
}

function testedForNull(tokens: readonly Token[], { token, end }: Placeholder): boolean {
  const following = tokens.slice(token, token + 8).filter(({ start }) => start >= end);
  return /^is (?:not )?null\b/.test(following.map(({ value }) => value).join(' '));
}

export function bind(sql: string, bindings: Bindings): Bound {
  const tokens = tokensOf(sql);
  const bodyStart = tokens[afterExplain(tokens)]?.start ?? sql.length;
  const placeholders = placeholdersIn(sql, tokens).filter(({ start }) => start >= bodyStart);
  const parameters: Bound['parameters'] = [];
  const numbers = new Map<string, number>();
  const markerOf = (name: string, key = name, value = bindings.valueOf(name)): string => {
    const number = numbers.get(key) ?? parameters.push({ name, value });
    numbers.set(key, number);
    return `$${number}`;
  };

  const editFor = (placeholder: Placeholder): TextEdit | TextEdit[] => {
    const { name, style, start, end } = placeholder;
    if (isVariable(placeholder, bindings.variables)) {
      return { start, end, text: pasted(placeholder, bindings.variables.get(name) ?? '') };
    }
    if (style === ':"name"') return { start, end, text: quoteName(bindings.valueOf(name) ?? 'NULL') };
    if (bindings.inline) return { start, end, text: quoteLiteral(bindings.valueOf(name) ?? '') };

    const adapted = constantSyntaxAt(sql, tokens, placeholder, {
      value: bindings.valueOf(name),
      marker: (list) => (list === undefined ? markerOf(name) : markerOf(name, `${name}[]`, list)),
    });
    if (adapted) return adapted;
    // PostgreSQL cannot infer a type from IS NULL, as in `:id IS NULL OR id = :id`.
    const text = testedForNull(tokens, placeholder) ? `${markerOf(name, `${name}?`)}::text` : markerOf(name);
    const [before, after] = [sql.charAt(start - 1), sql.charAt(end)].map((c) => (/\w/.test(c) ? ' ' : ''));
    return { start, end, text: `${before}${text}${after}` };
  };

  // `$1`, `$2` keep their numbers unless one is skipped, which PostgreSQL would reject.
  const rank = ({ style, name }: Placeholder): number => (style === '$1' ? Number(name) : Number.MAX_VALUE);
  const edits = placeholders.toSorted((a, b) => rank(a) - rank(b)).flatMap(editFor);
  const prefix = { start: 0, end: bodyStart, text: '' };
  const all = [prefix, ...edits, ...undoubled(tokens, placeholders), ...blanked(sql, tokens)];
  return { ...rewrite(sql, all), parameters };
}

// The tokens of one statement, as a list.
import { Lexer, type TokenKind } from './lexer';

export interface Token {
  kind: TokenKind;
  /** As written, but an unquoted word is in lower case. */
  value: string;
  start: number;
  end: number;
}

/** Leaves comments out. */
export function tokensOf(text: string, limit = Infinity): Token[] {
  const lexer = new Lexer(text);
  const tokens: Token[] = [];
  for (let kind = lexer.next(); kind && tokens.length < limit; kind = lexer.next()) {
    if (kind === 'comment') continue;
    const { start, end } = lexer;
    const written = text.slice(start, end);
    tokens.push({ kind, value: kind === 'word' ? written.toLowerCase() : written, start, end });
  }
  return tokens;
}

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

export function quoteLiteral(value: string): string {
  const quoted = `'${value.replaceAll("'", "''")}'`;
  return value.includes('\\') ? `E${quoted.replaceAll('\\', '\\\\')}` : quoted;
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** The content of `'text'` or `"name"`. Anything else stays as it is. */
export function unquote(written: string): string {
  const quote = written[0];
  return quote === "'" || quote === '"' ? written.slice(1, -1).replaceAll(quote + quote, quote) : written;
}

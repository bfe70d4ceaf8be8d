// Reads values as JSON, Node.js, Python, Ruby and Elixir print them:
//   [2, "O'Neil", nil, ~U[2025-03-04 10:11:12Z]]     {'weight_1': Decimal('2.5')}     { sql: 'select ?' }
import { matchAt } from './lines';
import { pythonTime } from './python-times';

/** Kept as written, since a bigint or a decimal would lose digits. */
export class Numeral {
  constructor(readonly text: string) {}
}

/** Undefined is a value that cannot be known from what was printed. */
export type Literal = string | boolean | null | undefined | Numeral | Literal[] | Map<string, Literal>;

const MAX_DEPTH = 50;
/** In a terminal, Knex's label starts each line of a list. */
const SPACE = /(?:\s+|knex:bindings ){0,99}/y;
const STRING =
  /'[^'\\\r\n]*(?:\\.[^'\\\r\n]*)*'|"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"|`[^`\\\r\n]*(?:\\.[^`\\\r\n]*)*`/y;
const KEY = /:?([\w$]+)(?:: |:(?=["[{\s])|=(?!>))/y;
const ARROW = /\s*(?::|=>)/y;
const OPENING = /[[({]|%\{/y;
const CALL = /([A-Za-z_][\w.]*)\(/y;
const SIGIL = /~[UNDT]\[([^\]\r\n]*)\]|#Decimal<([^>\r\n]*)>|:([a-z_]\w*)/y;
const BYTES = /<<([\d, ]*)>>/y;
const BARE = /(?:#?<[^<>\r\n]*>|[^,\])}\r\n<]+|<){0,99}/y;
const NUMBER = /^-?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?=n?$)/i;
const TIMESTAMP = /^\d{4}-\d\d-\d\d(?:[T ][\d:.]+ ?(?:Z|UTC|[-+][\d:]+)?)?$/;
const WRAPPERS = /^(?:Decimal(?:\.new)?|UUID|Jsonb?|Int[248]|IPv[46]\w+)$/;
const CLOSERS: Record<string, string> = { '[': ']', '(': ')', '{': '}' };
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U000[\da-f]{5}|u\{[\da-fA-F]{1,5}\}|.)/g;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v', e: '\x1b' };
const WORDS = new Map<string, Literal>([
  ...['null', 'nil', 'None'].map((word) => [word, null] as const),
  ...['true', 'True', 'false', 'False'].map((word) => [word, /^t/i.test(word)] as const),
]);

function unescaped(text: string): string {
  return text.replace(ESCAPE, (escape) => {
    const hex = escape.slice(2).replace(/[{}]/g, '');
    return hex ? String.fromCodePoint(parseInt(hex, 16)) : (ESCAPES[escape.charAt(1)] ?? escape.charAt(1));
  });
}

/** Elixir prints a UUID as its 16 bytes. */
function binary(list: string): string {
  const hex = Buffer.from(list.split(',').map(Number)).toString('hex');
  return hex.length === 32 ? hex : `\\x${hex}`;
}

export class LiteralReader {
  /** A bracket was never closed, so nothing that was read can be trusted. */
  broken = false;

  constructor(
    private readonly text: string,
    public at: number,
  ) {}

  read(depth = 0): Literal {
    this.take(SPACE);
    const start = this.at;
    const opening = this.take(OPENING)?.[0].slice(-1);
    if (opening) {
      const { items, entries } = this.readUntil(CLOSERS[opening], depth);
      return opening === '{' ? entries : items;
    }
    const call = this.take(CALL)?.[1];
    if (call) {
      const { items } = this.readUntil(')', depth);
      return WRAPPERS.test(call) ? items[0] : pythonTime(call, this.text.slice(start, this.at));
    }
    const string = this.take(STRING);
    if (string) return unescaped(string[0].slice(1, -1));
    const sigil = this.take(SIGIL);
    if (sigil) return sigil.slice(1).join('');
    const bytes = this.take(BYTES);
    if (bytes) return binary(bytes[1] ?? '');
    const bare = this.take(BARE)?.[0].trim() ?? '';
    const number = NUMBER.exec(bare)?.[0];
    return number ? new Numeral(number) : TIMESTAMP.test(bare) ? bare : WORDS.get(bare);
  }

  private readUntil(
    closer: string | undefined,
    depth: number,
  ): { items: Literal[]; entries: Map<string, Literal> } {
    const found = { items: [] as Literal[], entries: new Map<string, Literal>() };
    this.broken ||= depth >= MAX_DEPTH;
    while (!this.broken && this.next() !== closer) {
      let key = this.take(KEY)?.[1];
      let value = this.read(depth + 1);
      if (key === undefined && typeof value === 'string' && this.take(ARROW))
        [key, value] = [value, this.read(depth + 1)];
      // What follows a value, as in `'abc'... 90 more characters`, says that it is not whole.
      if (this.next() !== ',' && this.next() !== closer && this.take(BARE)) value = undefined;
      if (key === undefined) found.items.push(value);
      else found.entries.set(key, value);
      if (this.next() === ',') this.at++;
      else this.broken ||= this.next() !== closer;
    }
    if (!this.broken) this.at++;
    return found;
  }

  private next(): string | undefined {
    this.take(SPACE);
    return this.text[this.at];
  }

  private take(pattern: RegExp): RegExpExecArray | undefined {
    const match = matchAt(pattern, this.text, this.at);
    if (match) this.at = pattern.lastIndex;
    return match;
  }
}

export function literalAt(text: string, at: number): { literal: Literal; end: number } | undefined {
  const reader = new LiteralReader(text, at);
  const literal = reader.read();
  return reader.broken ? undefined : { literal, end: reader.at };
}

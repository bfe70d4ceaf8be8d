// EXPLAIN (FORMAT JSON), and what Python, Ruby and JavaScript print once a driver has decoded it:
//
//   [{"Plan": {"Node Type": "Result", "Parallel Aware": false}}]
//   [{'Plan': {'Node Type': 'Result', 'Parallel Aware': False}}]
//   [ { Plan: { 'Node Type': 'Limit', Plans: [ [Object] ] } } ]
//
// JSON.parse reads only the first, and keeps nothing of a plan that breaks off.
import { Builder, type Key, typed } from './builder';
import { breakAt, type Part } from './documents';
import { joined, type Line, type Source, terminalWidthOf } from './lines';
import type { Gap } from './reading';
import { endOfString, unescaped } from './strings';

const OPENING = /\{\s{0,999}(?:u?:?["'](?!QUERY PLAN)[A-Z]|:?[A-Z]\w{0,40}(?::|=>))/g;
const KEY_START = /:?(?:u?(?=["'])|([\w.]+))/y;
const KEY_END = /\s*(?::|=>)/y;
const QUOTE = /u?(["'`])/y;
/** Python and JavaScript print a long string in pieces. */
const NEXT_PIECE = /\s*(?:\+\s*)?(?=["'`])/y;
const SCALAR = /-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|true|false|null|none|nil/iy;
const FIGURE = /^(?:Actual|Plan|Rows Removed) | (?:Cost|Time|Blocks)$/;
const OMISSION =
  /\[(?:Object|Array|\.\.\.|…)\]|\{(?:\.\.\.|…)\}|(?:\.\.\.|…)(?: \d+ more items?)?(?=\s*[,\]}])/y;
/** Only what follows a value shows that all of it is there. */
const AFTER_VALUE = /\s*(?:,|(?=[\]}]))/y;

/** JSON needs no line breaks, so leaving them all out also mends wrapped lines. */
function sourceOf(wrapped: readonly Line[]): Source {
  const broken = new Set(wrapped.filter((_, at) => /^[^\s[\]{}]/.test(wrapped[at + 1]?.text ?? '')));
  const byTerminal = terminalWidthOf([...broken].filter(({ text }) => /^ {2}/.test(text))) !== undefined;
  const lines = wrapped.map((line) =>
    !byTerminal && broken.has(line) && line.text.startsWith('  ') ? { ...line, text: `${line.text} ` } : line,
  );
  return joined(lines, '');
}

class Reader {
  private readonly builder = new Builder(() => this.line);
  private readonly closers: string[] = [];
  private readonly isStrict: boolean;
  private omission?: Gap;

  constructor(
    private readonly source: Source,
    public at: number,
  ) {
    this.isStrict = /^\{\s*"/.test(source.text.slice(at, at + 1001));
  }

  private get line(): number {
    return this.source.lineAt(this.at);
  }

  private take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.source.text);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  private next(): string {
    const { text } = this.source;
    while (text.charCodeAt(this.at) <= 32) this.at++;
    return text.charAt(this.at);
  }

  private string(): string | undefined {
    const quote = this.take(QUOTE)?.[1];
    if (!quote) return undefined;
    const [start, end] = [this.at, endOfString(this.source.text, this.at, quote)];
    this.at = end + 1;
    return unescaped(this.source.text.slice(start, end));
  }

  private scalar(key: Key): unknown {
    let text = this.string();
    if (text !== undefined) {
      while (!this.isStrict && this.take(NEXT_PIECE)) text += this.string() ?? '';
      // A program that stored the plan may have quoted its figures.
      return FIGURE.test(key ?? '') ? typed(key, text) : text;
    }
    const word = this.take(SCALAR)?.[0];
    // A 64-bit identifier does not survive as a number.
    if (word === undefined || key?.endsWith('Identifier')) return word;
    return /^n/i.test(word) ? null : /^[tf]/i.test(word) ? /^t/i.test(word) : Number(word);
  }

  private skipsOmission(): boolean {
    if (!this.take(OMISSION)) return false;
    this.omission ??= { line: this.line, problem: 'the program that printed the plan left parts of it out.' };
    return true;
  }

  /** Reads one bracket or one member. False where the text stops making sense. */
  private step(): boolean {
    const closer = this.closers.at(-1);
    if (this.next() === closer) {
      this.at++;
      this.closers.pop();
      this.builder.close();
      return this.closers.length === 0 || this.take(AFTER_VALUE) !== null;
    }
    let key: Key;
    if (closer === '}') {
      if (this.skipsOmission()) return this.take(AFTER_VALUE) !== null;
      key = this.take(KEY_START)?.[1] ?? this.string();
      if (key === undefined || !this.take(KEY_END)) return false;
    }
    const opener = this.next();
    if (this.skipsOmission()) return this.take(AFTER_VALUE) !== null;
    if (opener === '{' || opener === '[') {
      this.at++;
      this.closers.push(opener === '{' ? '}' : ']');
      this.builder.open(key);
      return true;
    }
    const value = this.scalar(key);
    if (value === undefined || !this.take(AFTER_VALUE)) return false;
    this.builder.add(key, value);
    return true;
  }

  read(): Part {
    const { line } = this;
    let isSound = this.step();
    while (isSound && this.closers.length > 0) isSound = this.step();
    const end = this.source.lineAt(this.at - 1);
    return { value: this.builder.finish(), line, end, gap: isSound ? this.omission : breakAt(end, 'JSON') };
  }
}

export function* jsonParts(lines: readonly Line[]): Generator<Part> {
  const source = sourceOf(lines);
  if (!/Node Type["']/.test(source.text)) return;
  const opening = new RegExp(OPENING);
  for (let match = opening.exec(source.text); match; match = opening.exec(source.text)) {
    const reader = new Reader(source, match.index);
    yield reader.read();
    opening.lastIndex = Math.max(reader.at, match.index + 1);
  }
}

// A statement in its user's own words, which can be changed node by node and keeps its layout and placeholders.
import type { Node } from 'libpg-query';
import type { StatementSubject } from '../record/subject';
import { bind, type Bound } from './bind';
import { as, parseExpression, parseStatements, shapeOf } from './expression';
import { rewrite, type TextEdit } from './rewrite';
import { type Token, tokensOf } from './tokens';
import { walk } from './tree';
import { variablesOf } from './variables';

export interface Range {
  start: number;
  end: number;
}

/** How many tokens may follow the last that the parser placed, as `timestamp with time zone))` does. */
const MOST_TRAILING_TOKENS = 24;

export class WrittenStatement {
  private readonly tokens: Token[];
  /** The parser counts bytes. */
  private readonly tokenAtByte = new Map<number, number>();

  private constructor(
    readonly root: Node,
    readonly sql: string,
    private readonly bound: Bound,
  ) {
    this.tokens = tokensOf(bound.text);
    let bytes = 0;
    this.tokens.forEach(({ start }, at) => {
      bytes += Buffer.byteLength(bound.text.slice(this.tokens[at - 1]?.start ?? 0, start));
      this.tokenAtByte.set(bytes, at);
    });
  }

  /** The parser must be loaded. */
  static of(subject: StatementSubject): WrittenStatement | undefined {
    const bound = bind(subject.sql, { variables: variablesOf(subject), valueOf: (name) => name });
    const [root, second] = parseStatements(bound.text);
    return root && !second ? new WrittenStatement(root, subject.sql, bound) : undefined;
  }

  /** The parser gives only where nodes begin, so the end is the first that reads back as the same tree. */
  rangeOf(expression: Node | undefined): Range | undefined {
    const [first, last] = this.placedIn(expression);
    const shape = shapeOf(expression);
    const closed = Math.max(0, ...this.depths(first, last).map((depth) => -depth));
    for (
      let end = last;
      first >= 0 && end < Math.min(this.tokens.length, last + MOST_TRAILING_TOKENS);
      end += 1
    ) {
      const start = first - Math.max(closed, ...this.depths(first, end).map((depth) => -depth));
      const text = this.bound.text.slice(this.tokens[start]?.start, this.tokens[end]?.end);
      if (shapeOf(parseExpression(text)) === shape) return this.between(start, end);
    }
    return undefined;
  }

  textOf(expression: Node | undefined): string | undefined {
    const range = this.rangeOf(expression);
    return range && this.textAt(range);
  }

  /** As `textOf`, in parentheses unless an operator or a cast can follow it as it is. */
  operandOf(expression: Node | undefined): string | undefined {
    const text = this.textOf(expression);
    const kinds = ['A_Const', 'ColumnRef', 'ParamRef', 'FuncCall', 'TypeCast', 'SQLValueFunction'] as const;
    const isTight = kinds.some((kind) => as(kind, expression)) && !/^-|\bat time zone\b/i.test(text ?? '');
    return text && (isTight ? text : `(${text})`);
  }

  textAt({ start, end }: Range): string {
    return this.sql.slice(start, end);
  }

  replace(expression: Node | undefined, text: string): TextEdit | undefined {
    const range = this.rangeOf(expression);
    return range && { ...range, text };
  }

  /**
   * The clause that holds `part`, from its keyword to the next of `ends` or the end of its query.
   * `body` leaves out the keyword, and a BY after it.
   */
  clauseOf(
    part: object | undefined,
    keyword: string,
    ends: ReadonlySet<string>,
  ): { whole: Range; body: Range } | undefined {
    const [inside] = this.placedIn(part);
    let [first, depth, outermost] = [inside, 0, 0];
    while (first >= 0 && (this.word(first) !== keyword || depth > outermost)) {
      first -= 1;
      depth -= this.step(first);
      outermost = Math.min(outermost, depth);
    }
    if (first < 0) return undefined;
    const depths = this.depths(first + 1, this.tokens.length - 1);
    const isEnd = (at: number): boolean =>
      ends.has(this.word(at)) && this.word(at - 1) !== '.' && this.word(at - 1) !== 'distinct';
    const length = depths.findIndex((open, at) => open < 0 || (open === 0 && isEnd(first + 1 + at)));
    const last = first + (length < 0 ? depths.length : length);
    const body = first + (this.word(first + 1) === 'by' ? 2 : 1);
    return { whole: this.between(first, last), body: this.between(body, last) };
  }

  /** The words from the first that the parser placed in `part`, with where each was written. */
  wordsFrom(part: object, count: number): (Range & { value: string })[] {
    const [first] = this.placedIn(part);
    return this.tokens
      .slice(first, first < 0 ? 0 : first + count)
      .map(({ value }, at) => ({ value, ...this.between(first + at, first + at) }));
  }

  /** Undefined if an edit could not be made, or the result is no statement. */
  edited(edits: readonly (TextEdit | undefined)[]): string | undefined {
    const made = edits.filter((edit) => edit !== undefined);
    if (made.length === 0 || made.length < edits.length) return undefined;
    const sql = rewrite(this.sql, made).text;
    return WrittenStatement.of({ kind: 'statement', sql }) && sql;
  }

  /** An edit that puts `text` in place of the whole statement. */
  replaceAll(text: string): TextEdit {
    return { ...this.between(0, this.tokens.length - 1), text };
  }

  private word(at: number): string {
    return this.tokens[at]?.value ?? '';
  }

  private step(at: number): number {
    return this.word(at) === '(' ? 1 : this.word(at) === ')' ? -1 : 0;
  }

  /** How many parentheses are open after each of these tokens. */
  private depths(first: number, last: number): number[] {
    let depth = 0;
    return Array.from({ length: last - first + 1 }, (_, at) => (depth += this.step(first + at)));
  }

  private between(first: number, last: number): Range {
    const [start = 0, end = 0] = [this.tokens[first]?.start, this.tokens[last]?.end];
    return { start: this.bound.writtenOffset(start), end: this.bound.writtenOffset(end) };
  }

  /** The first and last token that the parser placed in `part`, or -1. */
  private placedIn(part: object | undefined): [number, number] {
    let [first, last] = [Infinity, -1];
    walk({ part }, (_, node) => {
      const at = 'location' in node ? this.tokenAtByte.get(Number(node.location)) : undefined;
      if (at !== undefined) [first, last] = [Math.min(first, at), Math.max(last, at)];
    });
    return last < 0 ? [-1, -1] : [first, last];
  }
}

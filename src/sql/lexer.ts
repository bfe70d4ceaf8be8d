// PostgreSQL's tokens, read from any text: it never throws, and takes linear time.

export type TokenKind =
  | 'word'
  /** A name in double quotes. */
  | 'name'
  | 'string'
  | 'number'
  /** `$1`. */
  | 'parameter'
  /** A whole run of operator characters, such as `>=` or `||?||`. */
  | 'operator'
  /** `::`, or one character. */
  | 'punctuation'
  | 'comment'
  /** A psql command with its arguments. */
  | 'command'
  /** A quote that is still being typed, up to the end of its line. */
  | 'unclosed';

const OTHER = 0;
const SPACE = 1;
const LETTER = 2;
const DIGIT = 3;
const OPERATOR = 4;
const ASCII = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/\s/.test(character)) return SPACE;
  if (/[a-z_]/i.test(character)) return LETTER;
  if (/\d/.test(character)) return DIGIT;
  return '+-*/<>=~!@#%^&|`?'.includes(character) ? OPERATOR : OTHER;
});

const NUMBER = /0[box][\da-f_]+|(?:\d[\d_]*(?:\.(?!\.)[\d_]*)?|\.\d[\d_]*)(?:e[-+]?\d+)?/iy;
const PARAMETER = /\$\d+/y;
const DOLLAR_TAG = /\$(?:[a-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$/iy;
const QUOTE_PREFIX = /[bnex]'|u&['"]/iy;
/** A string goes on in the next line's quotes, and keeps its `E`. */
const CONTINUATION = /[ \t\f]*(?:--[^\r\n]*)?[\r\n]\s*(?:--[^\r\n]*[\r\n]\s*){0,9999}'/y;
const REST_OF_LINE = /[^\r\n]*/y;
/** Repeats of a group are bounded, here and above, as each takes room on the stack. */
const COMMAND = /\\(?:[;\\]|(?:copy|!)[^\r\n]*|(?:[^\\'\r\n]+|'(?:[^\\'\r\n]+|\\.){0,9999}'?){0,9999})/y;
const COMMENT_MARK = /\/\*|\*\//g;
const STATEMENT_BREAK = /;[ \t]*[\r\n]|[\r\n](?:select|with|insert|update|delete|explain)\b/i;
/** What follows a quote that opens a string, and hardly ever one that closes it. */
const OPENS_A_STRING = /[\p{L}\p{N}_%{$]/uy;
/** Each recovery reads some text twice. */
const MAX_RECOVERIES = 20;

function classOf(code: number): number {
  if (code < 128) return ASCII[code] ?? OTHER;
  // A byte order mark is met in mid-file where files were joined, and a no-break space in pasted text.
  if (code === 0xfeff || code === 0xa0) return SPACE;
  return code >= 128 ? LETTER : OTHER;
}

function isInWord(code: number): boolean {
  const type = classOf(code);
  return type === LETTER || type === DIGIT || code === 0x24;
}

/** Allocates nothing per token: read `start` and `end` after each `next()`. Set `end` to move. */
export class Lexer {
  start = 0;
  end = 0;
  private recoveries = 0;

  constructor(readonly text: string) {}

  next(): TokenKind | undefined {
    const { text } = this;
    let at = this.end;
    while (at < text.length && classOf(text.charCodeAt(at)) === SPACE) at++;
    if (at >= text.length) return undefined;
    this.start = at;
    this.end = at + 1;

    const type = classOf(text.charCodeAt(at));
    if (type === LETTER) return this.word();
    if (type === OPERATOR) return this.operatorOrComment();
    if (type === DIGIT && this.take(NUMBER, at)) return 'number';
    switch (text[at]) {
      case "'":
      case '"':
        return this.quoted(false);
      case '$':
        return this.dollar();
      case '\\':
        this.take(COMMAND, at);
        return 'command';
      case '.':
        return classOf(text.charCodeAt(at + 1)) === DIGIT && this.take(NUMBER, at) ? 'number' : 'punctuation';
      case ':':
        if (text[at + 1] === ':') this.end++;
        return 'punctuation';
      default:
        return 'punctuation';
    }
  }

  /**
   * Moves past a pattern that matches whole tokens, but may stop at a quote or `$` in a word.
   * Returns the end of the last token passed, or undefined where there was none.
   */
  skip(pattern: RegExp): number | undefined {
    const { text, end: from } = this;
    this.take(pattern, from);
    let at = this.end;
    if (text[at] === "'" || text[at] === '$') while (at > from && isInWord(text.charCodeAt(at - 1))) at--;
    while (at > from && classOf(text.charCodeAt(at - 1)) === SPACE) at--;
    this.end = at;
    return at > from ? at : undefined;
  }

  /** Moves `end` past the pattern's match. */
  take(pattern: RegExp, from: number): boolean {
    pattern.lastIndex = from;
    if (!pattern.test(this.text)) return false;
    this.end = pattern.lastIndex;
    return true;
  }

  private word(): TokenKind {
    const { text, start } = this;
    let at = start + 1;
    while (at < text.length && isInWord(text.charCodeAt(at))) at++;
    if (at === start + 1 && (text[at] === "'" || text[at] === '&') && this.take(QUOTE_PREFIX, start)) {
      return this.quoted(text[start] === 'e' || text[start] === 'E');
    }
    this.end = at;
    return 'word';
  }

  private operatorOrComment(): TokenKind {
    const { text, start } = this;
    if (!this.opensComment(start)) {
      while (classOf(text.charCodeAt(this.end)) === OPERATOR && !this.opensComment(this.end)) this.end++;
      return 'operator';
    }
    if (text[start] === '-') {
      this.take(REST_OF_LINE, start);
      return 'comment';
    }
    this.end = start + 2;
    for (let depth = 1; depth > 0; depth += text[this.end - 1] === '*' ? 1 : -1) {
      if (!this.take(COMMENT_MARK, this.end)) {
        this.end = text.length;
        break;
      }
    }
    return 'comment';
  }

  private opensComment(at: number): boolean {
    const first = this.text[at];
    return first === '-' ? this.text[at + 1] === '-' : first === '/' && this.text[at + 1] === '*';
  }

  /** `end` is just past the opening quote. */
  private quoted(backslashEscapes: boolean): TokenKind {
    const { text } = this;
    const quote = text.charCodeAt(this.end - 1);
    const kind = quote === 0x22 ? 'name' : 'string';
    let spansLines = false;
    for (let at = this.end; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === 0x0a || code === 0x0d) spansLines = true;
      else if (code === 0x5c && backslashEscapes) at++;
      else if (code !== quote) continue;
      else if (text.charCodeAt(at + 1) === quote) at++;
      else if (backslashEscapes && this.take(CONTINUATION, at + 1)) at = this.end - 1;
      else if (spansLines && this.ranAway(at)) return this.unclosed();
      else {
        this.end = at + 1;
        return kind;
      }
    }
    return this.unclosed();
  }

  /** Whether the quote that seems to close this token opens one in a later statement. */
  private ranAway(closingQuote: number): boolean {
    OPENS_A_STRING.lastIndex = closingQuote + 1;
    return OPENS_A_STRING.test(this.text) && STATEMENT_BREAK.test(this.text.slice(this.start, closingQuote));
  }

  private dollar(): TokenKind {
    if (this.take(PARAMETER, this.start)) return 'parameter';
    if (!this.take(DOLLAR_TAG, this.start)) return 'punctuation';
    const tag = this.text.slice(this.start, this.end);
    const closing = this.text.indexOf(tag, this.end);
    if (closing < 0) return this.unclosed();
    this.end = closing + tag.length;
    return 'string';
  }

  private unclosed(): TokenKind {
    if (this.recoveries++ < MAX_RECOVERIES) this.take(REST_OF_LINE, this.start);
    else this.end = this.text.length;
    return 'unclosed';
  }
}

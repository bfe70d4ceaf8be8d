// Where a logged statement ends, as no semicolon need say so, and the values that follow it:
//   SELECT ... LIMIT $1  [["LIMIT", 5]]                Rails; Ecto and Laravel print a plain list
//   SELECT ... LIMIT $1 -- PARAMETERS: [5]             TypeORM
//   SELECT ... LIMIT 5; args=(5,); alias=default       Django
//   SELECT ... LIMIT $1; 5                             Sequelize
import type { Lexer, TokenKind } from '../lexer';
import { wordSet } from '../tokens';
import { bindsBelow, type Found, startsBinds } from './bind-lines';
import { bindsFitting, bindsMember } from './binds';
import { type Header, headersAt } from './headers';
import { endOfLine, headOfLine, matchAt, nextLine } from './lines';
import { type Literal, literalAt } from './literals';

export interface Body extends Found {
  sql: string;
  sqlEnd: number;
}

const JOINING = `, . :: and or not in is like ilike between as on using from where join inner left right full cross natural
  outer lateral group order by having limit offset fetch first next union intersect except distinct set into values
  returning case when then else window over filter for do with ( at`;
const NEEDS_MORE = wordSet(`${JOINING} select insert update delete merge explain all`);
const GOES_ON = wordSet(`${JOINING} ) end asc desc nulls only rows`);
const QUERY_WORDS = wordSet('select insert update delete');
const AWAITS_A_QUERY = wordSet('with insert explain');
/** A time, a level, a place in the source, or the end of a quotation. */
const LOG_LINE = /^\s*(?:\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d|\[?\d\d:\d\d:\d\d|↳|```|===|[A-Z]{3,9}: {2})/;
const AUTO_EXPLAIN = /^\tQuery Parameters: | {2}\((?:cost|actual \w+)=\d/;
const SUFFIX = /(?:(?:undefined|trx\d+)(?: \+\w+)?|Elapsed time: \d+ms)[ \t]*$/my;
const BLANK_LINES = /(?:[ \t]*\r?\n){0,9}/y;
const TYPEORM = /-- PARAMETERS: /y;
const DJANGO = /;* args=/y;
const SEQUELIZE = /;+ ((?:["[{\d-]|true|false|null).*?)(?: Elapsed time: \d+ms)?[ \t]*$/my;
const AFTER_A_LIST = /(?: \[\])?[ \t]*$/my;

function withoutNames(list: Literal, sql: string): Literal {
  const isPair = (item: Literal): item is Literal[] =>
    Array.isArray(item) && item.length === 2 && (item[0] === null || typeof item[0] === 'string');
  // Ecto's list of two strings for `= ANY($1)` looks the same as Rails's name and value.
  return Array.isArray(list) && list.every(isPair) && !/ANY\(\$1\)/.test(sql)
    ? list.map((pair) => pair[1])
    : list;
}

/** One statement, read token by token from the lexer's position. Without a header it may be plain SQL. */
export class BodyReader {
  private readonly text: string;
  private readonly start: number;
  private end: number;
  private depth = 0;
  private first = '';
  private previous: { kind?: TokenKind; word: string } = { word: '' };
  private sql = '';

  constructor(
    private readonly lexer: Lexer,
    private readonly header?: Header & { indent: number },
  ) {
    this.text = lexer.text;
    this.start = this.end = lexer.end;
  }

  read(): Body {
    const { lexer, text } = this;
    let seen = this.start;
    for (let kind = lexer.next(); kind; seen = lexer.end, kind = lexer.next()) {
      const written = text.slice(lexer.start, lexer.end);
      const word = kind === 'word' || kind === 'punctuation' ? written.toLowerCase() : '';
      const gap = text.slice(seen, lexer.start);
      const lineBreak = gap.lastIndexOf('\n');
      const onLine = lineBreak < 0 && this.first ? this.bindsOnLine(kind, word, gap) : undefined;
      if (onLine) return this.body({ ...onLine, end: endOfLine(text, onLine.end) });
      if (lineBreak >= 0 && !this.continuesAt(seen + lineBreak + 1, kind, word)) break;
      if (kind === 'comment') continue;
      this.depth += Number(word === '(' || word === '[') - Number(word === ')' || word === ']');
      if (word === ';' || this.depth < 0 || (this.header && matchAt(SUFFIX, text, lexer.start))) break;
      const inQuotes = this.header?.ofServer && (kind === 'string' || kind === 'name');
      this.sql += text.slice(this.end, lexer.start) + (inQuotes ? written.replaceAll('\n\t', '\n') : written);
      this.end = lexer.end;
      this.first ||= word;
      this.previous = { kind, word };
    }
    const below = nextLine(text, seen);
    const blank = matchAt(BLANK_LINES, text, below)?.[0] ?? '';
    return this.body(bindsBelow(text, below + blank.length, this.sql) ?? { end: this.end });
  }

  private body(found: Found): Body {
    return { ...found, sql: this.sql, sqlEnd: this.end };
  }

  private continuesAt(lineStart: number, kind: TokenKind, word: string): boolean {
    const { header, previous, text } = this;
    const line = headOfLine(text, lineStart);
    if (header?.ofServer && line.startsWith('\t')) return !AUTO_EXPLAIN.test(line);
    if (LOG_LINE.test(line) || startsBinds(line) || headersAt(text, lineStart).length > 0) return false;
    if (this.depth > 0 || previous.kind === 'operator' || NEEDS_MORE.has(previous.word)) return true;
    if (QUERY_WORDS.has(word)) return AWAITS_A_QUERY.has(this.first);
    const indented = header !== undefined && this.lexer.start - lineStart > header.indent && word !== '[';
    return indented || kind === 'operator' || kind === 'comment' || GOES_ON.has(word);
  }

  private bindsOnLine(kind: TokenKind, word: string, gap: string): Found | undefined {
    const { text, sql, header, lexer } = this;
    const label = matchAt(kind === 'comment' ? TYPEORM : DJANGO, text, lexer.start);
    if (label) {
      const read = literalAt(text, lexer.start + label[0].length);
      return { binds: bindsFitting(sql, read?.literal), end: lexer.start };
    }
    const listed = header && word === ';' ? matchAt(SEQUELIZE, text, lexer.start) : undefined;
    if (listed)
      return { binds: bindsFitting(sql, literalAt(`[${listed[1]}]`, 0)?.literal), end: lexer.start };
    const mayOpenList = (word === '[' || word === '{') && gap && this.depth === 0 && !header?.ofServer;
    return mayOpenList && this.previous.word !== 'array' ? this.listOnLine() : undefined;
  }

  private listOnLine(): Found | undefined {
    const { text, sql, header, previous } = this;
    const read = literalAt(text, this.lexer.start);
    if (!read || !matchAt(AFTER_A_LIST, text, read.end)) return undefined;
    const { literal, end } = read;
    const list = literal instanceof Map ? (bindsMember(literal) ?? literal) : withoutNames(literal, sql);
    const binds = bindsFitting(sql, list);
    // In plain SQL, `tags [1]` is a subscript.
    const afterName = previous.kind === 'word' || previous.kind === 'name';
    const isSubscript = afterName && list === literal && Array.isArray(list) && list.length === 1;
    return header || (binds && !isSubscript) ? { binds, end } : undefined;
  }
}

// Finds the statements in a log. The splitter asks wherever a statement should start and something else does.
import { COMMAND_WORDS } from '../grammar';
import { Lexer } from '../lexer';
import { tokensOf } from '../tokens';
import { entityFrameworkBinds, serverBinds } from './bind-lines';
import type { Binds } from './binds';
import { type Body, BodyReader } from './body';
import { CERTAIN_HEADER, type Header, headersAt } from './headers';
import { endOfLine, headOfLine, matchAt, nextLine } from './lines';
import { type LogRecord, recordsAt } from './records';

export interface LoggedSql {
  text: string;
  start: number;
  end: number;
  binds?: Binds;
}

/** One line of a log with those that belong to it. Lines that hold no statement have none. */
export interface Entry {
  start: number;
  end: number;
  statements: LoggedSql[];
}

/** Signs that what reads as SQL was cut from a log. They are rare in other files, which keeps those fast. */
const MARKS =
  /[^\s:,] {1,2}[[{]|\] \(| args=|: +\$1 = |-- @\w+=|\dms\) |(?:LOG|STATEMENT): {2}|(?:arams|ameters|AMETERS|indings): [[({]/g;
/** How far after a statement its values may start. */
const REACH = 1000;
const FIRST_WORD = /\s*(?:(--|\/\*|\\)|\(*([a-z]+|[A-Z]+|Select)\b(?!:))/y;
const NEXT_STATEMENT = /[ \t]*;(?:[ \t]|\r?\n\t)*/y;
const OPENS_A_QUERY = /\s*(?:\(|--|\/\*|(?:select|with|values|table)\b)/iy;
const INDENT = /(?<=([ \t]{0,99}))([ \t]*)/y;
const ENDS_SQL = /;\s*$/;
const QUERY_STRING = /^\s*-- @\w+=.*$/gm;

export class LogReader {
  private readonly lexer: Lexer;
  /** These keep any part of the text from being searched twice. */
  private searchedUntil = 0;
  private recordsFrom = 0;
  private bindsFrom = 0;
  private commentsUntil = 0;
  private nextMark = -1;

  constructor(
    private readonly text: string,
    private readonly split: (text: string) => LoggedSql[],
  ) {
    this.lexer = new Lexer(text);
  }

  /** The next entry, unless SQL comes first. Inside a log, the lines up to that SQL are passed over. */
  entryFrom(from: number, inLog: boolean): Entry | undefined {
    const { text } = this;
    if (from < this.searchedUntil) return undefined;
    let binds: Binds | undefined;
    let at = from;
    for (; at < text.length && (at === from || !this.isSql(at)); at = nextLine(text, at)) {
      const head = headOfLine(text, at);
      const entry = this.recordAt(at) ?? this.entryAt(at, head.includes('STATEMENT:') ? binds : undefined);
      if (entry) return entry;
      // A failed statement's values come before it.
      if (/\bERROR: /.test(head)) binds = undefined;
      if (/\bCONTEXT: /.test(head)) binds = serverBinds(text, at)?.binds;
      if (!inLog && ENDS_SQL.test(head)) break;
    }
    if (inLog) return { start: from, end: at, statements: [] };
    this.searchedUntil = at;
    return undefined;
  }

  /** The entry that a statement turns out to be. `after` is where the one before it ended. */
  reread(statement: LoggedSql, after: number): Entry | undefined {
    const { text } = this;
    const { start, end } = statement;
    if (this.nextMark < after) this.nextMark = matchAt(MARKS, text, after)?.index ?? Infinity;
    if (this.nextMark > end + REACH) return undefined;
    if (CERTAIN_HEADER.test(headOfLine(text, start))) return this.entryAt(start);
    // EF Core's ToQueryString() puts the values in comments.
    const comments = text.slice(after, start).match(QUERY_STRING);
    if (comments)
      return { start, end, statements: [{ ...statement, binds: entityFrameworkBinds(comments.join('\n')) }] };
    if (start < this.bindsFrom) return undefined;
    const body = this.bodyAt(start);
    this.bindsFrom = this.lexer.start;
    return body.sql && body.end > body.sqlEnd
      ? { start, end: body.end, statements: [loggedSql(start, body)] }
      : undefined;
  }

  private isSql(lineStart: number): boolean {
    const head = headOfLine(this.text, lineStart);
    const [, comment, word = ''] = matchAt(FIRST_WORD, head, 0) ?? [];
    return (
      !head.startsWith('\t') &&
      (!!comment || COMMAND_WORDS.has(word.toLowerCase())) &&
      !CERTAIN_HEADER.test(head)
    );
  }

  private recordAt(start: number): Entry | undefined {
    const found = start < this.recordsFrom ? undefined : recordsAt(this.text, start);
    if (!found) return undefined;
    const { end } = found;
    this.recordsFrom = end;
    if (found.records.length === 0) return undefined;
    const statements = found.records.flatMap((record) => this.statementsOf(record));
    return { start, end, statements: statements.map((statement) => ({ ...statement, start, end })) };
  }

  private statementsOf(record: LogRecord): LoggedSql[] {
    const found =
      'sql' in record
        ? this.split(record.sql).map((each) => ({ ...each, binds: record.binds }))
        : this.split(record.serverEntry);
    return found.filter(({ text }) => startsSql(text, tokensOf(text, 1)[0]?.value ?? '', 1));
  }

  private entryAt(start: number, earlier?: Binds): Entry | undefined {
    const { text } = this;
    const indent = matchAt(INDENT, text, start)?.slice(1).join('').length ?? 0;
    for (const header of headersAt(text, start)) {
      const statements: LoggedSql[] = [];
      let end = header.end;
      for (let at = this.sqlAfter(end); at !== undefined;) {
        const body = this.bodyAt(at, { ...header, indent });
        if (!body.sql) break;
        statements.push(loggedSql(at, { ...body, binds: body.binds ?? header.binds ?? earlier }));
        end = body.end;
        const more = end === body.sqlEnd ? matchAt(NEXT_STATEMENT, text, end) : undefined;
        const next = more && end + more[0].length;
        at = next && !/[\r\n]/.test(text.charAt(next)) ? this.sqlAfter(next) : undefined;
      }
      if (statements.length > 0) return { start, end: endOfLine(text, end), statements };
    }
    return undefined;
  }

  /** Where the statement starts, if one comes next. */
  private sqlAfter(offset: number): number | undefined {
    const { lexer, text } = this;
    if (offset < this.commentsUntil) return undefined;
    lexer.end = offset;
    let kind = lexer.next();
    for (; kind === 'comment'; kind = lexer.next()) this.commentsUntil = lexer.end;
    return kind && startsSql(text, text.slice(lexer.start, lexer.end).toLowerCase(), lexer.end)
      ? lexer.start
      : undefined;
  }

  private bodyAt(start: number, header?: Header & { indent: number }): Body {
    this.lexer.end = start;
    return new BodyReader(this.lexer, header).read();
  }
}

function loggedSql(start: number, { sql, sqlEnd, binds }: Body): LoggedSql {
  return { text: sql, start, end: sqlEnd, binds };
}

/** `end` is that of the first token. Django and Rails start a line with a duration in parentheses. */
export function startsSql(text: string, token: string, end: number): boolean {
  return COMMAND_WORDS.has(token) && (token !== '(' || matchAt(OPENS_A_QUERY, text, end) !== undefined);
}

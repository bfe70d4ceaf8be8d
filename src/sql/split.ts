// Splits a file into statements as psql would, and keeps a half-typed one from swallowing its neighbours.
import { isDeepStrictEqual } from 'node:util';
import { COMMAND_WORDS, Progress, UNEVENTFUL } from './grammar';
import { Lexer } from './lexer';
import type { Binds } from './logs/binds';
import { asWritten, withoutDecoration } from './logs/decoration';
import { type Entry, type LoggedSql, LogReader, startsSql } from './logs/reader';

export const MAX_SQL_FILE_BYTES = 100 * 1024 * 1024;

/** Offsets are UTF-16 code units. */
export interface Statement {
  /** From its first token to its last, without the semicolon. */
  text: string;
  start: number;
  end: number;
  /** From 1, of the first token. */
  line: number;
  /** The entry of a log in which it stands. Its text is then free of the log's escapes and colours. */
  log?: { start: number; end: number; lastLine: number; binds?: Binds };
}

export interface PsqlCommand {
  text: string;
  start: number;
}

/** A place at which the statement being read can be ended. */
interface Cut {
  end: number;
  resume: number;
  depth: number;
}

const ENDS_STATEMENT = /^\\(?:;|(?:g|gx|gset|gexec|gdesc|watch|crosstabview|parse|r|reset|q|quit)\b)/;
const COPY_COMMAND = /^\\copy\b.*\bfrom\s+stdin\b/i;
const END_OF_COPY_DATA = /^\\\.[ \t]*$/gm;
const NEXT_WORD = /\s*(\w*)/y;

class Splitter {
  readonly statements: Statement[] = [];
  readonly commands: PsqlCommand[] = [];
  private readonly lexer: Lexer;
  /** The text with each lone CR made a LF, so that one fast search finds every line. */
  private readonly lines: string;
  private readonly logs: LogReader;
  private line = 0;
  private nextLineStart = 0;
  private copyDataEnds = true;

  constructor(private readonly text: string) {
    this.lexer = new Lexer(text);
    this.lines = text.includes('\r') ? text.replace(/\r(?!\n)/g, '\n') : text;
    this.logs = new LogReader(this.lines, loggedSqlIn);
    while (this.lexer.end < text.length) this.readStatement();
  }

  private readStatement(): void {
    const { lexer, text } = this;
    const progress = new Progress();
    const after = lexer.end;
    let start = -1;
    let end = -1;
    let innerSemicolon: Cut | undefined;
    let suspectedEnd: Cut | undefined;

    for (;;) {
      const kind = lexer.next();
      if (!kind) {
        lexer.end = text.length;
        break;
      }
      if (kind === 'comment') continue;
      if (kind === 'command') {
        if (this.readCommand() || start < 0) break;
        continue;
      }

      let token = '';
      if (kind === 'punctuation') token = text.charAt(lexer.start);
      else if (kind === 'word') token = text.slice(lexer.start, lexer.end).toLowerCase();

      if (start < 0 && token !== ';' && !startsSql(text, token, lexer.end)) {
        const entry = this.logs.entryFrom(lexer.start, this.statements.at(-1)?.log !== undefined);
        if (entry) return this.addEntry(entry);
      }

      if (token === ';') {
        if (!progress.holdsSemicolons) break;
        innerSemicolon ??= { end, resume: lexer.end, depth: 0 };
      } else if (token === 'create' && progress.previous === ';') {
        break;
      } else if (kind === 'word' && progress.seemsToEndBefore(token, text, lexer.start, end)) {
        if (progress.depth === 0) {
          lexer.end = lexer.start;
          break;
        }
        suspectedEnd = { end, resume: lexer.start, depth: progress.depth };
      }

      progress.add(token);
      if (start < 0) start = lexer.start;
      end = lexer.end;
      if (kind === 'unclosed') break;
      if (!progress.needsEveryToken) end = lexer.skip(UNEVENTFUL) ?? end;
    }
    if (start < 0) return;

    // A body or a parenthesis that was never closed took in what follows, so give that back.
    const unclosed = suspectedEnd?.depth === progress.depth ? suspectedEnd : undefined;
    const cut = progress.holdsSemicolons ? innerSemicolon : unclosed;
    if (cut) {
      end = cut.end;
      lexer.end = cut.resume;
    }
    const statement = { text: text.slice(start, end), start, end, line: this.lineAt(start) };
    const entry = this.logs.reread(statement, after);
    if (entry) return this.addEntry(entry);
    this.statements.push(statement);
    if (progress.readsCopyData) this.skipCopyData();
  }

  private addEntry({ start, end, statements }: Entry): void {
    while ((this.commands.at(-1)?.start ?? -1) > start) this.commands.pop();
    this.lexer.end = end;
    const lines = statements.map((statement) => this.lineAt(statement.start));
    statements.forEach(({ binds, ...statement }, index) => {
      // The server logs parse, bind and execute, and two loggers may both be on.
      const earlier = this.statements.at(-1);
      const sameBinds = !earlier?.log?.binds?.size || isDeepStrictEqual(earlier.log.binds, binds);
      if (earlier?.log && earlier.text === statement.text && sameBinds) this.statements.pop();
      const log = { start, end, lastLine: this.lineAt(end), binds };
      this.statements.push({ ...statement, line: lines[index] ?? 0, log });
    });
  }

  /** Returns whether the command ends the statement before it. */
  private readCommand(): boolean {
    const { start, end } = this.lexer;
    const text = this.text.slice(start, end).trimEnd();
    this.commands.push({ text, start });
    if (COPY_COMMAND.test(text)) this.skipCopyData();
    return ENDS_STATEMENT.test(text);
  }

  private skipCopyData(): void {
    const { lexer, text } = this;
    this.copyDataEnds &&= lexer.take(END_OF_COPY_DATA, lexer.end);
    if (this.copyDataEnds) return;
    // Without `\.` the rest of the file is data, unless it reads as SQL.
    NEXT_WORD.lastIndex = lexer.end;
    const word = NEXT_WORD.exec(text)?.[1]?.toLowerCase();
    if (word && !COMMAND_WORDS.has(word)) lexer.end = text.length;
  }

  /** Offsets must not decrease from one call to the next. */
  private lineAt(offset: number): number {
    while (this.nextLineStart <= offset) {
      this.line++;
      this.nextLineStart = this.lines.indexOf('\n', this.nextLineStart) + 1 || Infinity;
    }
    return this.line;
  }
}

function loggedSqlIn(field: string): LoggedSql[] {
  return splitStatements(field).map(({ text, start, end, log }) => ({ text, start, end, binds: log?.binds }));
}

export function splitScript(text: string): { statements: Statement[]; commands: PsqlCommand[] } {
  const plain = withoutDecoration(text);
  const inPlain = plain && new Splitter(plain.text);
  // In SQL, what looks like a colour is part of a string.
  if (!plain || !inPlain?.statements.some(({ log }) => log)) {
    const { statements, commands } = new Splitter(text);
    return { statements, commands };
  }
  return {
    statements: inPlain.statements.map((each) => ({
      ...asWritten(plain, each),
      log: each.log && asWritten(plain, each.log),
    })),
    commands: inPlain.commands.map((each) => ({ ...each, start: plain.writtenOffset(each.start) })),
  };
}

export function splitStatements(text: string): Statement[] {
  return splitScript(text).statements;
}

/**
 * The statement that a cursor means. Between two statements that is the next one, or, given the file's
 * text, the one that ends on the cursor's line. Past the last statement it is the last.
 */
export function statementAt(
  statements: readonly Statement[],
  offset: number,
  fileText?: string,
): Statement | undefined {
  const nextIndex = statements.findIndex(({ start }) => start > offset);
  if (nextIndex < 0) return statements.at(-1);
  const before = statements[nextIndex - 1];
  if (!before) return statements[0];
  const onItsLine = fileText !== undefined && !/[\r\n]/.test(fileText.slice(before.end, offset));
  return offset <= (before.log?.end ?? before.end + 1) || onItsLine ? before : statements[nextIndex];
}

export function countLineBreaks(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0;
}

/** The first statement that covers a line (from 1), or else the next one. */
export function statementAtLine(statements: readonly Statement[], line: number): Statement | undefined {
  return statements.find((each) => (each.log?.lastLine ?? each.line + countLineBreaks(each.text)) >= line);
}

// Splits a file into statements as psql would, and keeps a half-typed one from swallowing its neighbours.
import { COMMAND_WORDS, Progress, UNEVENTFUL } from './grammar';
import { Lexer } from './lexer';

export const MAX_SQL_FILE_BYTES = 100 * 1024 * 1024;

/** Offsets are UTF-16 code units. */
export interface Statement {
  /** From its first token to its last, without the semicolon. */
  text: string;
  start: number;
  end: number;
  /** From 1, of the first token. */
  line: number;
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
  private line = 0;
  private nextLineStart = 0;
  private copyDataEnds = true;

  constructor(private readonly text: string) {
    this.lexer = new Lexer(text);
    this.lines = text.includes('\r') ? text.replace(/\r(?!\n)/g, '\n') : text;
    while (this.lexer.end < text.length) this.readStatement();
  }

  private readStatement(): void {
    const { lexer, text } = this;
    const progress = new Progress();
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
    this.statements.push({ text: text.slice(start, end), start, end, line: this.lineAt(start) });
    if (progress.readsCopyData) this.skipCopyData();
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

export function splitScript(text: string): { statements: Statement[]; commands: PsqlCommand[] } {
  const { statements, commands } = new Splitter(text);
  return { statements, commands };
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
  return offset <= before.end + 1 || onItsLine ? before : statements[nextIndex];
}

export function countLineBreaks(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0;
}

/** The first statement that covers a line (from 1), or else the next one. */
export function statementAtLine(statements: readonly Statement[], line: number): Statement | undefined {
  return statements.find((statement) => statement.line + countLineBreaks(statement.text) >= line);
}

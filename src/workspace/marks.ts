// Ties investigations to the statements of one file, and keeps them tied while the file changes.
import type { Span } from '../record/plan';
import type { StatementSubject } from '../record/subject';
import { hashOf } from '../sql/anchor';
import { locate } from '../sql/locate';
import type { Statement } from '../sql/split';
import type { StoredMark } from './mark-store';
import type { Summary } from '../app/summary';

export interface TextChange {
  rangeOffset: number;
  rangeLength: number;
  text: string;
}

export interface Placed {
  mark: Mark;
  statement: Statement;
  edited: boolean;
}

/** What is left of a span after a change; undefined when the change took all of it. */
function afterChange({ start, end }: Span, change: TextChange): Span | undefined {
  const [from, to] = [change.rangeOffset, change.rangeOffset + change.rangeLength];
  const growth = change.text.length - change.rangeLength;
  if (to <= start) return { start: start + growth, end: end + growth };
  if (from >= end) return { start, end };
  if (from <= start && to >= end) return undefined;
  return { start: from <= start ? to + growth : start, end: to >= end ? from : end + growth };
}

/** The statements that a span touches. There are several when an edit has split one. */
function overlapping(statements: readonly Statement[], { start, end }: Span): Statement[] {
  let [low, high] = [0, statements.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((statements[middle]?.end ?? 0) <= start) low = middle + 1;
    else high = middle;
  }
  while ((statements[high]?.start ?? end) < end) high++;
  return statements.slice(low, high);
}

export class Mark {
  private span?: Span;
  private seen?: { text: string; hash: string; line: number };

  constructor(
    readonly record: string,
    readonly subject: StatementSubject,
    public summary: Summary,
    /** Where it stood when the file was last open. */
    private remembered?: StoredMark,
  ) {}

  follow(changes: readonly TextChange[]): void {
    for (const change of changes) this.span &&= afterChange(this.span, change);
  }

  /** Undefined while the statement is gone. Undoing its removal brings the mark back. */
  place(statements: readonly Statement[]): Placed | undefined {
    const statement = this.followed(statements) ?? this.searched(statements);
    this.span = statement && { start: statement.start, end: statement.end };
    if (!statement) return undefined;
    const hash = statement.text === this.seen?.text ? this.seen.hash : hashOf(statement.text);
    this.seen = { text: statement.text, hash, line: statement.line };
    this.remembered = undefined;
    return { mark: this, statement, edited: hash !== this.subject.source?.anchor.hash };
  }

  stored(): StoredMark {
    const { line, hash } = this.seen ?? this.remembered ?? {};
    return { record: this.record, line, hash };
  }

  private followed(statements: readonly Statement[]): Statement | undefined {
    const touched = this.span ? overlapping(statements, this.span) : [];
    return touched.toSorted((a, b) => b.text.length - a.text.length)[0];
  }

  private searched(statements: readonly Statement[]): Statement | undefined {
    const { line, hash } = this.remembered ?? {};
    const asLeft = statements.find((statement) => statement.line === line && hashOf(statement.text) === hash);
    if (asLeft) return asLeft;
    const location = locate(statements, this.subject);
    return location.state === 'gone' ? undefined : location.statement;
  }
}

/** One for each statement, in the file's order: the newest, unless an older one is of the text as it stands. */
export function visibleMarks(placed: readonly Placed[]): Placed[] {
  const byStatement = new Map<Statement, Placed>();
  for (const next of placed) {
    const earlier = byStatement.get(next.statement);
    if (!earlier || earlier.edited || !next.edited) byStatement.set(next.statement, next);
  }
  return [...byStatement.values()].sort((a, b) => a.statement.start - b.statement.start);
}

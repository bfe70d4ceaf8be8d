// Finds a measured statement again in its file as the file is now.
import type { Span } from '../record/plan';
import type { StatementSubject } from '../record/subject';
import { hashOf, SEARCH_WIDTH, twinsOf } from './anchor';
import { resembling } from './resemblance';
import type { Statement } from './split';
import { tokensOf } from './tokens';

export type Location = { state: 'unchanged' | 'edited'; statement: Statement } | { state: 'gone' };

/** `unchanged` allows for a move, new spacing and comments. For a selection it gives the statement around it. */
export function locate(statements: readonly Statement[], { sql, source }: StatementSubject): Location {
  if (!source) return { state: 'gone' };
  const { hash, occurrence, lookalikes = [] } = source.anchor;
  const isNew = (statement: Statement): boolean => !lookalikes.includes(hashOf(statement.text));

  const wasSelection = hashOf(sql) !== hash;
  const holders = wasSelection ? statements.filter(({ text }) => text.includes(sql)) : [];
  const twins = wasSelection ? holders.filter(({ text }) => hashOf(text) === hash) : twinsOf(statements, sql);
  const same = twins[occurrence];
  if (same) return { state: 'unchanged', statement: same };

  const similar = [...resembling(statements, sql, source.line, SEARCH_WIDTH), ...holders];
  const edited = similar.find((statement) => !twins.includes(statement) && isNew(statement));
  if (edited) return { state: 'edited', statement: edited };
  // An earlier copy was removed, or this one was; what was measured holds for either.
  const copy = twins.at(-1);
  return copy ? { state: 'unchanged', statement: copy } : { state: 'gone' };
}

/** Turns a span of the subject's SQL into offsets in the file, for a statement that is `unchanged`. */
export function spanInFile({ sql }: StatementSubject, statement: Statement, span: Span): Span | undefined {
  // A log's escapes or colours lie between its tokens.
  if (statement.text.length !== statement.end - statement.start) return undefined;
  const verbatimAt = statement.text.indexOf(sql);
  if (verbatimAt >= 0) {
    const shift = statement.start + verbatimAt;
    return span.end <= sql.length ? { start: shift + span.start, end: shift + span.end } : undefined;
  }
  const [measured, current] = [tokensOf(sql), tokensOf(statement.text)];
  const first = current[measured.findIndex(({ end }) => end > span.start)];
  const last = current[measured.findLastIndex(({ start }) => start < span.end)];
  if (!first || !last || measured.length !== current.length) return undefined;
  return { start: statement.start + first.start, end: statement.start + last.end };
}

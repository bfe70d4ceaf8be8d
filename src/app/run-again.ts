// What a run that follows from a record investigates: a deeper playbook, or the same one after a fix.
import type { Subject } from '../record/subject';
import { hashOf } from '../sql/anchor';
import type { Statement } from '../sql/split';
import { statementInSelection, subjectOf } from '../sql/subject';

/** Where a record's statement stands in its file today. */
export interface CurrentSource {
  text: string;
  name: string;
  statement: Statement;
  edited: boolean;
}

/** The statement as the file has it now, with today's SETs. Of a selection, the same part again. */
export function subjectToRunAgain(
  measured: Subject,
  source: CurrentSource | undefined,
  { deeper }: { deeper: boolean },
): Subject {
  // A deeper playbook explains what was measured, while running again is meant to take in a fix.
  if (measured.kind !== 'statement' || !source || (deeper && source.edited)) return measured;
  const { text, name, statement } = source;
  if (hashOf(measured.sql) === measured.source?.anchor.hash) return subjectOf(text, statement, name);
  const within = statement.text.indexOf(measured.sql);
  if (within < 0) return measured;
  const from = statement.start + within;
  return subjectOf(text, statementInSelection(text, from, from + measured.sql.length), name);
}

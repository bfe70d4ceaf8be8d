// What a text of a record can be. Its kind decides how much of it may be shared.
import { kindNamedBy } from './names';
import type { NameKind } from './terms';

export type Kind =
  | NameKind
  /** An id, a version, or when something happened. */
  | 'fixed'
  /** Written into a playbook or a probe, with no holes to fill. */
  | 'manual'
  /** A sentence made for this run. */
  | 'prose'
  /** An error's message. */
  | 'error'
  /** The name of a table or the like, with no quotes. */
  | 'identifier'
  /** The user's SQL, a plan's condition, or a definition from the catalogue. */
  | 'sql'
  /** pgplumb's own SQL, whose constants are no user's values: a message needs its 'work_mem'. */
  | 'own-sql'
  /** For the user to paste, into psql or a shell. */
  | 'code'
  /** A command, or what it printed. */
  | 'tool'
  /** A server's message, or a value from the user's rows. It goes whole, as does every copy. */
  | 'private'
  /** Whatever is not known to be one of the others. It goes whole. */
  | 'unknown';

export type Visit = (text: string, kind: Kind) => string;

const SQL_LABEL = /\b(?:query(?: text)?|sql|statement|condition|predicate|definition)$/;

/** A key, a column's name or a label, as lower-case words. */
export function wordsOf(name: unknown): string {
  return String(name)
    .replace(/(?<=[a-z])(?=[A-Z])|[_-]/g, ' ')
    .toLowerCase();
}

/** The kind that a label gives away, wherever it stands. */
export function kindByLabel(name: unknown): Kind | undefined {
  const label = wordsOf(name);
  return kindNamedBy(label) ?? (SQL_LABEL.test(label) ? 'sql' : undefined);
}

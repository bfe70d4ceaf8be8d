// Names a statement by its tokens, so that it is known again after a move or a reformat.
import { createHash } from 'node:crypto';
import type { Anchor } from '../record/subject';
import type { Statement } from './split';
import { tokensOf } from './tokens';

/** Records store it, so the recipe can never change. Spacing, comments and the case of words do not count. */
export function hashOf(sql: string): string {
  const values = tokensOf(sql).map(({ value }) => value.replace(/\r\n?/g, '\n'));
  return createHash('sha256').update(values.join('\0')).digest('hex').slice(0, 16);
}

/** The statements with the same tokens as this one, itself included. */
export function twinsOf(statements: readonly Statement[], { text, checksum }: Statement): Statement[] {
  const hash = hashOf(text);
  return statements.filter(
    (other) => other.checksum === checksum && (other.text === text || hashOf(other.text) === hash),
  );
}

export function anchorOf(statements: readonly Statement[], statement: Statement): Anchor {
  const earlier = twinsOf(statements, statement).filter(({ start }) => start < statement.start);
  return { hash: hashOf(statement.text), occurrence: earlier.length };
}

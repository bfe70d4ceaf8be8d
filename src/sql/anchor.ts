// Names a statement by its tokens, so that it is known again after a move or a reformat.
import { createHash } from 'node:crypto';
import type { Anchor } from '../record/subject';
import { resembling } from './resemblance';
import type { Statement } from './split';
import { tokensOf } from './tokens';

/** How many statements are compared in the search for an edited one. */
export const SEARCH_WIDTH = 20;
const TELLTALES = 12;

/** Records store it, so the recipe can never change. Spacing, comments and the case of words do not count. */
export function hashOf(sql: string): string {
  const values = tokensOf(sql).map(({ value }) => value.replace(/\r\n?/g, '\n'));
  return createHash('sha256').update(values.join('\0')).digest('hex').slice(0, 16);
}

/** The statements with the same tokens as this SQL. Cheap tests come first, to spare hashing a whole file. */
export function twinsOf(statements: readonly Statement[], sql: string): Statement[] {
  const tokens = tokensOf(sql);
  const ending = sql.charAt((tokens.at(-1)?.end ?? 0) - 1).toLowerCase();
  const telltales = tokens
    .filter(({ kind }) => kind === 'number' || kind === 'string' || kind === 'word')
    .sort((a, b) => Number(a.kind === 'word') - Number(b.kind === 'word') || b.value.length - a.value.length)
    .slice(0, TELLTALES)
    .map(
      ({ value }) =>
        new RegExp(
          value
            .slice(0, 40)
            .replace(/[\r\n][^]*/, '')
            .replace(/\W/g, '[^]'),
          'i',
        ),
    );
  const hash = hashOf(sql);
  return statements.filter(
    ({ text }) =>
      text === sql ||
      (text.at(-1)?.toLowerCase() === ending &&
        telltales.every((telltale) => telltale.test(text)) &&
        hashOf(text) === hash),
  );
}

export function anchorOf(statements: readonly Statement[], statement: Statement): Anchor {
  const hash = hashOf(statement.text);
  const occurrence = twinsOf(statements, statement.text).filter(
    ({ start }) => start < statement.start,
  ).length;
  // Twice as wide as the search, which may start from another place once the file has changed.
  const similar = resembling(statements, statement.text, statement.line, 2 * SEARCH_WIDTH);
  const lookalikes = [...new Set(similar.map(({ text }) => hashOf(text)))].filter((other) => other !== hash);
  return { hash, occurrence, ...(lookalikes.length > 0 && { lookalikes }) };
}

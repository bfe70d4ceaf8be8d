import { createHash } from 'node:crypto';
import type { StatementSubject } from '../record/subject';
import { hashOf } from '../sql/anchor';

/**
 * `:customer` means the same all through a file, while `$1` means something else in each statement.
 * A value that replaces a logged one holds for that logged value alone.
 */
export function parameterKey({ sql, source }: StatementSubject, name: string, logged?: string): string {
  const scope = /^\d+$/.test(name) ? hashOf(sql) : '';
  const replaces =
    logged === undefined ? [] : [createHash('sha256').update(logged).digest('hex').slice(0, 8)];
  return `parameter:${JSON.stringify([source?.file ?? '', scope, name, ...replaces])}`;
}

/** `$1`, or the name as it is. */
export function parameterLabel(name: string): string {
  return /^\d+$/.test(name) ? `$${name}` : name;
}

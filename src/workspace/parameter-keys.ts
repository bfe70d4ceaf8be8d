import type { StatementSubject } from '../record/subject';
import { hashOf } from '../sql/anchor';

/** `:customer` means the same all through a file, while `$1` means something else in each statement. */
export function parameterKey({ sql, source }: StatementSubject, name: string): string {
  const scope = /^\d+$/.test(name) ? hashOf(sql) : '';
  return `parameter:${JSON.stringify([source?.file ?? '', scope, name])}`;
}

/** `$1`, or the name as it is. */
export function parameterLabel(name: string): string {
  return /^\d+$/.test(name) ? `$${name}` : name;
}

// PostgreSQL's own parser, loaded on first use and given one statement at a time.
import type { Node } from 'libpg-query';
import { messageOf } from '../errors';
import type { StatementSubject } from '../record/subject';
import { bind } from './bind';
import { variablesOf } from './variables';

export type Parsed = { statements: Node[] } | { error: string; offset: number };

export async function parseSql(text: string): Promise<Parsed> {
  const { parse, hasSqlDetails } = await import('./parser');
  try {
    const { stmts = [] } = await parse(text || ' ');
    return { statements: stmts.flatMap(({ stmt }) => stmt ?? []) };
  } catch (error) {
    // An error's position counts characters, where a node's counts bytes.
    const characters = hasSqlDetails(error) ? (error.sqlDetails?.cursorPosition ?? 0) : 0;
    return { error: messageOf(error), offset: [...text].slice(0, characters).join('').length };
  }
}

/**
 * Calls `visit` with each property that holds an object, parents first. A node's type is such a key
 * (`RangeVar`), except in fields that can hold one type only (`relation`, `intoClause`, `larg`).
 */
export function walk(root: object, visit: (key: string, node: object) => void): void {
  const pending: [string, unknown][] = Object.entries(root);
  for (const [key, value] of pending) {
    if (typeof value !== 'object' || value === null) continue;
    visit(key, value);
    for (const entry of Object.entries(value)) pending.push(entry);
  }
}

/** The last part of a qualified name, if that is a word. */
export function lastName(names: readonly Node[] = []): string[] {
  const last = names.at(-1);
  return last && 'String' in last ? [last.String.sval ?? ''] : [];
}

export interface StatementTree {
  root: Node;
  /** Turns a node's `location` into a UTF-16 offset into the subject's SQL as written. */
  offsetOf(location: number): number;
}

/** Undefined where the SQL is not one statement that parses. */
export async function treeOf(subject: StatementSubject): Promise<StatementTree | undefined> {
  const bound = bind(subject.sql, { variables: variablesOf(subject), valueOf: (name) => name });
  const parsed = await parseSql(bound.text);
  const [root, second] = 'statements' in parsed ? parsed.statements : [];
  if (!root || second) return undefined;
  const bytes = Buffer.from(bound.text);
  return { root, offsetOf: (location) => bound.writtenOffset(bytes.toString('utf8', 0, location).length) };
}

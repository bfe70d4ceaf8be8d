// What the generator makes, and the scorecard runs.
import type { Draft } from './draft';

export const SUPERUSER = 'postgres';
/** It may read and write the tables, and owns none of them. */
export const APPLICATION = 'app';
export const DATABASE = 'everyday';

/** SQL for the superuser, each in a session of its own. */
export interface SetupStep {
  sql: string;
  /** The session stays open until the case ends. */
  held?: boolean;
  /** The SQLSTATE with which it must fail. */
  failsWith?: string;
  /** A standby uses the replication slot of this name, and is then stopped for good. */
  abandonedSlot?: string;
}

export interface Statement {
  sql: string;
  parameters: Record<string, string>;
}

export interface Circumstances {
  /** `SET` statements that stand before it in its file. */
  settings?: string[];
  writes?: boolean;
  /** Policies spare a superuser, so the application's role runs it. */
  needsApplicationRole?: boolean;
  needsJit?: boolean;
  /** It cannot finish within this. Its right rows are those of the reference rewrite. */
  timeoutSeconds?: number;
  /** The form in which the user has it, where PostgreSQL would not take that. */
  handedIn?: Statement;
  /** It hangs in another session, and the subject is that backend. */
  hangs?: boolean;
}

/** A statement, and the cure that shows that SQL can make it three times faster. */
export interface Recipe extends Circumstances {
  sql: string;
  cure?: string;
  rewrite?: string;
}

export interface Kind {
  name: string;
  summary: string;
  /** One of these must rank first. A sound statement has none. */
  findings: string[];
  /** Kinds that name the same stream draw the same tables, which are then built once. */
  sharedTables?: string;
  write(draft: Draft): Recipe;
}

export type Cure = { script?: string; rewrite?: Statement };

export interface Case extends Circumstances {
  kind: Kind;
  style: string;
  setup: SetupStep[];
  statement: Statement;
  referenceCure?: Cure;
}

export function fault(
  name: string,
  findings: string | string[],
  summary: string,
  write: Kind['write'],
): Kind {
  return { name, summary, findings: [findings].flat(), write };
}

export function sound(name: string, summary: string, write: Kind['write']): Kind {
  return { name, summary, findings: [], write };
}

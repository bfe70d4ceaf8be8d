// What the server knows of the tables and functions behind a plan.
import { quoteName } from './label';

export interface Column {
  name: string;
  /** As SQL spells it, without a length: `character varying`. A domain counts as its base type. */
  type: string;
  /** pg_type's `typcategory`: `A` for arrays, `E` for enums, `D` for dates and times. */
  category: string;
  notNull: boolean;
  /** It sorts by bytes, so a plain index serves `LIKE 'abc%'`. */
  byteOrder: boolean;
  /** Under row security, only a leakproof `=` can use an index. */
  leakproof: boolean;
  /** From pg_stats. A negative `distinct` is a share of the rows. */
  distinct?: number;
  nullShare?: number;
  width?: number;
}

export interface IndexKey {
  /** A column or an expression, as SQL. */
  sql: string;
  /** Absent for the type's default, and for the column's own collation. */
  operatorClass?: string;
  collation?: string;
  descending?: boolean;
  nullsFirst?: boolean;
}

export interface Named {
  schema?: string;
  name: string;
}

export interface Index extends Named {
  method: string;
  keys: IndexKey[];
  predicate?: string;
  valid: boolean;
  /** A CREATE INDEX CONCURRENTLY may still be at work on it. */
  building: boolean;
  unique: boolean;
  primary: boolean;
  options?: string[];
}

export interface ForeignKey {
  name: string;
  columns: string[];
  deferred: boolean;
}

/** Every table of a plan has these. */
export interface TableOutline extends Named {
  /** As the planner last saw it; absent if it never has. */
  rows?: number;
  /** The partitioned table at the top. */
  root?: Named & { keyColumns: string[] };
}

/** Only the tables that carry the cost have the rest. */
export interface Table extends TableOutline {
  partitioned: boolean;
  pages: number;
  toastPages: number;
  fillfactor: number;
  analyzed: boolean;
  changedSinceAnalyze: number;
  insertedSinceVacuum: number;
  secondsSinceVacuum?: number;
  deadRows: number;
  /** Row security applies to this role. */
  rowSecurity: boolean;
  policies?: { name: string; using: string }[];
  columns: Column[];
  indexes?: Index[];
  foreignKeys?: ForeignKey[];
  /** The columns of each statistics object. */
  statistics?: string[][];
}

export interface SqlFunction extends Named {
  /** Its argument types, for ALTER FUNCTION. */
  arguments: string;
  volatility: 'i' | 's' | 'v';
  /** Written in SQL or a procedural language, and not PostgreSQL's own. */
  userDefined: boolean;
  /** Its body has an INSERT, UPDATE, DELETE or nextval. */
  writes: boolean;
  /** CREATE FUNCTION, only where a table was scanned inside some function. */
  definition?: string;
}

/** Whatever keeps old row versions from being removed. */
export interface HorizonHolder {
  kind: 'session' | 'standby' | 'slot' | 'prepared';
  /** The application, the slot, or the prepared transaction's id. */
  name: string;
  /** In transactions. */
  age: number;
  pid?: number;
  role?: string;
  state?: string;
  startedAt?: string;
  seconds?: number;
  xid?: string;
  xmin?: string;
  /** From PostgreSQL 16. */
  subtransactionsOverflowed?: boolean;
}

export interface Setting {
  value: string;
  /** PostgreSQL's own default. */
  bootValue: string;
  /** pg_settings' `source`. */
  source: string;
}

export interface Catalogue {
  versionNumber: number;
  role: string;
  database: string;
  settings: Record<string, Setting | undefined>;
  /** The schema of each installed extension. */
  extensions: Record<string, string | undefined>;
  tables?: (Table | TableOutline)[];
  functions?: SqlFunction[];
  /** The oldest first. */
  holders?: HorizonHolder[];
}

/** Ready for SQL. */
export function sqlNameOf({ schema, name }: Named): string {
  return schema ? `${quoteName(schema)}.${quoteName(name)}` : quoteName(name);
}

export function columnOf(table: Table | undefined, name: string | undefined): Column | undefined {
  return table?.columns.find((column) => column.name === name);
}

export function distinctValuesOf(table: Table | undefined, column: string | undefined): number | undefined {
  const { distinct } = columnOf(table, column) ?? {};
  return (distinct && (distinct > 0 ? distinct : -distinct * (table?.rows ?? 0))) || undefined;
}

/** By autovacuum's own default for analyzing a table again. */
export function isStale({ analyzed, changedSinceAnalyze, rows = 0 }: Table): boolean {
  return !analyzed || changedSinceAnalyze > 50 + 0.1 * rows;
}

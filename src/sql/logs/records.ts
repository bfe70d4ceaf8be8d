// Logs in which a statement is a field: csvlog, jsonlog, and the objects that ORMs print.
//   { method: 'select', bindings: [ 2 ], sql: 'select "id" from "parcels" where "id" = ?' }
//   "query" => "select "id" from "parcels" where "id" = ?"         Laravel's dump()
import { unquote } from '../tokens';
import { type Binds, bindsFitting, bindsMember } from './binds';
import { matchAt } from './lines';
import { type Literal, literalAt, LiteralReader } from './literals';

/** A statement with its values, or an entry of the server's log as it would read on stderr. */
export type LogRecord = { sql: string; binds?: Binds } | { serverEntry: string };

export interface Records {
  records: LogRecord[];
  end: number;
}

/** A spreadsheet may have saved it with another separator. */
const CSV_START =
  /"?\d{4}-\d\d-\d\d [\d:.]+(?: [\w+-]+)?"?([,;\t])(?=(?:(?:"[^"]*"|[^",;\t\n]*)\1){2}\d+\1)/y;
const CSV_COLUMNS = { message: 13, detail: 14, context: 18, statement: 19 };
const OBJECT_START = /[ \t]*(?=(?:\[\s*)?\{)/y;
const DUMP =
  /[ \t]*"query" => "(?:""\r?\n((?:(?!""")[^]){0,99999})""|(.*))"\s*"bindings" => (?:\[\]|array:(\d+) \[)/y;
const DUMPED_VALUE = /[ \t]*\r?\n( +)\d+ => (.*)(?:\r?\n\1[ }].*){0,999}/y;

function serverEntry(field: (name: keyof typeof CSV_COLUMNS) => Literal): LogRecord {
  const lines = (['message', 'detail', 'context', 'statement'] as const).flatMap((name) => {
    const value = field(name);
    const label = name === 'message' ? 'LOG' : name.toUpperCase();
    return typeof value === 'string' && value ? [`${label}:  ${value.replaceAll('\n', '\n\t')}`] : [];
  });
  return { serverEntry: lines.join('\n') };
}

function csvAt(text: string, at: number): Records | undefined {
  const separator = matchAt(CSV_START, text, at)?.[1];
  if (!separator) return undefined;
  const pattern = new RegExp(`("[^"]*(?:""[^"]*)*"|[^${separator}\\r\\n]*)(${separator}?)`, 'y');
  const fields: string[] = [];
  let end = at;
  for (let more = true; more;) {
    const [whole = '', field = '', after] = matchAt(pattern, text, end) ?? [];
    fields.push(unquote(field));
    end += whole.length;
    more = after === separator;
  }
  return { records: [serverEntry((name) => fields[CSV_COLUMNS[name]])], end };
}

function recordsIn(literal: Literal): LogRecord[] {
  if (Array.isArray(literal)) return literal.flatMap(recordsIn);
  if (!(literal instanceof Map)) return [];
  if (literal.has('error_severity')) return [serverEntry((name) => literal.get(name))];
  const sql = literal.get('sql') ?? literal.get('query');
  if (typeof sql !== 'string') return [...literal.values()].flatMap(recordsIn);
  const member = bindsMember(literal);
  // Prisma's are JSON inside a string.
  const list = typeof member === 'string' ? literalAt(member, 0)?.literal : member;
  return [{ sql, binds: bindsFitting(sql, list) }];
}

function objectAt(text: string, at: number): Records | undefined {
  if (!matchAt(OBJECT_START, text, at)) return undefined;
  const reader = new LiteralReader(text, at);
  const literal = reader.read();
  return { records: reader.broken ? [] : recordsIn(literal), end: reader.at };
}

/** dump() escapes nothing, and prints a Carbon date with its Unix time. */
function dumpedValue(written: string): Literal {
  if (written.startsWith('"')) return written === '"""' ? undefined : written.trimEnd().slice(1, -1);
  const seconds = /^[\w\\]+ @(\d{1,11}) /.exec(written)?.[1];
  return seconds ? new Date(1000 * Number(seconds)).toISOString() : literalAt(written, 0)?.literal;
}

function dumpAt(text: string, at: number): Records | undefined {
  const [whole, lines, line, count = '0'] = matchAt(DUMP, text, at) ?? [];
  if (!whole) return undefined;
  const values: Literal[] = [];
  let end = at + whole.length;
  for (
    let match;
    values.length < Number(count) && (match = matchAt(DUMPED_VALUE, text, end));
    end += match[0].length
  ) {
    values.push(dumpedValue(match[2] ?? ''));
  }
  const sql = line ?? lines?.replace(/\\n(?=\r?$)/gm, '') ?? '';
  return { records: [{ sql, binds: bindsFitting(sql, values) }], end };
}

/** `at` is the start of a line. */
export function recordsAt(text: string, at: number): Records | undefined {
  return csvAt(text, at) ?? objectAt(text, at) ?? dumpAt(text, at);
}

// Values that stand on lines of their own, before or after their statement:
//   DETAIL:  Parameters: $1 = 'abc', $2 = NULL                     PostgreSQL
//   ... binding parameter (1:INTEGER) <- [2]                       Hibernate
//   Params: ["2",true]                                             Prisma
//   ... [generated in 0.00039s] {'id_1': 2}                        SQLAlchemy
//   @__id_0='2', @__ids_1={ '2', '5' } (DbType = Object)           EF Core
import { unquote } from '../tokens';
import { type Bind, type Binds, bindsFitting, bindsOf } from './binds';
import { endOfLine, headOfLine, nextLine } from './lines';
import { type Literal, literalAt } from './literals';

export interface Found {
  binds?: Binds;
  end: number;
}

const SERVER_LIST = /: +(?=\$1 = (?:'|NULL))/;
const SERVER_VALUE = /(?:, )?\$(\d+) = (NULL|'[^']*(?:''[^']*)*')/y;
const HIBERNATE = /binding parameter (?:\((\d+):(\w+)\) <-|\[(\d+)\] as \[(\w+)\] -) \[/;
const HIBERNATE_END = /\][ \t]*$/gm;
const HIBERNATE_TYPES: Record<string, Bind['type']> = {
  NUMERIC: 'numeric',
  DECIMAL: 'numeric',
  DOUBLE: 'float8',
};
const LABEL =
  /(?:(?<!-- )\b(?:params|parameters|bindings):|knex:bindings|\[(?:generated in|cached since|no key|raw sql|caching|dialect|insertmany)[^\]]*\]|sqlalchemy\.engine\.base\.Engine)\s+(?=[[({])/i;
const EF_NAME = /(?:^|, |^\s*-- )[@$]?(\w+)=(?=['{]|NULL)/gm;
const EF_FACETS = /(?: \(\w+ = [^()]*\))*\s*$/;

/** The server starts each further line of a value with a tab. */
export function serverBinds(text: string, from: number): Found | undefined {
  const label = SERVER_LIST.exec(headOfLine(text, from));
  if (!label) return undefined;
  const entries: [string, Literal][] = [];
  let end = (SERVER_VALUE.lastIndex = from + label.index + label[0].length);
  for (let match; (match = SERVER_VALUE.exec(text)); end = SERVER_VALUE.lastIndex) {
    const [, name = '', value = ''] = match;
    entries.push([name, value === 'NULL' ? null : unquote(value).replaceAll('\n\t', '\n')]);
  }
  return { binds: bindsOf(entries), end };
}

function hibernateBinds(text: string, from: number): Found | undefined {
  const binds = new Map<string, Bind>();
  let end: number | undefined;
  for (let at = from, match; (match = HIBERNATE.exec(headOfLine(text, at))); at = nextLine(text, end)) {
    const [name = '', type = ''] = match.slice(1).filter(Boolean);
    const start = (HIBERNATE_END.lastIndex = at + match.index + match[0].length);
    end = HIBERNATE_END.exec(text)?.index ?? text.length;
    const written = text.slice(start, end);
    // Java prints an array of bytes, and an object with no text, by its address.
    if (binds.has(name) || end === text.length || /^[\w.$[;]+@[\da-f]{5,8}$/.test(written)) continue;
    const value = type === 'ARRAY' ? written.replace(/^\[(.*)\]$/, '{$1}') : written;
    binds.set(name, { value: value === 'null' ? null : value, type: HIBERNATE_TYPES[type] });
  }
  return end === undefined ? undefined : { binds, end };
}

function labelledBinds(text: string, from: number, sql: string): Found | undefined {
  const label = LABEL.exec(headOfLine(text, from));
  const read = label && literalAt(text, from + label.index + label[0].length);
  return read ? { binds: bindsFitting(sql, read.literal), end: read.end } : undefined;
}

/** `from` is the start of the line after the statement. */
export function bindsBelow(text: string, from: number, sql: string): Found | undefined {
  const found = serverBinds(text, from) ?? hibernateBinds(text, from) ?? labelledBinds(text, from, sql);
  return found && { ...found, end: endOfLine(text, found.end) };
}

export function startsBinds(line: string): boolean {
  return [SERVER_LIST, HIBERNATE, LABEL].some((pattern) => pattern.test(line));
}

/** EF Core escapes nothing, and prints `'?'` unless sensitive data is logged. */
export function entityFrameworkBinds(list: string): Binds {
  const [, ...parts] = list.split(EF_NAME);
  const entries: [string, Literal][] = [];
  for (let at = 0; at < parts.length; at += 2) {
    const written = (parts[at + 1] ?? '').replace(EF_FACETS, '');
    const items = /^\{ (.*) \}$/
      .exec(written)?.[1]
      ?.split(/(?<='|NULL), /)
      .filter(Boolean);
    entries.push([parts[at] ?? '', items ? items.map(entityFrameworkValue) : entityFrameworkValue(written)]);
  }
  return bindsOf(entries);
}

function entityFrameworkValue(written: string): Literal {
  if (written === 'NULL') return null;
  const value = written === "'?'" ? undefined : /^'(.*)'$/s.exec(written)?.[1];
  // A DateOnly is printed month first, whatever the server's DateStyle.
  return value?.replace(/^(\d\d)\/(\d\d)\/(\d{4})$/, '$3-$1-$2').replace(/^0x(?=[\dA-F]+$)/, '\\x');
}

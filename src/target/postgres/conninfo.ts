// libpq's two spellings of a connection:
//   postgresql://app:secret@db1:5432,db2/shop?sslmode=require
//   host=db1 dbname=shop password='it\'s'
// No message here quotes the text, which may hold a password.
import { Failure } from '../../errors';

export type Conninfo = Partial<Record<string, string>>;

const URL_SCHEME = /^postgres(ql)?:\/\//;

export function parseConninfo(text: string): Conninfo {
  const trimmed = text.trim();
  if (URL_SCHEME.test(trimmed)) return parseUrl(trimmed.replace(URL_SCHEME, ''));
  if (/^[\w+:-]+:\/\//.test(trimmed)) throw malformed('a URL must start with postgresql://');
  if (trimmed.includes('=')) return parsePairs(trimmed);
  if (/:.*@/.test(trimmed)) throw malformed('a URL must start with postgresql://');
  return trimmed ? { dbname: trimmed } : {};
}

function parsePairs(text: string): Conninfo {
  const pair = /\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(?!')((?:[^\s\\]|\\.)*))/sy;
  const conninfo: Conninfo = {};
  while (pair.lastIndex < text.length) {
    const [, key, quoted, bare] = pair.exec(text) ?? [];
    if (!key)
      throw malformed('each part must be key=value, with single quotes around a value that has spaces');
    conninfo[key] = (quoted ?? bare ?? '').replace(/\\(.)/gs, '$1');
  }
  return conninfo;
}

function parseUrl(rest: string): Conninfo {
  const parts = /^(?:([^:/]*)(?::([^/]*))?@(?=[^@=/]*(?:[/?]|$)))?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s.exec(
    rest,
  );
  const [, user, password, authority = '', dbname, query = ''] = parts ?? [];
  const servers = authority.split(',').map((server) => /^(?:\[(.*)\]|([^:]*))(?::(\d*))?$/.exec(server));
  if (servers.includes(null) || dbname?.includes('@')) {
    throw malformed('the host or port is not valid (in a password, write / as %2F, ? as %3F and @ as %40)');
  }
  const host = servers.map((server) => server?.[1] ?? server?.[2]).join(',');
  const port = servers.map((server) => server?.[3]).join(',');
  const conninfo: Conninfo = {};
  for (const [key, value] of Object.entries({ user, password, host, port, dbname })) {
    if (value) conninfo[key] = decode(value);
  }
  for (const parameter of query.split('&').filter(Boolean)) {
    const [, key, value = ''] = /^(\w+)=(.*)$/s.exec(parameter) ?? [];
    if (!key) throw malformed('each parameter after ? must be key=value');
    if (key === 'ssl' && value === 'true') conninfo.sslmode = 'require';
    else conninfo[key] = decode(value);
  }
  return conninfo;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw malformed('it has a % that starts no escape (write % itself as %25)');
  }
}

function malformed(reason: string): Failure {
  return new Failure('input', `The database's connection string cannot be read: ${reason}.`);
}

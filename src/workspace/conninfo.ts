// Takes the password out of a connection string, so that the rest may be kept in settings.
import { Failure } from '../errors';
import { parseConninfo } from '../target/postgres/conninfo';

const IN_AUTHORITY = /^(\w+:\/\/[^:/]*):[^/]*@(?=[^@=/]*(?:[/?]|$))/s;
const IN_QUERY = /(?<=[?&])password=[^&]*&?/g;
const PAIR = /(\w+)\s*=\s*(?:'(?:\\.|[^'\\])*'|(?:\\.|[^\s\\])*)\s*/gs;

function withoutPassword(text: string): string {
  if (/^\w+:\/\//.test(text))
    return text.replace(IN_AUTHORITY, '$1@').replace(IN_QUERY, '').replace(/[?&]$/, '');
  return text.replace(PAIR, (pair, key) => (key === 'password' ? '' : pair)).trim();
}

/** Throws Failure('input') for a string that cannot be read, or that would still hold a secret. */
export function splitPassword(typed: string): { conninfo: string; password?: string } {
  const { password } = parseConninfo(typed);
  const conninfo = withoutPassword(typed.trim());
  const left = parseConninfo(conninfo);
  if (left.password !== undefined || left.sslpassword !== undefined) {
    const key = left.password === undefined ? 'sslpassword' : 'the password';
    throw new Failure('input', `Leave out ${key}: this string is kept in settings, which hold no secrets.`);
  }
  return { conninfo, password };
}

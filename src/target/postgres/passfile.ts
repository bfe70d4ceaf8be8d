// ~/.pgpass, whose lines read `host:port:database:user:password`, with * for anything.
import { readFile, stat } from 'node:fs/promises';
import { ignore } from '../waiting';

export interface Lookup {
  password?: string;
  /** libpq passes over a file that others can read. */
  tooOpen?: boolean;
}

export async function lookUpPassword(
  file: string,
  wanted: { hosts: string[]; port: number; dbname: string; user: string },
): Promise<Lookup> {
  const text = await readFile(file, 'utf8').catch(ignore);
  if (text === undefined) return {};
  if (process.platform !== 'win32' && (await stat(file)).mode & 0o077) return { tooOpen: true };
  const accepted = [wanted.hosts, [String(wanted.port)], [wanted.dbname], [wanted.user]];
  const unescape = (field = ''): string => field.replace(/\\(.)/g, '$1');
  for (const line of text.split(/\r?\n/).filter((each) => !each.startsWith('#'))) {
    const fields = [...`${line}:`.matchAll(/((?:[^:\\]|\\.)*):/g)].map((match) => match[1]);
    const matches = accepted.every(
      (values, at) => fields[at] === '*' || values.includes(unescape(fields[at])),
    );
    if (matches && fields[4]) return { password: unescape(fields[4]) };
  }
  return {};
}

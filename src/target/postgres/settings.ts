// Connection settings by libpq's rules: the string first, then its service, then PG* variables.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { Failure } from '../../errors';
import { homeOf } from '../local';
import { ignore } from '../waiting';
import { parseConninfo, type Conninfo } from './conninfo';

const VARIABLES = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  passfile: 'PGPASSFILE',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
  channel_binding: 'PGCHANNELBINDING',
  gssencmode: 'PGGSSENCMODE',
  require_auth: 'PGREQUIREAUTH',
  sslmode: 'PGSSLMODE',
  sslrootcert: 'PGSSLROOTCERT',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslcrl: 'PGSSLCRL',
  sslpassword: '',
} as const;

/** libpq's other keywords, and those that ORMs add to URLs. None changes what is reached, or how safely. */
const IGNORED =
  /^(service|client_encoding|fallback_application_name|keepalives\w*|tcp_user_timeout|load_balance_hosts|ssl(compression|sni|negotiation)|ssl_m(in|ax)_protocol_version|m(in|ax)_protocol_version|krbsrvname|gss(lib|delegation)|schema|pgbouncer|connection_limit|pool_timeout)$/;

const CHOICES = {
  sslmode: ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'],
  channel_binding: ['disable', 'prefer', 'require'],
  gssencmode: ['disable', 'prefer'],
  target_session_attrs: ['any', 'read-write', 'read-only', 'primary', 'standby', 'prefer-standby'],
} as const;

export type Settings = Partial<Record<keyof typeof VARIABLES, string>> & {
  sslmode: string;
  passfile: string;
};

export async function readSettings(db: string | undefined, env: NodeJS.ProcessEnv): Promise<Settings> {
  const given = parseConninfo(db ?? '');
  const service = given.service ?? env.PGSERVICE;
  const merged = { ...(service ? await readService(service, env) : {}), ...given };
  const unknown = Object.keys(merged).find((key) => !Object.hasOwn(VARIABLES, key) && !IGNORED.test(key));
  if (unknown) throw new Failure('input', `"${unknown}" is not a connection option that pgplumb knows.`);

  const values: Conninfo = {};
  for (const [key, variable] of Object.entries(VARIABLES))
    values[key] = (merged[key] ?? env[variable]) || undefined;
  for (const [key, choices] of Object.entries<readonly string[]>(CHOICES)) {
    if (values[key] && !choices.includes(values[key])) {
      throw new Failure('input', `${key} must be one of ${choices.join(', ')}.`);
    }
  }
  if (values.port?.split(',').some((port) => !/^\d*$/.test(port) || Number(port) > 65535)) {
    throw new Failure('input', "The database's port must be a number up to 65535.");
  }
  return {
    ...values,
    sslmode: values.sslmode ?? (values.sslrootcert === 'system' ? 'verify-full' : 'prefer'),
    passfile: values.passfile ?? userFile(env, '.pgpass', 'pgpass.conf'),
  };
}

/** Where libpq keeps one of a user's files. */
export function userFile(env: NodeJS.ProcessEnv, unixName: string, windowsName: string): string {
  if (process.platform === 'win32') return path.join(env.APPDATA ?? homeOf(env), 'postgresql', windowsName);
  return path.join(homeOf(env), unixName);
}

async function readService(name: string, env: NodeJS.ProcessEnv): Promise<Conninfo> {
  const files = [
    env.PGSERVICEFILE ?? userFile(env, '.pg_service.conf', '.pg_service.conf'),
    path.join(env.PGSYSCONFDIR ?? '/etc/postgresql-common', 'pg_service.conf'),
  ];
  for (const file of files) {
    const lines = ((await readFile(file, 'utf8').catch(ignore)) ?? '').split('\n').map((line) => line.trim());
    const start = lines.indexOf(`[${name}]`);
    if (start < 0) continue;
    const service: Conninfo = {};
    for (const line of lines.slice(start + 1)) {
      if (line.startsWith('[')) break;
      const [, key, value] = /^(\w+)\s*=\s*(.*)$/.exec(line) ?? [];
      if (key) service[key] ??= value;
    }
    return service;
  }
  throw new Failure('input', `The service "${name}" is not defined in ${files.join(' or ')}.`);
}

// Connection settings by libpq's rules: the string first, then its service, then PG* variables.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { Failure } from '../../errors';
import { NEEDS } from '../../record/needs';
import { quoteName } from '../../sql/tokens';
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
  search_path: '',
} as const;

const CHOOSE_SERVER = ['PGHOST', 'PGHOSTADDR', 'PGPORT', 'PGSERVICE'];

/** libpq's other keywords, and those that ORMs add to URLs. None changes which server is reached, or how safely. */
const IGNORED =
  /^(service|client_encoding|fallback_application_name|keepalives\w*|tcp_user_timeout|load_balance_hosts|ssl(compression|sni|negotiation)|ssl_m(in|ax)_protocol_version|m(in|ax)_protocol_version|krbsrvname|gss(lib|delegation)|schema|currentSchema|pgbouncer|connection_limit|pool_timeout)$/;

const CHOICES = {
  sslmode: ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'],
  channel_binding: ['disable', 'prefer', 'require'],
  gssencmode: ['disable', 'prefer'],
  target_session_attrs: ['any', 'read-write', 'read-only', 'primary', 'standby', 'prefer-standby'],
} as const;

export type Settings = Partial<Record<keyof typeof VARIABLES, string>> & {
  sslmode: string;
  passfile: string;
  /** Variables that are set, and were passed over because they name another server. */
  strayVariables: string[];
};

/** `elsewhere`: the target names an SSH host or a container, and the environment may not lead away from it. */
export async function readSettings(
  db: string | undefined,
  environment: NodeJS.ProcessEnv,
  elsewhere = false,
): Promise<Settings> {
  const given = parseConninfo(db ?? '');
  const strayVariables = elsewhere ? strayVariablesIn(environment, given) : [];
  const env = { ...environment, ...Object.fromEntries(strayVariables.map((name) => [name, undefined])) };
  const service = given.service ?? env.PGSERVICE;
  const merged = { ...(service ? await readService(service, env) : {}), ...given };
  // Prisma names one schema, exactly. JDBC gives a list, as SQL spells it.
  merged.search_path ??= merged.schema ? quoteName(merged.schema) : merged.currentSchema;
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
    strayVariables,
  };
}

/** Where the variables name a server, their user and password belong to it, unless the string names one too. */
function strayVariablesIn(env: NodeJS.ProcessEnv, given: Conninfo): string[] {
  const choosing = CHOOSE_SERVER.filter((name) => env[name]);
  if (choosing.length === 0 || given.host || given.hostaddr || given.service) return choosing;
  const others = Object.values(VARIABLES).filter((name) => env[name] && name !== 'PGPASSFILE');
  return [...new Set([...choosing, ...others])];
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

/** A sentence for the end of an error, where the user may have counted on those variables. */
export function strayNote({ strayVariables }: Settings): string {
  if (strayVariables.length === 0) return '';
  return ` Behind SSH or in a container, the environment does not choose the server, so pgplumb passed over ${strayVariables.join(', ')}. ${NEEDS.database} to use it.`;
}

// Picks the first route on which a suitable server answers, and learns what that server is.
import { Failure, messageOf, Unavailable } from '../../errors';
import { OWN_QUERY_TIMEOUT_MS } from '../limits';
import type { Backend } from '../processes';
import type { TargetRuntime } from '../transport';
import { ahead } from '../waiting';
import type { Connection } from './connection';
import { Login, Unreachable } from './login';
import type { Route } from './routes';
import { strayNote, type Settings } from './settings';
import { readServerTimeouts } from './timeouts';
import type { ServerRules } from './transaction';

interface Server {
  version: string;
  versionNumber: number;
  superuser: boolean;
  standby: boolean;
  readOnly: boolean;
  rules: ServerRules;
  backend: Backend;
}

const ABOUT_SERVER = `
  SELECT current_setting('server_version') AS version, current_setting('server_version_num') AS number,
    current_setting('is_superuser') AS superuser, current_setting('transaction_read_only') AS read_only,
    current_setting('server_encoding') AS encoding,
    pg_is_in_recovery() AS standby, version() AS build, pg_backend_pid() AS pid`;
const ABOUT_BACKEND = `${ABOUT_SERVER}, extract(epoch FROM backend_start) AS started, client_port
  FROM (SELECT) AS one LEFT JOIN pg_catalog.pg_stat_activity ON pid = pg_backend_pid()`;

const SUITS: Record<string, (server: Server) => boolean> = {
  primary: (server) => !server.standby,
  standby: (server) => server.standby,
  'read-write': (server) => !server.readOnly,
  'read-only': (server) => server.readOnly,
};

export async function findServer(
  routes: readonly Route[],
  settings: Settings,
  runtime: TargetRuntime,
): Promise<{ login: Login; connection: Connection; server: Server }> {
  const wanted = settings.target_session_attrs ?? 'any';
  const reasons = new Map<string, string>();
  for (const kind of wanted === 'prefer-standby' ? ['standby', 'any'] : [wanted]) {
    for (const route of routes) {
      const login = new Login(route, settings, runtime);
      try {
        const connection = await login.open();
        const server = await describeServer(connection);
        if (SUITS[kind]?.(server) ?? true) return { login, connection, server };
        await connection.close();
        reasons.set(route.description, `it is not ${kind}`);
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        reasons.set(route.description, messageOf(error));
      }
    }
  }
  const tried = [...reasons].map(([where, reason]) => `${where} (${reason})`).join(' or ');
  throw new Failure(
    'connection',
    `PostgreSQL could not be reached at ${tried}. Check that it is running, and the host and port in the connection string.${strayNote(settings)}`,
  );
}

async function describeServer(connection: Connection): Promise<Server> {
  const timeouts = ahead(readServerTimeouts(connection));
  const { rows } = await connection.query(ABOUT_BACKEND, [], OWN_QUERY_TIMEOUT_MS).catch((error: unknown) => {
    // Some servers keep pg_stat_activity from ordinary roles.
    if (error instanceof Unavailable) return connection.query(ABOUT_SERVER, [], OWN_QUERY_TIMEOUT_MS);
    throw error;
  });
  const [row = {}] = rows;
  const versionNumber = Number(row.number);
  return {
    version: row.version?.split(' ')[0] ?? '',
    versionNumber,
    superuser: row.superuser === 'on',
    standby: row.standby === 't',
    readOnly: row.read_only === 'on',
    rules: {
      checksClient: versionNumber >= 140000 && /linux/.test(row.build ?? ''),
      holdsRawBytes: row.encoding === 'SQL_ASCII',
      timeouts: await timeouts,
    },
    backend: {
      pid: Number(row.pid),
      startedAt: row.started ? Number(row.started) : undefined,
      clientPort: Number(row.client_port) > 0 ? Number(row.client_port) : undefined,
    },
  };
}

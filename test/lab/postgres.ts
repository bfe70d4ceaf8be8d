// A throwaway PostgreSQL cluster on loopback.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { appendFile, chown, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { condaPackage } from './conda';
import { LAB_PASSWORD } from './password';
import {
  findProgram,
  freePort,
  IS_ROOT,
  type Program,
  runProgram,
  startProgram,
  waitUntilReady,
} from './processes';
import { scratchFolder } from './scratch';
import { queryOnce, settingLines, type Sql } from './sql';

export const CONDA_VERSIONS = [13, 14, 15, 16, 17, 18];

export interface PostgresOptions {
  /** A major version from conda-forge. Without it, the system's server. */
  version?: number;
  /** Extensions from conda-forge for that version, such as `pgvector`. */
  extensions?: string[];
  settings?: Record<string, string | number>;
  /** Lines for pg_hba.conf. They come before the defaults, which trust the private socket and ask on 127.0.0.1. */
  hba?: string[];
  /** Files to put in the data folder, private to the server: `server.key`, `pg_ident.conf`... */
  files?: Record<string, string>;
  /** Added to the server's environment, such as LOCPATH. */
  env?: NodeJS.ProcessEnv;
  /** Starts as a streaming standby of this cluster. */
  standbyOf?: Postgres;
}

export interface Postgres {
  port: number;
  socketDir: string;
  dataDir: string;
  binDir: string;
  /** The superuser `postgres`, by TCP. Its password, `LAB_PASSWORD`, is in PGPASSWORD. */
  url: string;
  /** The same by Unix socket, as key=value. */
  socketConninfo: string;
  sql: Sql;
  pid(): number;
  log(): string;
  /** A fast shutdown and a start, on the same port. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

/** The programs of the newest server that Debian's or Ubuntu's packages installed, or else of the one on PATH. */
export function systemPostgres(): string | undefined {
  const root = '/usr/lib/postgresql';
  const packaged = (existsSync(root) ? readdirSync(root) : [])
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => path.join(root, version, 'bin'))
    .find((binDir) => existsSync(path.join(binDir, 'initdb')));
  const onPath = findProgram('initdb');
  return packaged ?? (onPath && path.dirname(realpathSync(onPath)));
}

/** Who servers run as. PostgreSQL and pgbouncer refuse to run as root. */
export function serverAccount(): { uid: number; gid: number } | undefined {
  if (!IS_ROOT) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

export async function startPostgres(options: PostgresOptions = {}): Promise<Postgres> {
  const binDir = options.standbyOf?.binDir ?? (await binariesOf(options));
  const scratch = await scratchFolder('postgres');
  const dataDir = path.join(scratch.path, 'data');
  const account = serverAccount();
  const asServer = {
    ...account,
    cwd: scratch.path,
    env: { PATH: process.env.PATH, LC_ALL: 'C', ...options.env },
  };
  if (account) await chown(scratch.path, account.uid, account.gid);

  if (options.standbyOf) {
    const args = ['-d', options.standbyOf.socketConninfo, '-D', dataDir, '-R', '-N', '-c', 'fast'];
    await runProgram(path.join(binDir, 'pg_basebackup'), args, asServer);
  } else {
    const args = [
      '-D',
      dataDir,
      '-U',
      'postgres',
      '-A',
      'scram-sha-256',
      '-E',
      'UTF8',
      '--no-locale',
      '--no-sync',
    ];
    const passwordFile = path.join(scratch.path, 'password');
    await writeServerFile(passwordFile, LAB_PASSWORD);
    await runProgram(path.join(binDir, 'initdb'), [...args, '--pwfile', passwordFile], asServer);
  }

  const port = await freePort();
  await configure(dataDir, {
    ...options,
    settings: {
      port,
      listen_addresses: '127.0.0.1',
      unix_socket_directories: scratch.path,
      unix_socket_permissions: '0700',
      fsync: 'off',
      ...options.settings,
    },
  });

  const sql: Sql = (text, values) => queryOnce({ host: scratch.path, port }, text, values);
  let server: Program;
  const start = async () => {
    server = startProgram(path.join(binDir, 'postgres'), ['-D', dataDir], {
      ...asServer,
      stopSignal: 'INT',
    });
    await waitUntilReady('PostgreSQL', server, () => runProgram(path.join(binDir, 'pg_isready'), ready));
  };
  const ready = ['-h', scratch.path, '-p', String(port), '-U', 'postgres'];
  await start();

  return {
    port,
    socketDir: scratch.path,
    dataDir,
    binDir,
    url: `postgresql://postgres@127.0.0.1:${port}/postgres`,
    socketConninfo: `host=${scratch.path} port=${port} user=postgres dbname=postgres`,
    sql,
    pid: () => server.pid,
    log: () => server.output(),
    async restart() {
      await server.stop();
      await start();
    },
    async stop() {
      await server.stop();
      await scratch.remove();
    },
  };
}

async function binariesOf({ version, extensions = [] }: PostgresOptions): Promise<string> {
  if (version) return path.join(await condaPackage('postgresql', String(version), ...extensions), 'bin');
  const binDir = systemPostgres();
  if (!binDir) throw new Error('No PostgreSQL server is installed. Install the package postgresql.');
  return binDir;
}

async function configure(
  dataDir: string,
  { settings = {}, hba = [], files }: PostgresOptions,
): Promise<void> {
  await appendFile(path.join(dataDir, 'postgresql.conf'), settingLines(settings));

  const usual = [
    'local all all trust',
    'local replication all trust',
    'host all all 127.0.0.1/32 scram-sha-256',
  ];
  for (const [name, text] of Object.entries({
    'pg_hba.conf': [...hba, ...usual, ''].join('\n'),
    ...files,
  })) {
    await writeServerFile(path.join(dataDir, name), text);
  }
}

/** Writes a file that only the servers' account can read. */
export async function writeServerFile(file: string, text: string): Promise<void> {
  await writeFile(file, text, { mode: 0o600 });
  const account = serverAccount();
  if (account) await chown(file, account.uid, account.gid);
}

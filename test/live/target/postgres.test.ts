import { chmod, readFile, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { Unavailable } from '../../../src/errors';
import { startPostgres } from '../../lab/postgres';
import { freePort, runProgram } from '../../lab/processes';
import { scratchFolder } from '../../lab/scratch';
import { startSshd } from '../../lab/sshd';
import { execute, failure, forThisTest, open, shared, statement, user, valueOf } from './harness';

const PASSWORD = "p@ss: w/o'rd\\é";
const ME = userInfo().username;

const folder = shared(async () => {
  const scratch = await scratchFolder('libpq');
  const openssl = (line: string) => runProgram('openssl', line.split(' '), { cwd: scratch.path });
  const request = (name: string, subject: string, rest = '') =>
    openssl(
      `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout ${name}.key -out ${name}.crt -subj /CN=${subject}${rest}`,
    );
  await Promise.all([request('ca', 'authority'), request('stranger', 'stranger')]);
  await request('server', 'db.test', ' -CA ca.crt -CAkey ca.key -addext subjectAltName=DNS:db.test');
  await request('client', 'certified', ' -CA ca.crt -CAkey ca.key');
  return { path: scratch.path, stop: scratch.remove };
});
const file = (name: string) => path.join(folder.path, name);

const postgres = shared(async () => {
  const names = ['ca.crt', 'server.crt', 'server.key'];
  const server = await startPostgres({
    settings: { ssl: 'on', ssl_ca_file: 'ca.crt' },
    files: Object.fromEntries(
      await Promise.all(names.map(async (name) => [name, await readFile(file(name), 'utf8')])),
    ),
    hba: [
      ...(ME === 'postgres' ? [] : [`local all ${ME} peer`]),
      'host all trusted,typo 127.0.0.1/32 trust',
      'local all app scram-sha-256',
      'host all app 127.0.0.1/32 scram-sha-256',
      'host all legacy 127.0.0.1/32 md5',
      'hostssl all certified 127.0.0.1/32 cert',
      'hostnossl all encrypted 127.0.0.1/32 reject',
      'hostssl all clear 127.0.0.1/32 reject',
    ],
  });
  const password = `PASSWORD $$${PASSWORD}$$`;
  await server.sql(`CREATE USER app ${password}; CREATE USER trusted; CREATE USER certified; CREATE USER encrypted; CREATE USER clear;
    CREATE USER single CONNECTION LIMIT 1; ${ME === 'postgres' ? '' : `CREATE USER "${ME}";`}
    SET password_encryption = md5; CREATE USER legacy ${password}`);
  return server;
});
const plain = shared(startPostgres);
const at = (rest: string, port = postgres.port) => `host=127.0.0.1 port=${port} dbname=postgres ${rest}`;
const userOf = async (db: string | undefined, options?: Parameters<typeof open>[1]) =>
  valueOf(await open({ db }, options), 'current_user');

describe('spellings', () => {
  test('a URL, with SCRAM', async () => {
    expect(
      await userOf(`postgres://app:${encodeURIComponent(PASSWORD)}@127.0.0.1:${postgres.port}/postgres`),
    ).toBe('app');
  });

  test('key=value, with md5', async () => {
    expect(await userOf(at(`user = legacy password='${PASSWORD.replace(/['\\]/g, '\\$&')}'`))).toBe('legacy');
  });

  test('PG* variables, which the string overrides', async () => {
    const env = {
      PGHOST: '127.0.0.1',
      PGPORT: `${postgres.port}`,
      PGUSER: 'app',
      PGPASSWORD: PASSWORD,
      PGDATABASE: 'template1',
      PGOPTIONS: '-c work_mem=7MB',
    };
    const who =
      "concat_ws(' ', current_user, current_database(), current_setting('work_mem'), current_setting('application_name'))";
    expect(await valueOf(await open({}, { env }), who)).toBe('app template1 7MB pgplumb');
    expect(await valueOf(await open({ db: 'postgres' }, { env }), who)).toBe('app postgres 7MB pgplumb');
  });

  test('a service, with .pgpass, which must be private', async () => {
    await writeFile(
      file('.pg_service.conf'),
      `[other]\nport=1\n\n# ours\n[shop]\r\n${at('user=app').replaceAll(' ', '\r\n')}\n`,
    );
    const lines = [
      '*:*:*:legacy:no',
      `127.0.0.1:${postgres.port}:*:app:${PASSWORD.replace(/[:\\]/g, '\\$&')}`,
    ];
    await writeFile(file('.pgpass'), lines.join('\n'), { mode: 0o600 });
    const env = { HOME: folder.path, PGPASSWORD: '' };
    expect(await userOf('service=shop', { env })).toBe('app');
    expect(await userOf(undefined, { env: { ...env, PGSERVICE: 'shop', PGUSER: 'overridden' } })).toBe('app');
    await chmod(file('.pgpass'), 0o644);
    await expect(userOf('service=shop', { env })).rejects.toMatchObject(failure('connection', /chmod 600/));
    await expect(userOf('service=typo', { env })).rejects.toMatchObject(
      failure('input', /"typo" is not defined/),
    );
  });

  test('a socket with peer authentication, here and over SSH, with no user named', async () => {
    const db = `postgresql:///postgres?host=${postgres.socketDir}&port=${postgres.port}`;
    expect(await userOf(db)).toBe(ME);
    const sshd = await forThisTest(startSshd());
    expect(await valueOf(await open({ ...sshd.target(postgres), db }), 'current_user')).toBe(ME);
  });
});

describe('refusals', () => {
  test('a password is asked for once for both connections, and again when it was wrong', async () => {
    const { prompts, requests } = user({ secrets: ['wrong', PASSWORD] });
    expect(await userOf(at('user=app'), { prompts })).toBe('app');
    expect(requests.map(({ retry }) => retry)).toEqual([false, true]);
  });

  test('a wrong password is one message, without the password', async () => {
    const error = await open({ db: at('user=app password=hunter2') }).catch((caught) => caught);
    expect(error).toMatchObject(failure('connection', /rejected the password for app/));
    expect(error.message).not.toContain('hunter2');
  });

  test.each([
    ["user=app password=''", /wants a password for app/],
    ['user=postgres dbname=typo', /database "typo" does not exist/],
    ['user=typo', /role "typo" does not exist/],
    ['user=trusted require_auth=scram-sha-256', /\(none\) does not meet require_auth/],
    ['user=legacy password=x channel_binding=require', /\(md5\) does not meet channel_binding/],
  ])('%s', async (rest, message) => {
    await expect(open({ db: at(rest) })).rejects.toMatchObject(failure('connection', message));
  });

  test('a port where something else listens', async () => {
    const sshd = await forThisTest(startSshd());
    await expect(open({ db: at('user=app', sshd.port) })).rejects.toMatchObject(
      failure('connection', /does not speak like PostgreSQL/),
    );
  });
});

describe('sslmode, as in libpq', () => {
  const encrypted = '(SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid())';
  const spell = (rest: string) => at(`user=postgres ${rest.replace(/\w+\.(crt|key)/g, file)}`);

  test.each([
    ['', 't'],
    ['sslmode=disable', 'f'],
    ['sslmode=allow', 'f'],
    ['sslmode=allow user=encrypted', 't'],
    ['sslmode=prefer user=clear', 'f'],
    ['sslmode=require', 't'],
    ['sslmode=verify-ca sslrootcert=ca.crt', 't'],
    ['sslmode=verify-full sslrootcert=ca.crt host=db.test hostaddr=127.0.0.1', 't'],
    ['user=certified sslcert=client.crt sslkey=client.key', 't'],
    ['channel_binding=require require_auth=scram-sha-256', 't'],
  ])('%j connects with ssl = %s', async (rest, expected) => {
    expect(await valueOf(await open({ db: spell(rest) }), encrypted)).toBe(expected);
  });

  test.each([
    ['sslmode=verify-full sslrootcert=ca.crt', /TLS .* failed: Hostname\/IP does not match/],
    ['sslmode=verify-ca sslrootcert=stranger.crt', /TLS .* failed: .*certificate/],
    ['sslmode=require sslrootcert=stranger.crt', /TLS .* failed: .*certificate/],
    ['sslmode=verify-full host=db.test hostaddr=127.0.0.1', /TLS .* failed: .*certificate/],
    ['sslmode=verify-ca', /needs sslrootcert/],
    ['sslmode=disable user=encrypted', /pg_hba.conf rejects/],
  ])('%j is refused', async (rest, message) => {
    await expect(open({ db: spell(rest) })).rejects.toThrow(message);
  });

  test('require, where the server has no TLS', async () => {
    await expect(open({ db: `${plain.url}?sslmode=require` })).rejects.toThrow(/does not offer it/);
  });

  test('verify-full through the SSH tunnel', async () => {
    const sshd = await forThisTest(startSshd());
    const db = spell('sslmode=verify-full sslrootcert=ca.crt host=db.test hostaddr=127.0.0.1');
    const target = await open(
      { ...sshd.target(postgres), db },
      { statement: statement('select generate_series(1, 200000)') },
    );
    expect(await valueOf(target, encrypted)).toBe('t');
    expect((await execute(target)).rowCount).toBe(200_000);
  });
});

describe('servers and roles', () => {
  test('a standby, chosen from a list of hosts of which one is down', async () => {
    const standby = await forThisTest(startPostgres({ standbyOf: plain }));
    const hosts = [await freePort(), plain.port, standby.port].map((port) => `127.0.0.1:${port}`);
    const db = `postgresql://postgres@${hosts}/postgres`;
    expect(await valueOf(await open({ db }), 'pg_is_in_recovery()')).toBe('f');
    const target = await open(
      { db: `${db}?target_session_attrs=standby`, local: true },
      { statement: statement('select 1 where pg_is_in_recovery()') },
    );
    expect((await execute(target)).rowCount).toBe(1);
    await expect((await target.host()).pidOf(plain.pid())).rejects.toThrow(Unavailable);
  });

  test('a role that is no superuser runs its statement, and a denied query costs one step', async () => {
    const target = await open(
      { db: at('user=app'), local: true },
      { env: { PGPASSWORD: PASSWORD }, statement: statement('select 1') },
    );
    expect(target.database().superuser).toBe(false);
    expect((await execute(target, 'ANALYZE')).explained).toContain('Execution Time');
    await expect(valueOf(target, "pg_read_file('postgresql.conf')")).rejects.toThrow(Unavailable);
    expect((await target.host()).name).toBeTruthy();
  });

  test('a role that may connect only once', async () => {
    const target = await open({ db: at('user=single') }, { statement: statement('select 1') });
    expect(await valueOf(target, '1')).toBe('1');
    await target.database().session(async (session) => {
      await expect(valueOf(target, '1')).rejects.toThrow(/needs a second connection.*too many connections/);
      expect((await session.execute()).rowCount).toBe(1);
    });
  });

  test('a production target asks before it connects at all', async () => {
    const { prompts, questions } = user({ agrees: false });
    const db = at('user=postgres', await freePort());
    await expect(open({ db, production: true }, { prompts })).rejects.toMatchObject(
      failure('cancelled', /Nothing was run/),
    );
    expect(questions.map(({ kind }) => kind)).toEqual(['production']);
    expect(await valueOf(await open({ db: plain.url, production: true }, user({ agrees: true })), '1')).toBe(
      '1',
    );
  });

  test('a shell alone has no database, and SQL alone has no host', async () => {
    expect((await open({ local: true })).database).toThrow(/target's connection string/);
    await expect((await open({ db: plain.url })).host()).rejects.toThrow(/SQL alone/);
  });
});

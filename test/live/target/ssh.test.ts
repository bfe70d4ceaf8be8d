import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { appendFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { ConnectOptions } from '../../../src/target/connect';
import { sh } from '../../../src/target/quote';
import { startSshLink } from '../../lab/link';
import { startPostgres } from '../../lab/postgres';
import { freePort, runProgram, startProgram, waitUntilReady } from '../../lab/processes';
import { generateKey } from '../../lab/ssh-keys';
import { startSshd, type Sshd } from '../../lab/sshd';
import {
  BARE_ENV,
  execute,
  failure,
  forThisTest,
  open,
  processesWith,
  shared,
  sharedFolder,
  shellUserOf,
  SOON,
  statement,
  user,
  valueOf,
} from './harness';

const folder = sharedFolder('ssh');
let files = 0;
const newFile = () => path.join(folder.path, `file-${files++}`);
async function written(text: string) {
  const file = newFile();
  await writeFile(file, text, { mode: 0o600 });
  return file;
}

const keys = { authority: '', rsaHost: '' };
const sshd = shared(async () => {
  Object.assign(keys, { authority: newFile(), rsaHost: newFile() });
  await generateKey(keys.authority);
  await generateKey(keys.rsaHost, { type: 'rsa' });
  return startSshd({
    extraConfig: `HostKey ${keys.rsaHost}\nTrustedUserCAKeys ${keys.authority}.pub\nMaxAuthTries 3`,
  });
});
const postgres = shared(startPostgres);

/** The lab's block for `server` under the name `alias`, with these directives in place of its own. */
async function block(alias: string, directives: Record<string, string | number> = {}, server: Sshd = sshd) {
  const own = (await readFile(server.sshConfig, 'utf8')).split('\n').slice(1);
  const kept = own.filter((line) => !(line.trim().split(' ')[0] in directives));
  return [`Host ${alias}`, ...Object.entries(directives).map((pair) => `  ${pair.join(' ')}`), ...kept].join(
    '\n',
  );
}

async function openWith(directives: Record<string, string | number>, options?: Partial<ConnectOptions>) {
  return open(
    { ssh: 'db', sshConfig: await written(await block('db', directives)), db: postgres.url },
    options,
  );
}

async function startAgent(...keyFiles: string[]) {
  const socket = newFile();
  const agent = startProgram('ssh-agent', ['-D', '-a', socket]);
  onTestFinished(() => agent.stop());
  await waitUntilReady('ssh-agent', agent, () => existsSync(socket));
  await runProgram('ssh-add', keyFiles, { env: { ...BARE_ENV, SSH_AUTH_SOCK: socket } });
  return socket;
}

async function newKey(options?: Parameters<typeof generateKey>[1], authorized = true) {
  const file = newFile();
  const line = await generateKey(file, options);
  if (authorized) await appendFile(sshd.authorizedKeys, line);
  return file;
}

describe.each([
  ['read by ssh', {}],
  ['with no ssh installed', { PATH: '/nonexistent' }],
])('ssh_config, %s', (_, env) => {
  test('an alias in an included file, under a pattern, with the first value winning', async () => {
    const included = newFile();
    await mkdir(included);
    await writeFile(path.join(included, 'a.conf'), await block('db-* !db-old'));
    const sshConfig = await written(
      `Include ${included}/*.conf\nHost db-old\n  User nobody\nHost *\n  Port=1\n`,
    );
    const target = await open({ ssh: 'db-1', sshConfig, db: postgres.url }, { env });
    expect(target.summary).toMatchObject({ shell: 'ssh', host: 'db-1', shellUser: sshd.user });
    expect(await valueOf(target, '1 + 1')).toBe('2');
  });

  test('user@host:port overrides the file', async () => {
    const sshConfig = await written(await block('127.0.0.1', { User: 'someone', Port: await freePort() }));
    const target = await open({ ssh: `${sshd.user}@127.0.0.1:${sshd.port}`, sshConfig }, { env });
    expect(await shellUserOf(target)).toBe(sshd.user);
  });

  test('ProxyJump, through two hosts', async () => {
    const bastion = await forThisTest(startSshd());
    const blocks = [block('db', { ProxyJump: 'outer,inner' }), block('outer inner', {}, bastion)];
    const sshConfig = await written((await Promise.all(blocks)).join('\n'));
    const target = await open({ ssh: 'db', sshConfig, db: postgres.url }, { env });
    expect(await shellUserOf(target)).toBe(sshd.user);
    expect(bastion.log().match(/Accepted publickey/g)).toHaveLength(2);
  });

  test('ProxyCommand, which ends with the connection', async () => {
    const relay = await written(
      "const s = require('net').connect(+process.argv[3], process.argv[2]); process.stdin.pipe(s).pipe(process.stdout);",
    );
    const target = await openWith({ ProxyCommand: `${process.execPath} ${relay} %h %p` }, { env });
    expect(await valueOf(target, '2 + 2')).toBe('4');
    expect(await processesWith(`${relay} 127.0.0.1 ${sshd.port}`)).toHaveLength(1);
    await target.close();
    await expect.poll(() => processesWith(`${relay} 127`), SOON).toEqual([]);
  });
});

describe('keys', () => {
  test("the agent's", async () => {
    const env = { SSH_AUTH_SOCK: await startAgent(await newKey()) };
    const target = await openWith(
      { IdentityFile: newFile(), IdentitiesOnly: 'no', IdentityAgent: 'SSH_AUTH_SOCK' },
      { env },
    );
    expect(await shellUserOf(target)).toBe(sshd.user);
  });

  test('the configured key goes first, out of more than the server will look at', async () => {
    const strangers = await Promise.all([1, 2, 3, 4].map(() => newKey({}, false)));
    const mine = await newKey();
    const IdentityAgent = await startAgent(...strangers, mine);
    const target = await openWith({ IdentityFile: `${mine}.pub`, IdentitiesOnly: 'no', IdentityAgent });
    expect(await shellUserOf(target)).toBe(sshd.user);
  });

  test('an agent that is gone does not keep the key file from being tried', async () => {
    expect(await shellUserOf(await openWith({ IdentityAgent: newFile() }))).toBe(sshd.user);
  });

  test.each(['rsa', 'ecdsa'])('an %s key', async (type) => {
    expect(await shellUserOf(await openWith({ IdentityFile: await newKey({ type }) }))).toBe(sshd.user);
  });

  test('a passphrase is asked for, and again when it was wrong', async () => {
    const IdentityFile = await newKey({ passphrase: 'open sesame' });
    const { prompts, requests } = user({ secrets: ['wrong', 'open sesame'] });
    await openWith({ IdentityFile }, { prompts });
    expect(requests).toMatchObject([
      { prompt: `Passphrase for ${IdentityFile}`, retry: false },
      { retry: true },
    ]);
    await expect(openWith({ IdentityFile })).rejects.toMatchObject(failure('connection', /stayed locked/));
  });

  test('a key that the server does not take is named', async () => {
    const IdentityFile = await newKey({}, false);
    await expect(openWith({ IdentityFile })).rejects.toMatchObject(
      failure('connection', new RegExp(`db refused the SSH login as ${sshd.user}.*${IdentityFile}`)),
    );
  });
});

describe("certificates, through the system's ssh", () => {
  async function certifiedKey(validity: string) {
    const key = await newKey({}, false);
    await runProgram('ssh-keygen', [
      '-q',
      '-s',
      keys.authority,
      '-I',
      'lab',
      '-n',
      sshd.user,
      '-V',
      validity,
      `${key}.pub`,
    ]);
    return key;
  }

  test('beside the key: one login serves commands, SQL and its cancel request, and then ends', async () => {
    const logins = () => sshd.log().match(/Accepted publickey.*CERT/g)?.length ?? 0;
    const before = logins();
    const sshConfig = await written(
      await block('db', { IdentityFile: await certifiedKey('-1h:+1h'), RequestTTY: 'force' }),
    );
    const target = await open(
      { ssh: 'db', sshConfig, db: postgres.url },
      { statement: statement('select pg_sleep(100)') },
    );
    expect(await shellUserOf(target)).toBe(sshd.user);
    const running = execute(target).catch(() => 'stopped');
    await expect
      .poll(() => postgres.sql("select from pg_stat_activity where wait_event = 'PgSleep'"), SOON)
      .toHaveLength(1);
    await target.close();
    expect(await running).toBe('stopped');
    await expect.poll(postgres.log, SOON).toContain('canceling statement due to user request');
    expect(logins() - before).toBe(1);
    await expect.poll(() => processesWith(sshConfig), SOON).toEqual([]);
  });

  test('in the agent alone', async () => {
    const IdentityAgent = await startAgent(await certifiedKey('-1h:+1h'));
    const target = await openWith({ IdentityFile: newFile(), IdentitiesOnly: 'no', IdentityAgent });
    expect(await shellUserOf(target)).toBe(sshd.user);
  });

  test('one that has expired', async () => {
    await expect(openWith({ IdentityFile: await certifiedKey('-2h:-1h') })).rejects.toMatchObject(
      failure('connection', /Permission denied.*renew a certificate/),
    );
  });

  test("a host's certificate, with no key in known_hosts", async () => {
    const hostKey = await newKey({}, false);
    await runProgram('ssh-keygen', [
      '-q',
      '-s',
      keys.authority,
      '-I',
      'host',
      '-h',
      '-n',
      '127.0.0.1',
      `${hostKey}.pub`,
    ]);
    const server = await forThisTest(
      startSshd({ extraConfig: `HostKey ${hostKey}\nHostCertificate ${hostKey}-cert.pub` }),
    );
    await writeFile(
      server.knownHosts,
      `@cert-authority * ${await readFile(`${keys.authority}.pub`, 'utf8')}`,
    );
    expect(await shellUserOf(await open({ ssh: server.alias, sshConfig: server.sshConfig }))).toBe(sshd.user);
  });
});

test("a ControlMaster that is open is used, with no login of pgplumb's own, and stays open", async () => {
  const ControlPath = newFile();
  const master = startProgram('ssh', ['-F', sshd.sshConfig, '-M', '-N', '-S', ControlPath, sshd.alias]);
  onTestFinished(() => master.stop());
  await waitUntilReady('ssh', master, () => existsSync(ControlPath));
  const target = await openWith({ ControlPath, IdentityFile: newFile() });
  expect([await shellUserOf(target), await valueOf(target, '1')]).toEqual([sshd.user, '1']);
  await target.close();
  expect(master.running()).toBe(true);
});

describe('host keys', () => {
  const entryFor = async (key: string) => `[127.0.0.1]:${sshd.port} ${await readFile(`${key}.pub`, 'utf8')}`;
  const attempts = () => sshd.log().match(/Accepted|authenticating user/g)?.length;

  test('a hashed entry', async () => {
    const UserKnownHostsFile = await written(await entryFor(sshd.hostKey));
    await runProgram('ssh-keygen', ['-q', '-H', '-f', UserKnownHostsFile]);
    expect(await readFile(UserKnownHostsFile, 'utf8')).toMatch(/^\|1\|/);
    expect(await shellUserOf(await openWith({ UserKnownHostsFile }))).toBe(sshd.user);
  });

  test('a host known only by a type of key that is not the favourite', async () => {
    const UserKnownHostsFile = await written(await entryFor(keys.rsaHost));
    expect(await shellUserOf(await openWith({ UserKnownHostsFile }))).toBe(sshd.user);
  });

  test('a new host shows its fingerprint, and is remembered in a form that ssh reads', async () => {
    const directives = { UserKnownHostsFile: await written('# no line end'), HashKnownHosts: 'yes' };
    const { prompts, questions } = user({ agrees: true });
    await openWith(directives, { prompts });
    await openWith(directives, { prompts });
    const fingerprint = (await runProgram('ssh-keygen', ['-l', '-f', sshd.hostKey])).split(' ')[1];
    expect(questions).toMatchObject([{ kind: 'host-key', detail: expect.stringContaining(fingerprint) }]);
    const found = await runProgram('ssh-keygen', [
      '-F',
      `[127.0.0.1]:${sshd.port}`,
      '-f',
      directives.UserKnownHostsFile,
    ]);
    expect(found).toMatch(/^\|1\|.* ssh-ed25519 /m);
  });

  test('a new host that is declined, or barred by StrictHostKeyChecking, is offered no credentials', async () => {
    const before = attempts();
    const UserKnownHostsFile = newFile();
    const unknown = failure('connection', /host key of db is unknown \(ssh-ed25519 SHA256:/);
    await expect(openWith({ UserKnownHostsFile })).rejects.toMatchObject(unknown);
    await expect(
      openWith({ UserKnownHostsFile, StrictHostKeyChecking: 'yes' }, user({ agrees: true })),
    ).rejects.toMatchObject(unknown);
    expect(existsSync(UserKnownHostsFile)).toBe(false);
    expect(attempts()).toBe(before);
  });

  test('accept-new asks nothing', async () => {
    const UserKnownHostsFile = newFile();
    await openWith({ UserKnownHostsFile, StrictHostKeyChecking: 'accept-new' });
    expect(await readFile(UserKnownHostsFile, 'utf8')).toContain(`[127.0.0.1]:${sshd.port} ssh-ed25519 `);
  });

  test('a changed key is refused, whatever the user would agree to', async () => {
    const UserKnownHostsFile = await written(`\n${await entryFor(await newKey({}, false))}`);
    await expect(openWith({ UserKnownHostsFile }, user({ agrees: true }))).rejects.toMatchObject(
      failure('connection', new RegExp(`has changed.*${UserKnownHostsFile}, line 2.*ssh-keygen`)),
    );
  });

  test('a revoked key is refused', async () => {
    const entry = await entryFor(sshd.hostKey);
    await expect(
      openWith({ UserKnownHostsFile: await written(`${entry}@revoked ${entry}`) }),
    ).rejects.toMatchObject(failure('connection', /is revoked/));
  });
});

describe('what cannot be reached', () => {
  async function mutePort() {
    const server = net.createServer((socket) => socket.on('error', () => {}).resume());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return (server.address() as net.AddressInfo).port;
  }

  test('a closed port', async () => {
    await expect(openWith({ Port: await freePort() })).rejects.toMatchObject(
      failure('connection', /could not reach db \(127.0.0.1, port \d+\): connection refused/),
    );
  });

  test('a port that never answers', async () => {
    await expect(openWith({ Port: await mutePort(), ConnectTimeout: 1 })).rejects.toMatchObject(
      failure('connection', /no answer in time/),
    );
  });

  test('cancelling while it waits', async () => {
    await expect(
      openWith({ Port: await mutePort() }, { signal: AbortSignal.timeout(300) }),
    ).rejects.toMatchObject({ kind: 'cancelled' });
  });

  test('a ProxyCommand that fails is quoted', async () => {
    await expect(openWith({ ProxyCommand: 'sh -c "echo token expired >&2"' })).rejects.toMatchObject(
      failure('connection', /token expired/),
    );
  });

  test('a configuration that is missing, wrong or circular', async () => {
    await expect(open({ ssh: 'db', sshConfig: newFile() })).rejects.toMatchObject(
      failure('input', /cannot be read/),
    );
    await expect(openWith({ Nonsense: 'yes' })).rejects.toMatchObject(
      failure('input', /Bad configuration option/),
    );
    const circle = await written(
      `${await block('a', { ProxyJump: 'b' })}\n${await block('b', { ProxyJump: 'a' })}`,
    );
    await expect(open({ ssh: 'a', sshConfig: circle })).rejects.toMatchObject(
      failure('input', /circle|loop/),
    );
  });

  test('a database that is down, as seen from the host', async () => {
    const db = `postgresql://app:hunter2@127.0.0.1:${await freePort()}/shop`;
    const error = await open({ ...sshd.target(postgres), db }).catch((caught) => caught);
    expect(error).toMatchObject(
      failure('connection', /could not be reached at 127.0.0.1:\d+ from lab \(connection refused\)/),
    );
    expect(error.message).not.toContain('hunter2');
  });
});

describe('the tunnel', () => {
  test('reaches a Unix socket', async () => {
    const target = await open({ ...sshd.target(postgres), db: postgres.socketConninfo });
    expect(await valueOf(target, 'inet_client_addr()')).toBeNull();
  });

  test('is relayed by the shell where sshd forwards nothing', async () => {
    const strict = await forThisTest(startSshd({ extraConfig: 'AllowTcpForwarding no' }));
    for (const db of [postgres.url, postgres.socketConninfo]) {
      const target = await open(
        { ...strict.target(postgres), db },
        { statement: statement('select generate_series(1, 300000)') },
      );
      expect((await execute(target)).rowCount).toBe(300_000);
    }
  });

  test('each execution, query and command is one round trip', async () => {
    const link = await forThisTest(startSshLink(sshd, { roundTripMs: 20 }));
    const target = await open(
      { ...sshd.target(postgres), sshConfig: link.sshConfig },
      { statement: statement('select 1') },
    );
    const host = await target.host();
    await valueOf(target, '1');
    await Promise.all([1, 2, 3, 4].map(() => host.run({ script: sh`sleep 0.2` })));
    await target.database().session(async (session) => {
      const before = link.turns();
      for (let round = 0; round < 10; round++) {
        await session.execute('ANALYZE');
        await valueOf(target, '1');
        await host.run({ script: sh`true` });
      }
      // A window adjustment or a keepalive may count as a turn.
      expect(link.turns() - before).toBeLessThanOrEqual(36);
    });
  });
});

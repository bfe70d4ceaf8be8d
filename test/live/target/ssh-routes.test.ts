import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sh } from '../../../src/target/quote';
import { startSshLink } from '../../lab/link';
import { freePort } from '../../lab/processes';
import { startSshd } from '../../lab/sshd';
import {
  execute,
  failure,
  forThisTest,
  open,
  processesWith,
  shellUserOf,
  SOON,
  statement,
  valueOf,
} from './harness';
import { block, newFile, openWith, postgres, sshd, written } from './ssh-servers';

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

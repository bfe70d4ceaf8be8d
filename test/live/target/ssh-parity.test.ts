// Where ssh gets in, pgplumb does.
import { readFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { HAS_CONDA } from '../../lab/conda';
import { startKerberos } from '../../lab/kerberos';
import { runProgram } from '../../lab/processes';
import { startSshd } from '../../lab/sshd';
import { BARE_ENV, forThisTest, open, shared, shellUserOf, user, valueOf } from './harness';
import { block, keys, newFile, newKey, openWith, postgres, sshd, startAgent, written } from './ssh-servers';

describe('a PKCS#8 key', () => {
  async function pkcs8Key(passphrase = '') {
    const file = await newKey({ type: 'ecdsa' });
    const agent = await startAgent(file);
    await runProgram('ssh-keygen', ['-q', '-p', '-m', 'PKCS8', '-N', passphrase, '-f', file]);
    expect(await readFile(file, 'utf8')).toMatch(/^-----BEGIN (ENCRYPTED )?PRIVATE KEY/);
    return { IdentityFile: file, agent };
  }

  test('logs in, also to a new host once its key is trusted', async () => {
    const { IdentityFile } = await pkcs8Key();
    expect(await valueOf(await openWith({ IdentityFile }), '1')).toBe('1');
    const { prompts, questions } = user({ agrees: true });
    const target = await openWith({ IdentityFile, UserKnownHostsFile: newFile() }, { prompts });
    expect([await shellUserOf(target), questions.length]).toEqual([sshd.user, 1]);
  });

  test('that is locked needs the agent, and the error says so', async () => {
    const { IdentityFile, agent } = await pkcs8Key('open sesame');
    await expect(openWith({ IdentityFile })).rejects.toThrow(/load a locked key with ssh-add/);
    expect(await shellUserOf(await openWith({ IdentityFile, IdentityAgent: agent }))).toBe(sshd.user);
  });
});

const POST_QUANTUM = 'sntrup761x25519-sha512@openssh.com';

test.each([`KexAlgorithms ${POST_QUANTUM}`, 'Ciphers aes128-ctr\nMACs umac-128-etm@openssh.com'])(
  'a server that takes only %j',
  async (extraConfig) => {
    const server = await forThisTest(startSshd({ extraConfig }));
    expect(await valueOf(await open(server.target(postgres)), '1')).toBe('1');
  },
);

test('a key exchange that ssh_config insists on is the one used', async () => {
  const server = await forThisTest(startSshd({ extraConfig: 'LogLevel DEBUG1' }));
  await open({
    ssh: 'db',
    sshConfig: await written(await block('db', { KexAlgorithms: POST_QUANTUM }, server)),
  });
  expect(new Set(server.log().match(/(?<=kex: algorithm: )\S+/g))).toEqual(new Set([POST_QUANTUM]));
});

describe.skipIf(!HAS_CONDA)('Kerberos', () => {
  const realm = shared(startKerberos);
  const server = shared(() =>
    startSshd({
      extraConfig: 'GSSAPIAuthentication yes\nGSSAPIStrictAcceptorCheck no\nPasswordAuthentication yes',
      serverEnv: realm.env,
    }),
  );
  async function logIn(env: NodeJS.ProcessEnv, prompts = user().prompts) {
    const text = await block('db', { GSSAPIAuthentication: 'yes', IdentityFile: newFile() }, server);
    return open({ ssh: 'db', sshConfig: await written(text) }, { prompts, env: { ...realm.env, ...env } });
  }

  test('a ticket is used before any password is asked for', async () => {
    const { prompts, requests } = user();
    const target = await logIn({ PATH: `${BARE_ENV.PATH}:${realm.binDir}` }, prompts);
    expect([await shellUserOf(target), requests]).toEqual([server.user, []]);
    expect(server.log()).toContain('Accepted gssapi-with-mic');
  });

  test('with no ticket, the password is asked for once, and the error names kinit', async () => {
    const { prompts, requests } = user();
    await expect(logIn({ KRB5CCNAME: newFile() }, prompts)).rejects.toThrow(/refused the SSH login.*kinit/);
    expect(requests).toHaveLength(1);
  });
});

describe('known_hosts is judged as ssh judges it', () => {
  test.each([
    ['HOST ours', 'trusted'],
    ['HOST stranger', 'new'],
    ['HOST ecdsa', 'new'],
    ['HOST rsa', 'new'],
    ['PORT rsa', 'trusted'],
    ['PORT ecdsa', 'changed'],
    ['PORT ecdsa\nPORT rsa', 'trusted'],
    ['PORT ecdsa\nHOST ours', 'changed'],
    ['PORT stranger\nHOST ours', 'changed'],
    ['PORT ssh-future AAAA', 'new'],
    ['PORT ssh-ed25519 AAAAC3Nz\nHOST ours', 'trusted'],
    ['HOST ours\n@revoked HOST ours', 'revoked'],
  ])('%j: %s', async (lines, expected) => {
    const files = {
      ours: sshd.hostKey,
      rsa: keys.rsaHost,
      stranger: await newKey({}, false),
      ecdsa: await newKey({ type: 'ecdsa' }, false),
    };
    let text = `${lines}\n`.replaceAll('HOST', '127.0.0.1').replaceAll('PORT', `[127.0.0.1]:${sshd.port}`);
    for (const [name, file] of Object.entries(files))
      text = text.replaceAll(` ${name}\n`, ` ${await readFile(`${file}.pub`, 'utf8')}`);
    const directives = {
      UserKnownHostsFile: await written(text),
      StrictHostKeyChecking: 'yes',
      UpdateHostKeys: 'no',
    };
    const verdictOf = (attempt: Promise<unknown>) =>
      attempt.then(
        () => 'trusted',
        ({ message }) =>
          /revoked|changed/i.exec(message)?.[0].toLowerCase() ??
          (/is unknown|No \w+ host key/.test(message) ? 'new' : message),
      );
    const ssh = runProgram('ssh', ['-F', await written(await block('db', directives)), 'db', 'true']);
    expect([await verdictOf(ssh), await verdictOf(openWith(directives))]).toEqual([expected, expected]);
  });
});

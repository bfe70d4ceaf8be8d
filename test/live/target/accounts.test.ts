import { describe, expect, test } from 'vitest';
import { Unavailable } from '../../../src/errors';
import type { ConnectOptions } from '../../../src/target/connect';
import { sh } from '../../../src/target/quote';
import { LOGIN_SHELLS, PASSWORD, startSshdWithAccounts } from '../../lab/accounts';
import { startPostgres } from '../../lab/postgres';
import { IS_ROOT } from '../../lab/processes';
import {
  failure,
  forThisTest,
  open,
  processesWith,
  shared,
  shellUserOf,
  SOON,
  uniqueSeconds,
  user,
  valueOf,
} from './harness';

describe.skipIf(!IS_ROOT)('accounts on a server (needs root, to make them in a namespace)', () => {
  const sshd = shared(startSshdWithAccounts);
  const postgres = shared(startPostgres);
  const openAs = (name: string, options?: Partial<ConnectOptions>, server = sshd) =>
    open({ ssh: `${name}@lab`, sshConfig: server.sshConfig, db: postgres.url }, options);

  test.each(LOGIN_SHELLS)('the login shell %s, with a banner', async (shell) => {
    const host = await (await openAs(shell)).host();
    const result = await host.run({ script: sh`printf '%s\n' ${"a'b!\\\nc"}` });
    expect(result).toMatchObject({ output: "a'b!\\\nc\n", errorOutput: '', exitCode: 0 });
  });

  test('an account with no shell still carries SQL', async () => {
    const target = await openAs('tunnel');
    expect(await valueOf(target, '1')).toBe('1');
    await expect(target.host()).rejects.toThrow(/No shell could be started on lab: .*not available/);
  });

  test.each(['password', 'interactive', 'twofactor'])('%s login, after one wrong try', async (name) => {
    const { prompts, requests } = user({ secrets: ['wrong', PASSWORD] });
    expect(await shellUserOf(await openAs(name, { prompts }))).toBe(name);
    expect(requests).toMatchObject([
      { prompt: `SSH password for ${name}@lab`, retry: false },
      { retry: true },
    ]);
  });

  test.each(['password', 'interactive'])('%s login with a wrong password', async (name) => {
    const error = await openAs(name, user({ secrets: ['hunter2'] })).catch((caught) => caught);
    expect(error).toMatchObject(failure('connection', /refused the SSH login.*tried a password/));
    expect(error.message).not.toContain('hunter2');
  });

  test('a user with no privilege can prove the host, and find a backend', async () => {
    const target = await openAs('plain');
    const pid = Number(await valueOf(target, 'pg_backend_pid()'));
    expect(await (await target.host()).pidOf(pid)).toBe(pid);
  });

  test('where processes are hidden, only sudo can prove the host', async () => {
    const hiding = await forThisTest(startSshdWithAccounts({ hidePids: true }));
    await expect((await openAs('plain', {}, hiding)).host()).rejects.toThrow(/hides other users' processes/);
    const target = await openAs('admin', user({ agrees: true }), hiding);
    const pid = Number(await valueOf(target, 'pg_backend_pid()'));
    expect(await (await target.host()).pidOf(pid)).toBe(pid);
  });

  describe('sudo', () => {
    test('asks for consent once, and shows in the command', async () => {
      const { prompts, questions, requests } = user({ agrees: true });
      const host = await (await openAs('admin', { prompts })).host();
      const results = await Promise.all(
        [1, 2, 3, 4, 5].map(() => host.run({ script: sh`id -un`, root: 'required' })),
      );
      for (const result of results)
        expect(result).toMatchObject({ command: 'sudo id -un', output: 'root\n' });
      expect((await host.run({ script: sh`id -un` })).output).toBe('admin\n');
      expect([questions.map(({ kind }) => kind), requests]).toEqual([['sudo'], []]);
    });

    test('remembers that it was declined', async () => {
      const { prompts, questions } = user({ agrees: false });
      const target = await openAs('admin', { prompts });
      await expect(shellUserOf(target, 'required')).rejects.toThrow(Unavailable);
      expect(await shellUserOf(target, 'preferred')).toBe('admin');
      expect(await (await target.host()).canBeRoot()).toBe(false);
      expect(questions).toHaveLength(1);
    });

    test('takes a password, which reaches no command line, input or result', async () => {
      const { prompts, requests } = user({ agrees: true, secrets: ['wrong', PASSWORD] });
      const host = await (await openAs('guarded', { prompts })).host();
      const start = () => host.start({ script: sh`id -un; env; echo READY; cat`, root: 'required' });
      const jobs = await Promise.all([start(), start()]);
      await Promise.all(jobs.map((job) => job.ready));
      expect(await processesWith('ecret"')).toEqual([]);
      const results = await Promise.all(jobs.map((job) => job.finish()));
      expect(results.map(({ output }) => output.split('\n')[0])).toEqual(['root', 'root']);
      expect(JSON.stringify(results)).not.toContain('ecret');
      expect(requests).toMatchObject([
        { key: expect.stringMatching(/^sudo:guarded@lab guarded@127.0.0.1:\d+$/), retry: false },
        { retry: true },
      ]);
    });

    test.each([
      ['guarded', [], /wants a password and none was given/],
      ['guarded', ['a', 'b', 'c', 'd'], /incorrect password|did not accept/],
      ['plain', [PASSWORD], /not in the sudoers file/],
    ])('as %s, answering %j, costs only the step', async (name, secrets, reason) => {
      const target = await openAs(name, user({ agrees: true, secrets }));
      const error = await shellUserOf(target, 'required').catch((caught) => caught);
      expect(error).toBeInstanceOf(Unavailable);
      expect(error.message).toMatch(reason);
      expect(await shellUserOf(target, 'preferred')).toBe(name);
    });

    test("root's processes end when the user's connection does", async () => {
      const target = await openAs('admin', user({ agrees: true }));
      const seconds = uniqueSeconds();
      const job = await (
        await target.host()
      ).start({ script: sh`echo READY; sleep ${seconds}`, root: 'required' });
      await job.ready;
      expect(await processesWith(seconds)).not.toEqual([]);
      await target.close();
      await expect.poll(() => processesWith(seconds), SOON).toEqual([]);
    });
  });
});

import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { TargetConfig } from '../../../src/target/config';
import { sh } from '../../../src/target/quote';
import { startBusyboxContainer } from '../../lab/container';
import { IS_ROOT } from '../../lab/processes';
import { startSshd } from '../../lab/sshd';
import { failure, forThisTest, open, processesWith, shared, SOON, uniqueSeconds } from './harness';

function behavesAsAShell(config: () => Partial<TargetConfig>) {
  const openHost = async (signal = new AbortController().signal) => (await open(config(), { signal })).host();

  test('gives both outputs and the exit status, and keeps values as text', async () => {
    const host = await openHost();
    const awkward = `it's $(echo x) \`y\` "é" \\ \x1e\n*`;
    const result = await host.run({ script: sh`printf %s ${awkward}; echo "$LC_ALL" >&2; cat; exit 7` });
    expect(result).toMatchObject({ output: awkward, errorOutput: 'C\n', exitCode: 7, truncated: false });
  });

  test('a script that cannot be parsed costs only itself', async () => {
    const host = await openHost();
    expect((await host.run({ script: sh`if then '` })).exitCode).toBe(2);
    expect((await host.run({ script: sh`echo next` })).output).toBe('next\n');
  });

  test('cuts long output at a whole line and marks it, unless it is streamed', async () => {
    const host = await openHost();
    const capped = await host.run({ script: sh`seq 100000`, maxOutputBytes: 21 });
    expect(capped).toMatchObject({ truncated: true, exitCode: 0 });
    expect(capped.output).toBe('1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n[truncated at 21 bytes]\n');
    let streamed = '';
    const onOutput = (text: string) => (streamed += text);
    expect((await host.run({ script: sh`seq 100000`, maxOutputBytes: 21, onOutput })).output).toBe('');
    expect(streamed.split('\n')).toHaveLength(100_001);
  });

  test('a job gets ready, waits, and finishes when told', async () => {
    const host = await openHost();
    const job = await host.start({ script: sh`echo before; echo READY; read x && echo after` });
    expect(await job.ready).toBe(true);
    expect(await job.finish()).toMatchObject({ output: 'before\nafter\n', exitCode: 0 });
    const broken = await host.start({ script: sh`echo NOT READY; exit 4` });
    expect(await broken.ready).toBe(false);
    expect(await broken.finish()).toMatchObject({ output: 'NOT READY\n', exitCode: 4 });
  });

  test('the deadline ends even what ignores TERM or left the process group, then cleans up', async () => {
    const host = await openHost();
    const seconds = uniqueSeconds();
    const witness = `/tmp/pgplumb-cleaned-${seconds}`;
    const result = await host.run({
      script: sh`pwd; timeout 40 sleep ${seconds} & (trap '' TERM; sleep ${seconds}); echo went on`,
      cleanup: sh`pwd >${witness}`,
      scratch: true,
      timeoutMs: 1000,
    });
    expect(result.exitCode).toBeUndefined();
    expect(result.errorOutput).toContain('[stopped after 1 s]');
    expect(result.output).toMatch(/^\/\S+\/pgplumb\.\w+\n$/);
    const after = await host.run({
      script: sh`cat ${witness}; rm ${witness}; test -e ${result.output.trim()}`,
    });
    expect(after).toMatchObject({ output: result.output, exitCode: 1 });
    await expect
      .poll(
        () => processesWith(`sleep ${seconds}`).then((all) => all.filter((each) => each.startsWith('sleep'))),
        SOON,
      )
      .toEqual([]);
  });

  test('what a command leaves in the background ends with it', async () => {
    const seconds = uniqueSeconds();
    const result = await (await openHost()).run({ script: sh`sleep ${seconds} & echo done` });
    expect(result).toMatchObject({ output: 'done\n', exitCode: 0 });
    expect(await processesWith(seconds)).toEqual([]);
  });

  test('cancelling stops a job, and a loop in a subshell too', async () => {
    const cancel = new AbortController();
    const host = await openHost(cancel.signal);
    const seconds = uniqueSeconds();
    const job = await host.start({ script: sh`(while :; do sleep ${seconds}; done) & echo READY; read x` });
    await job.ready;
    expect(await processesWith(seconds)).not.toEqual([]);
    cancel.abort();
    await expect(job.finish()).rejects.toMatchObject(failure('cancelled', /cancelled/));
    await expect.poll(() => processesWith(seconds), SOON).toEqual([]);
  });

  test('many commands at once each get their own answer', async () => {
    const host = await openHost();
    const numbers = Array.from({ length: 60 }, (_, index) => index);
    const results = await Promise.all(numbers.map((number) => host.run({ script: sh`echo ${number}` })));
    expect(results.map(({ output }) => Number(output))).toEqual(numbers);
  });
}

describe('on this machine', () => {
  behavesAsAShell(() => ({ local: true }));

  test('the command that is shown works when pasted into a shell', async () => {
    const host = await (await open({ exec: 'env GREETING=hello' })).host();
    const { command, output } = await host.run({ script: sh`echo "$GREETING" ${"it's"}` });
    const pasted = await (await (await open({ local: true })).host()).run({ script: sh`sh -c ${command}` });
    expect([output, pasted.output]).toEqual(["hello it's\n", "hello it's\n"]);
  });

  test('closing waits until the scratch directory is gone', async () => {
    const target = await open({ local: true });
    let folder = '';
    const job = await (
      await target.host()
    ).start({ script: sh`pwd; echo READY; read x`, scratch: true, onOutput: (text) => (folder += text) });
    await job.ready;
    expect(existsSync(folder.trim())).toBe(true);
    await target.close();
    expect(existsSync(folder.trim())).toBe(false);
  });

  test('a prefix that drops its input, as `docker exec` without -i does, is told so', async () => {
    await expect(open({ exec: `sh -c '"$@" </dev/null' sh` })).rejects.toThrow('must pass its input on');
  });

  test('a prefix that fails is a connection failure, in its own words', async () => {
    await expect(open({ exec: 'no-such-engine exec db' })).rejects.toMatchObject(
      failure('connection', /No shell could be started.*no-such-engine: /),
    );
  });
});

describe('over SSH', () => {
  const sshd = shared(() => startSshd({ env: { PATH: '/usr/bin:/bin', LC_ALL: 'POSIX' } }));
  behavesAsAShell(() => ({ ssh: sshd.alias, sshConfig: sshd.sshConfig }));

  test('sbin is on PATH', async () => {
    const host = await (await open({ ssh: sshd.alias, sshConfig: sshd.sshConfig })).host();
    expect((await host.run({ script: sh`echo $PATH` })).output).toContain(':/usr/sbin:');
  });

  test('a server that allows one session loses no command', async () => {
    const strict = await forThisTest(startSshd({ extraConfig: 'MaxSessions 1' }));
    const host = await (await open({ ssh: strict.alias, sshConfig: strict.sshConfig })).host();
    const results = await Promise.all(
      [1, 2, 3, 4, 5, 6].map((number) => host.run({ script: sh`echo ${number}` })),
    );
    expect(results.map(({ output }) => output).join('')).toBe('1\n2\n3\n4\n5\n6\n');
  });
});

describe.skipIf(!IS_ROOT)('in a container with only busybox (needs root, to make namespaces)', () => {
  const container = shared(startBusyboxContainer);
  behavesAsAShell(() => ({ exec: container.prefix }));
});

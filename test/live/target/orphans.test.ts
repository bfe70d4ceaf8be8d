// A postmaster that is PID 1 adopts orphans, and restarts the server when one ends badly.
import { readFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { perfStatScript, requireTool } from '../../../src/probes/tracers';
import { sh } from '../../../src/target/quote';
import { replacing, startPostgresContainer } from '../../lab/container';
import { IS_ROOT, runProgram } from '../../lab/processes';
import { open, processesWith, shared, SOON, uniqueSeconds } from './harness';

describe.skipIf(!IS_ROOT).each(['with perl', 'without perl'])('in a container %s', (image) => {
  const container = shared(() => startPostgresContainer({ distant: true }));
  const prefix = () =>
    image === 'with perl' ? container.prefix : replacing(container.prefix, 'perl', '/dev/null');
  const openHost = async (exec = prefix()) => {
    const target = await open({ exec });
    return { host: await target.host(), close: target.close };
  };

  /** Waits until the postmaster has only its own children, so that it has judged every orphan. */
  async function expectNoRestart() {
    const namespace = (await runProgram('ps', ['-o', 'pidns=', '-p', String(container.pid)])).trim();
    const strangers = async () =>
      (await runProgram('ps', ['-e', '-o', 'pidns=,comm=']))
        .split('\n')
        .filter((line) => line.includes(namespace) && !line.includes('postgres'));
    await expect.poll(strangers, SOON).toEqual([]);
    await (await open({ exec: container.prefix }, { needsDatabase: true })).close();
    expect(container.log()).not.toMatch(/terminated by signal|exited with exit code|reinitializing/);
  }

  if (image === 'with perl')
    test('a perf that is denied abandons its child harmlessly', async () => {
      const { host, close } = await openHost(
        `${prefix()} setpriv --reuid 54321 --regid 54321 --clear-groups`,
      );
      for (let round = 0; round < 3; round++) {
        const job = await host.start({ script: perfStatScript(['cpu-clock'], 1) });
        expect(await job.ready).toBe(false);
        expect((await job.finish()).errorOutput).toMatch(/permission|paranoid|access/i);
      }
      await close();
      await expectNoRestart();
    });

  if (image === 'with perl')
    test('so does any program, whether its orphan is killed or fails later', async () => {
      const { host, close } = await openHost();
      await host.run({ script: sh`kill $(sleep 100 >/dev/null & echo $!)` });
      await host.run({ script: sh`setsid sh -c 'sleep 1; exit 9' >/dev/null 2>&1 &` });
      await close();
      await expectNoRestart();
    });

  if (image === 'without perl')
    test('perf is not offered, and the reason is given', async () => {
      const { host } = await openHost();
      expect(() => requireTool(host, 'perf', 'count')).toThrow(
        /could make PostgreSQL restart.*install `perl`/,
      );
    });

  test('a deadline leaves nothing', async () => {
    const { host, close } = await openHost();
    const result = await host.run({ script: sh`x=$(sleep 100 | cat)`, timeoutMs: 1000 });
    expect(result.exitCode).toBeUndefined();
    await close();
    await expectNoRestart();
  });

  test('nor does an engine that kills the process that it started, as when its client is lost', async () => {
    const seconds = uniqueSeconds();
    const { host, close } = await openHost();
    let pid = '';
    const job = await host.start({
      script: sh`echo $$; echo READY; sleep ${seconds}; exit 7`,
      onOutput: (text) => (pid += text),
    });
    await job.ready;
    const parentOf = async (child: number) =>
      Number(
        /^PPid:\s*(\d+)/m.exec(
          await readFile(`/proc/${container.pid}/root/proc/${child}/status`, 'utf8'),
        )![1],
      );
    let first = Number(pid);
    while (await parentOf(first)) first = await parentOf(first);
    await runProgram('sh', ['-c', `${container.prefix} kill -KILL ${first}`]);
    await close();
    await expect.poll(() => processesWith(seconds), SOON).toEqual([]);
    await expectNoRestart();
  });
});

import { existsSync, readFileSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import pg from 'pg';
import { expect, test } from 'vitest';
import { acquireLock } from '../lab/lock';
import { startPgbouncer } from '../lab/pgbouncer';
import { startPostgres } from '../lab/postgres';
import { REPOSITORY, startProgram, waitUntilReady } from '../lab/processes';
import { scratchFolder } from '../lab/scratch';

const PATIENCE = { timeout: 20_000 };

function isRunning(pid) {
  try {
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}

test('servers, folders and locks go when their owner is killed', async ({ onTestFinished }) => {
  const scratch = await scratchFolder('owner');
  onTestFinished(scratch.remove);
  const lock = path.join(scratch.path, 'lock');
  const script = path.join(scratch.path, 'owner.ts');
  await writeFile(
    script,
    `import { acquireLock } from '${REPOSITORY}/test/lab/lock';
     import { startPostgres } from '${REPOSITORY}/test/lab/postgres';
     import { startSshd } from '${REPOSITORY}/test/lab/sshd';
     Promise.all([startPostgres(), startSshd(), acquireLock('${lock}')]).then(([postgres, sshd]) => {
       console.log(JSON.stringify({ pids: [postgres.pid(), sshd.pid], folders: [postgres.socketDir, sshd.dir] }));
     });`,
  );
  const owner = startProgram(process.execPath, ['--import', 'tsx', script], { cwd: REPOSITORY });
  onTestFinished(owner.stop);
  const { pids, folders } = await waitUntilReady('The owner', owner, () => JSON.parse(owner.output()));

  let locked = false;
  const waiting = acquireLock(lock).then((release) => {
    locked = true;
    return release();
  });
  await new Promise((resolve) => setTimeout(resolve, 500));
  expect([locked, pids.map(isRunning), folders.map(existsSync)]).toEqual([false, [true, true], [true, true]]);

  process.kill(owner.pid, 'SIGKILL');
  await waiting;
  await expect.poll(() => pids.filter(isRunning), PATIENCE).toEqual([]);
  await expect.poll(() => folders.filter(existsSync), PATIENCE).toEqual([]);
});

test('stopping a program ends a descendant that left its session and ignores the signal', async () => {
  const program = startProgram('sh', ['-c', `setsid sh -c 'trap "" TERM; echo $$; exec sleep 600' & wait`]);
  const descendant = await waitUntilReady('The program', program, () => Number(program.output()));
  expect(isRunning(descendant)).toBe(true);
  await program.stop();
  await expect.poll(() => isRunning(descendant), PATIENCE).toBe(false);
});

test("a stranger on this machine gets into no server, and a test's own role does", async ({
  onTestFinished,
}) => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const pooler = await startPgbouncer(postgres, 1);
  onTestFinished(pooler.stop);
  await postgres.sql('CREATE ROLE app LOGIN');
  const logIn = async (port: number, user: string, password?: string) => {
    const client = new pg.Client({ host: '127.0.0.1', port, user, password, database: 'postgres' });
    await client.connect().finally(() => client.end());
  };

  await logIn(postgres.port, 'app');
  await expect(logIn(postgres.port, 'app', 'guess')).rejects.toThrow(/authentication failed/);
  await expect(logIn(postgres.port, 'postgres', 'guess')).rejects.toThrow(/authentication failed/);
  await expect(logIn(pooler.port, 'postgres', 'pooled')).rejects.toThrow(/authentication failed/);
  expect(statSync(`${postgres.socketDir}/.s.PGSQL.${postgres.port}`).mode & 0o077).toBe(0);
});

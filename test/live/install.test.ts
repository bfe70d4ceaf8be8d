// The CLI, installed outside the checkout as users install it.
import { existsSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readRecord } from '../../src/record/file';
import { builtPackage } from '../lab/package';
import { type Postgres, startPostgres } from '../lab/postgres';
import { REPOSITORY, runProgram } from '../lab/processes';
import { type Scratch, scratchFolder } from '../lab/scratch';

const QUIET = ['--prefer-offline', '--no-audit', '--no-fund', '--loglevel=error'];

let postgres: Postgres;
let scratch: Scratch;
beforeAll(async () => {
  [postgres, scratch] = await Promise.all([startPostgres(), scratchFolder('install')]);
});
afterAll(() => Promise.all([postgres?.stop(), scratch?.remove()]));

async function installAndRun(name: string, source: string) {
  const cwd = path.join(scratch.path, name);
  await mkdir(cwd);
  await writeFile(path.join(cwd, 'package.json'), '{}');
  await runProgram('npm', ['install', ...QUIET, source], { cwd });
  const args = ['run', 'plan-estimate', '--sql', 'SELECT 1', '--db', postgres.url, '--out', 'record.json'];
  await runProgram(path.join(cwd, 'node_modules', '.bin', 'pgplumb'), args, { cwd });
  return readRecord(path.join(cwd, 'record.json'));
}

const PLANNED = { status: 'done', steps: [{ plan: { nodes: [{ type: 'Result' }] } }] };

test('from npm pack', async () => {
  const flags = ['--ignore-scripts', '--silent', '--pack-destination', scratch.path];
  const tarball = await runProgram('npm', ['pack', ...flags], { cwd: await builtPackage() });
  expect(await installAndRun('from-pack', path.join(scratch.path, tarball.trim()))).toMatchObject(PLANNED);
});

test('from a git URL, which builds it', { timeout: 300_000 }, async () => {
  const origin = path.join(scratch.path, 'origin');
  const sources = await runProgram('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: REPOSITORY,
  });
  for (const file of sources.split('\0').filter((name) => name && existsSync(path.join(REPOSITORY, name)))) {
    await cp(path.join(REPOSITORY, file), path.join(origin, file));
  }
  const identity = [
    '-c',
    'user.name=lab',
    '-c',
    'user.email=lab@example.invalid',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Sources']]) {
    await runProgram('git', args, { cwd: origin });
  }
  expect(await installAndRun('from-git', `git+file://${origin}`)).toMatchObject(PLANNED);
});

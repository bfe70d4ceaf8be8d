// A real full disk: a tiny tmpfs, in a mount namespace that goes with the command.
import { spawnSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { pgplumb } from '../lab/cli';
import { builtPackage } from '../lab/package';
import { type Postgres, startPostgres } from '../lab/postgres';
import { IS_ROOT } from '../lab/processes';
import { type Scratch, scratchFolder } from '../lab/scratch';

const UNSHARE = IS_ROOT ? ['--mount'] : ['--map-root-user', '--mount'];
const canMount = process.env.CI || spawnSync('unshare', [...UNSHARE, 'true']).status === 0;

const ON_FULL_DISK = `
  mkdir -p disk && mount -t tmpfs -o size=1m tmpfs disk && cp earlier.plumb.json disk/run.plumb.json || exit 99
  cat /dev/zero >disk/filler 2>/dev/null; truncate -s -$ROOM disk/filler
  "$@" --out disk/run.plumb.json; status=$?
  cp disk/run.plumb.json kept.plumb.json; ls disk >listing; exit $status`;

let postgres: Postgres;
let scratch: Scratch;
beforeAll(async () => {
  [postgres, scratch] = await Promise.all([startPostgres(), scratchFolder('full-disk')]);
});
afterAll(() => Promise.all([postgres?.stop(), scratch?.remove()]));

// With a little room, a write succeeds in part.
test.runIf(canMount).each([0, 4096])(
  'a disk with %d bytes free loses neither the earlier record nor the new result',
  async (room) => {
    const run = (sql: string) => ['run', 'plan-estimate', '--sql', sql, '--db', postgres.url];
    const later = `SELECT '${'2'.repeat(room)}'`;
    const read = (name: string) => readFile(path.join(scratch.path, name), 'utf8');
    await pgplumb([...run('SELECT 1'), '--out', 'earlier.plumb.json'], { cwd: scratch.path });

    const cli = [
      process.execPath,
      path.join(await builtPackage(), 'dist', 'cli.js'),
      ...run(later),
      '--json',
    ];
    const { status, stdout, stderr } = spawnSync(
      'unshare',
      [...UNSHARE, 'sh', '-c', ON_FULL_DISK, 'sh', ...cli],
      {
        cwd: scratch.path,
        encoding: 'utf8',
        env: { ...process.env, ROOM: String(room) },
      },
    );
    expect(stderr).toMatch(/Cannot save disk\/run\.plumb\.json: .*(full|space)/);
    expect(status).toBe(2);
    expect(JSON.parse(stdout)).toMatchObject({ status: 'done', subject: { sql: later } });
    expect(await read('kept.plumb.json')).toBe(await read('earlier.plumb.json'));
    expect(await read('listing')).toBe('filler\nrun.plumb.json\n');
  },
);

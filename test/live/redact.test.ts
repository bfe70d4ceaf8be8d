// Secrets planted in real runs must be in no redacted format.
import { rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readRecord } from '../../src/record/file';
import { redact } from '../../src/redact/redact';
import { factsIn } from '../investigate';
import { pgplumb } from '../lab/cli';
import { startPostgres, type Postgres } from '../lab/postgres';
import { scratchFolder } from '../lab/scratch';
import { startSshd, type Sshd } from '../lab/sshd';

const HOST = 'wombat';
const USER = 'quokka';
const PLANTED = [HOST, USER, 'axolotl', 'narwhal', '7350291', '8461302', '127.0.0.1'];
const FORMATS = ['text', 'markdown', 'html', 'json'];

let postgres: Postgres;
let sshd: Sshd;
let scratch: Awaited<ReturnType<typeof scratchFolder>>;

beforeAll(async () => {
  [postgres, sshd, scratch] = await Promise.all([
    startPostgres(),
    startSshd({ alias: HOST }),
    scratchFolder('redact'),
  ]);
  await postgres.sql(`CREATE ROLE ${USER} LOGIN SUPERUSER;
    CREATE TABLE accounts AS SELECT n AS id, md5(n::text) AS name FROM generate_series(1, 50000) AS n;
    ANALYZE accounts`);
});
afterAll(() => Promise.all([postgres?.stop(), sshd?.stop(), scratch?.remove()]));

async function recordOf(playbook: string, sql: string, user = USER) {
  const [file, out] = ['query.sql', `${playbook}.plumb.json`].map((name) => path.join(scratch.path, name));
  await writeFile(file, sql);
  await rm(out, { force: true });
  await pgplumb([
    ...['run', playbook, file, '--out', out, '--yes', '--ssh', HOST, '--ssh-config', sshd.sshConfig],
    ...['--db', `postgres://${user}@127.0.0.1:${postgres.port}/postgres`],
    ...['--param', 'name=narwhal', '--param', 'id=8461302'],
  ]);
  return { out, record: await readRecord(out) };
}

const plantedIn = (text: string) => PLANTED.filter((secret) => text.toLowerCase().includes(secret));

async function expectNoSecret(file: string, kept: string) {
  const shown = await Promise.all(
    FORMATS.map((format) => pgplumb(['show', file, '--redact', '--format', format])),
  );
  for (const { stdout } of shown) {
    expect(stdout).toContain(kept);
    expect(plantedIn(stdout)).toEqual([]);
  }
}

const QUERY = `SELECT count(*) /* for axolotl */ FROM accounts
  WHERE name IN ('axolotl', :name) OR id = 7350291 OR id = :id`;

test.each(['explain-overhead', 'query-plan', 'triage'])('%s', async (playbook) => {
  const { out, record } = await recordOf(playbook, QUERY);
  expect(record.status).toBe('done');
  expect(plantedIn(JSON.stringify(record))).toEqual(
    expect.arrayContaining([HOST, USER, 'axolotl', '7350291']),
  );
  await expectNoSecret(out, 'accounts');

  const figures = (from: typeof record) =>
    Object.values(factsIn(from)).filter((fact) => typeof fact === 'number');
  expect(figures(redact(record))).toEqual(figures(record));
});

test.each([
  [
    'a value that the server repeats',
    "SELECT id FROM accounts WHERE id = ('x' || :name)::int",
    USER,
    'xnarwhal',
  ],
  ['a literal that the server repeats', "SELECT id FROM accounts WHERE id = 'axolotl'", USER, 'axolotl'],
  ['a user who cannot log in', QUERY, `${USER}2`, `${USER}2`],
])('a run that fails on %s', async (_, sql, user, repeated) => {
  const { out, record } = await recordOf('query-plan', sql, user);
  expect(record.failure?.message).toContain(repeated);
  await expectNoSecret(out, 'accounts');
});

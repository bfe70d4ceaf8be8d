// Values planted in literals, parameters, rows, names and errors are in no redacted format, in any language.
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import fc from 'fast-check';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { exportedComparison, exportedRecord, FORMATS } from '../../src/app/export';
import { parseRecord } from '../../src/record/file';
import type { Investigation } from '../../src/record/investigation';
import { quoteLiteral, quoteName } from '../../src/sql/tokens';
import { factsIn, investigate } from '../investigate';
import { localeFolder, LOCALES } from '../lab/locales';
import { type Postgres, startPostgres } from '../lab/postgres';
import { type Scratch, scratchFolder } from '../lab/scratch';
import { ERRORS, MARK, PLANS, type Planting, plantings, ROW_PLAYBOOK, SCHEMA } from '../redact/planted';
import { lastSubject } from '../sql/subject-helpers';

// The HTML report embeds its built script.
vi.mock('../../src/installation', async (original) => {
  const built = await (await import('../lab/package')).builtPackage();
  return { ...(await original()), installedFile: (...parts: string[]) => path.join(built, ...parts) };
});

const SEED = Number(process.env.PGPLUMB_SEED ?? 1);
/** Of PostgreSQL's "invalid input syntax", to show that the server did speak that language. */
const SPOKEN = { C: 'invalid', 'de_DE.UTF-8': 'ungültige', 'fr_FR.UTF-8': 'invalide', 'ja_JP.UTF-8': '構文' };
const LANGUAGES = ['C', ...LOCALES];

let postgres: Postgres;
let scratch: Scratch;
let holder: pg.Client;
let drawn = 0;

beforeAll(async () => {
  [postgres, scratch] = await Promise.all([
    startPostgres({ env: { LOCPATH: await localeFolder() } }),
    scratchFolder('planted'),
  ]);
  await postgres.sql(SCHEMA);
  await writeFile(path.join(scratch.path, 'rows.yaml'), ROW_PLAYBOOK);

  // Another user's session holds a lock, and keeps the deleted rows from being removed.
  const [other] = fc.sample(plantings, { seed: -SEED, numRuns: 1 });
  await postgres.sql(`CREATE ROLE ${quoteName(`${other.role}0`)} LOGIN SUPERUSER`);
  const login = { user: `${other.role}0`, application_name: other.application, database: 'postgres' };
  holder = new pg.Client({ host: postgres.socketDir, port: postgres.port, ...login });
  await holder.connect();
  await holder.query(
    `BEGIN ISOLATION LEVEL REPEATABLE READ; LOCK locked; SELECT ${quoteLiteral(other.literal)}`,
  );
  await postgres.sql('DELETE FROM purged WHERE id > 100');
}, 180_000);
afterAll(async () => {
  await holder?.end();
  await Promise.all([postgres?.stop(), scratch?.remove()]);
});

const draw = () => fc.sample(plantings, { seed: SEED * 1000 + drawn++, numRuns: 1 })[0];

function targetFor({ host }: Planting, user: string) {
  return { name: host, db: `postgres://${encodeURIComponent(user)}@127.0.0.1:${postgres.port}/postgres` };
}

async function run(playbook: string, sql: string, planted: Planting, language: string, role = planted.role) {
  const user = quoteName(role);
  await postgres.sql(`DROP ROLE IF EXISTS ${user}; CREATE ROLE ${user} LOGIN SUPERUSER;
    ALTER ROLE ${user} SET lc_messages = '${language}'; ALTER ROLE ${user} SET lock_timeout = '1s';
    UPDATE vault SET secret = ${quoteLiteral(planted.row)}`);
  const parameters = sql.includes(':value') ? { value: planted.parameter } : {};
  return investigate(playbook, lastSubject(sql), targetFor(planted, role), { parameters });
}

function marksIn(text: string, { short }: Planting) {
  const pin = new RegExp(`.{0,40}\\bpin(?: IS DISTINCT FROM)?[^\\w…]{1,6}${short}\\b`, 'g');
  return [...(text.match(MARK) ?? []), ...(text.match(pin) ?? [])];
}

let previous: Investigation | undefined;

async function expectNoMark(record: Investigation, planted: Planting, kept: string[]) {
  expect(marksIn(JSON.stringify({ ...record, target: undefined }), planted)).not.toEqual([]);
  // As an earlier release stored it, with no message marked.
  const unmarked = { ...record, failure: record.failure && { ...record.failure, redacted: undefined } };
  for (const format of FORMATS) {
    const options = { format, redact: true };
    const texts = await Promise.all([
      exportedRecord(record, options),
      exportedRecord(unmarked, options),
      exportedComparison(previous ?? record, record, options),
    ]);
    // The report's own minified code holds every pair of letters.
    const shown = texts.join('\n').replace(/<script>.*?<\/script>|<style>.*?<\/style>/gs, '');
    expect(marksIn(shown, planted), format).toEqual([]);
  }
  previous = record;

  const json = await exportedRecord(record, { format: 'json', redact: true });
  expect(kept.filter((words) => !json.includes(words))).toEqual([]);
  const figures = (from: Investigation) => Object.values(factsIn(from)).filter(Number.isFinite);
  expect(figures(parseRecord(json, 'The redacted record'))).toEqual(figures(record));
}

test.each(Object.entries(PLANS))('%s', async (_, { playbook, sql, kept }) => {
  for (const role of [undefined, 'accounts']) {
    const planted = draw();
    const record = await run(playbook, sql(planted), planted, LANGUAGES[drawn % LANGUAGES.length], role);
    expect(record.failure).toBeUndefined();
    await expectNoMark(record, planted, kept);
  }
});

describe.each(LANGUAGES)('with lc_messages %s', (language) => {
  test.each(Object.entries(ERRORS))('%s', async (name, { playbook, sql, kept }) => {
    const planted = draw();
    const record = await run(playbook, sql(planted), planted, language);
    const said = record.failure?.message ?? String(factsIn(record).errorMessage);
    if (name !== 'a SET') expect(marksIn(said, planted)).not.toEqual([]);
    if (name === 'a cast') expect(said).toContain(SPOKEN[language]);
    await expectNoMark(record, planted, kept);
  });

  test("a playbook's own query", async () => {
    const planted = draw();
    const record = await run(path.join(scratch.path, 'rows.yaml'), 'SELECT 1', planted, language);
    expect(record.findings[0].message).toContain(planted.row.slice(0, 1));
    await expectNoMark(record, planted, ['The vault holds …', 'PostgreSQL said: … (SQLSTATE 22P02)']);
  });
});

test("another session's lock", async () => {
  const planted = draw();
  const record = await run('triage', 'SELECT * FROM locked', planted, LOCALES[0]);
  expect(factsIn(record).blockerApplication).toMatch(/^zq/);
  await expectNoMark(record, planted, ['`locked`', '‹application›']);
});

test('a role that cannot log in', async () => {
  const planted = draw();
  await postgres.sql(`CREATE ROLE ${quoteName(`${planted.role}1`)} NOLOGIN`);
  const record = await investigate('query-plan', 'SELECT 1', targetFor(planted, `${planted.role}1`));
  await expectNoMark(record, planted, ['PostgreSQL at … rejected the password for …']);
});

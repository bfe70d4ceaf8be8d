import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { newRecord } from '../../src/engine/record';
import { loadPlaybook } from '../../src/playbook/load';
import { parseRecord, readRecord, recordJson, RecordSaver, writeRecord } from '../../src/record/file';
import { scratchFolder } from '../lab/scratch';

let record;
let scratch;
beforeAll(async () => {
  record = newRecord(await loadPlaybook('explain-overhead'), { kind: 'statement', sql: 'SELECT 1' });
  scratch = await scratchFolder('records');
});
afterAll(() => scratch.remove());

test('the newest of many saves wins, and no temporary file stays', async () => {
  const saver = new RecordSaver(path.join(scratch.path, 'run.plumb.json'));
  for (let turn = 1; turn <= 20; turn++) saver.save({ ...record, id: `turn-${turn}` });
  await saver.saved();
  expect(readdirSync(scratch.path)).toEqual(['run.plumb.json']);
  expect(await readRecord(path.join(scratch.path, 'run.plumb.json'))).toEqual({ ...record, id: 'turn-20' });
});

test('a save that fails says why', async () => {
  const saver = new RecordSaver(path.join(scratch.path, 'missing', 'run.plumb.json'));
  saver.save(record);
  await expect(saver.saved()).rejects.toThrow(/Cannot save .*no such file or folder/);
});

test.each([0o600, 0o640, 0o664])('a file keeps its mode %d', async (mode) => {
  const file = path.join(scratch.path, 'private.plumb.json');
  writeFileSync(file, '');
  chmodSync(file, mode);
  await writeRecord(file, record);
  expect(statSync(file).mode & 0o777).toBe(mode);
  expect(await readRecord(file)).toEqual(record);
});

test('a link stays a link, whether or not its file is there yet', async () => {
  const [link, file] = ['latest.plumb.json', 'kept/run.plumb.json'].map((name) =>
    path.join(scratch.path, name),
  );
  mkdirSync(path.dirname(file));
  symlinkSync('kept/run.plumb.json', link);
  for (const id of ['first', 'second']) {
    await writeRecord(link, { ...record, id });
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect((await readRecord(file)).id).toBe(id);
  }
});

test('a link to itself is refused', async () => {
  const link = path.join(scratch.path, 'loop');
  symlinkSync('loop', link);
  await expect(writeRecord(link, record)).rejects.toThrow(/Cannot save .*symbolic links/);
});

test.each([
  ['empty', () => '', 'it is empty'],
  ['cut short', () => recordJson(record).slice(0, 300), 'is damaged'],
  ['other JSON', () => '[1]', 'has no formatVersion'],
  ['null', () => 'null', 'has no formatVersion'],
  ['newer', () => recordJson({ ...record, formatVersion: 2, steps: 'other' }), 'newer pgplumb (format 2'],
  [
    'wrong inside',
    () => recordJson({ ...record, steps: [{ ...record.steps[0], status: 'odd' }] }),
    'damaged at steps.0.status',
  ],
])('a file that is %s gets a clear message, and is left as it is', async (_name, text, message) => {
  const file = path.join(scratch.path, 'bad.plumb.json');
  writeFileSync(file, text());
  await expect(readRecord(file)).rejects.toThrow(message);
  expect(readFileSync(file, 'utf8')).toBe(text());
});

test('fields that a later release adds are kept', () => {
  expect(parseRecord(recordJson({ ...record, later: 1 }), 'x')).toHaveProperty('later', 1);
});

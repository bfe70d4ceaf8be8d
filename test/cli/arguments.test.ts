import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from 'vitest';
import { exitStatusOf } from '../../src/cli/output';
import { refuseUnusedParameters, subjectFromArguments } from '../../src/cli/subject';
import { targetFromFlags } from '../../src/cli/target-flags';
import { investigateSavedPlan } from '../../src/engine/saved-plan';
import { loadPlaybook } from '../../src/playbook/load';
import { scratchFolder } from '../lab/scratch';
import { lastSubject } from '../sql/subject-helpers';

test('a record that did not finish never exits with 0', async () => {
  const done = await investigateSavedPlan('Result  (cost=0.00..0.01 rows=1 width=4)', 'plan.txt');
  expect(exitStatusOf(done)).toBe(0);
  expect(exitStatusOf({ ...done, status: 'running' })).toBe(3);
  expect(exitStatusOf({ ...done, status: 'failed', failure: { kind: 'input', message: 'No.' } })).toBe(2);
});

test("a misspelt --param does not leave the file's value in force", () => {
  const subject = lastSubject('\\set region EU\nselect :region');
  expect(() => refuseUnusedParameters(subject, { regoin: 'US' })).toThrow(/`regoin`. It has: region/);
  expect(() => refuseUnusedParameters(subject, { ':region': 'US', spare: '1' })).not.toThrow();
});

test('flags that name no host do not fall back to this machine', () => {
  expect(() => targetFromFlags({ sshConfig: 'config' })).toThrow('needs --ssh');
  expect(() => targetFromFlags({ ssh: '' })).toThrow('--ssh is empty');
});

test('FILE:LINE may have a column, as editors copy it', async () => {
  const scratch = await scratchFolder('arguments');
  const file = path.join(scratch.path, 'two.sql');
  await writeFile(file, 'select 1;\nselect 2;\n');
  const subject = await subjectFromArguments(await loadPlaybook('query-plan'), `${file}:2:1`, {});
  await scratch.remove();
  expect(subject).toMatchObject({ sql: 'select 2' });
});

import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { findingsOf } from '../../src/engine/findings';
import { installedFile } from '../../src/installation';
import { builtInPlaybooks, checkPlaybook, loadPlaybook } from '../../src/playbook/load';

const TEMPLATE = readFileSync(installedFile('playbooks', 'template.txt'), 'utf8');
const lineOf = (text: string, word: string) => text.slice(0, text.indexOf(word)).split('\n').length;

test('every built-in playbook loads under its own name, and teaches at each step', async () => {
  for (const playbook of await builtInPlaybooks()) {
    expect(playbook.id).toBe(path.basename(playbook.file, '.yaml'));
    expect(playbook.steps.filter(({ why, howToRead }) => !why || !howToRead).map(({ id }) => id)).toEqual([]);
  }
});

test.each([
  ['as it is', TEMPLATE],
  ['with CRLF and a BOM', `\uFEFF${TEMPLATE.replaceAll('\n', '\r\n')}`],
  ['with CR alone', TEMPLATE.replaceAll('\n', '\r')],
])('the template loads %s', async (_name, text) => {
  const { playbook, problems } = await checkPlaybook(text, 'mine.yaml');
  expect(problems).toEqual([]);
  expect(playbook?.steps[0]?.facts).toEqual(['connections', 'connectionLimit']);
});

test.each([
  ['a misspelt fact', 'when: connections >=', 'when: conections >=', 'Did you mean "connections"?'],
  [
    'a misspelt fact in a message',
    'Only ${count(connections)}',
    'Only ${count(connection)}',
    'Did you mean "connections"?',
  ],
  ['a type error', '0.8 * connectionLimit', '"many"', 'number >= string'],
  ['a misspelt probe', 'probe: sql', 'probe: sqll', 'Did you mean "sql"?'],
  ['a misspelt key', 'howToRead:', 'howtoread:', 'Did you mean "howToRead"?'],
  ['a misspelt key of a rule', 'ruledOut:', 'ruleOut:', 'Did you mean "ruledOut"?'],
  ['a wrong type of fact', 'connections: number', 'connections: integer', '"number"'],
  [
    'a forward reference',
    'probe: sql',
    'when: connectionLimit > 1\n    probe: sql',
    'is not measured until the step "connections"',
  ],
  ['a colon in bare text', 'title: My playbook', 'title: Mine: all mine', 'Put quotes round'],
  [
    'an open template',
    'Only ${count(connections)} of ${count(connectionLimit)}',
    'Only ${count(connections)',
    'no closing',
  ],
  ['a newer format', 'formatVersion: 1', 'formatVersion: 2', 'newer pgplumb'],
  [
    'a borrowed rule that is misspelt',
    '- id: connections-nearly-full',
    '- use: explain-overhead/slow-clok\n  - id: x',
    'Did you mean "slow-clock"?',
  ],
  [
    'a borrowed rule with no facts',
    '- id: connections-nearly-full',
    '- use: explain-overhead/slow-clock\n  - id: x',
    'No step gives a fact',
  ],
])('%s is shown at its line', async (_name, right, wrong, message) => {
  const text = TEMPLATE.replace(right, () => wrong);
  const { playbook, problems } = await checkPlaybook(text, 'mine.yaml');
  expect(playbook).toBeUndefined();
  expect(problems).toEqual([
    { line: lineOf(text, wrong), column: expect.any(Number), message: expect.stringContaining(message) },
  ]);
});

test.each(['', '- a list', 'id: x\nid: y', 'a: &a [*a, *b]'])('%j is no playbook', async (text) => {
  expect((await checkPlaybook(text, 'mine.yaml')).problems[0]?.line).toBeGreaterThan(0);
});

test.each([
  '/etc/passwd',
  '/proc/../etc/passwd',
  '/proc/1/root/etc/passwd',
  '/proc/self/environ',
  '/proc/1/task/1/fd/3',
  '/proc/kmsg',
])('a playbook may not read %s', async (file) => {
  const text = `id: x\ntitle: X\nsteps:\n  - id: a\n    question: Q\n    probe: file\n    with:\n      path: ${file}\n      facts: { a: string }`;
  expect((await checkPlaybook(text, 'mine.yaml')).problems[0]).toMatchObject({ line: 8 });
});

test('an unknown id suggests the nearest', async () => {
  await expect(loadPlaybook('explain-overhed')).rejects.toThrow('Did you mean "explain-overhead"?');
});

const TWO_STEPS = `
id: twice
title: Twice
steps:
  - { id: first-look, question: Now?, probe: sql, with: { query: SELECT 1 AS n, facts: { n: number } } }
  - { id: again, question: And now?, probe: sql, when: first-look.n > 0, with: { query: SELECT 1 AS n, facts: { n: number } } }
rules:
  - { id: grew, title: Grew, when: again.n - first-look.n > 0, message: "By \${again.n-first-look.n}, to \${n}. \${'again.n'}" }
`;

test('a fact belongs to its step, and its bare name means the last that measured it', async () => {
  const { playbook, problems } = await checkPlaybook(TWO_STEPS, 'twice.yaml');
  expect(problems).toEqual([]);
  const judged = (again: object) =>
    findingsOf(playbook!, { kind: 'statement', sql: 'SELECT 1' }, [
      { id: 'first-look', facts: { n: 2 } },
      { id: 'again', facts: again },
    ])[0];
  expect(judged({ n: 5 })).toMatchObject({
    verdict: 'found',
    message: 'By 3, to 5. again.n',
    steps: ['again', 'first-look'],
  });
  expect(judged({}).verdict).toBe('unknown');
});

test.each([
  ['when: first-look.n', 'when: first-look.m', 'The step "first-look" gives no fact named "m"'],
  ['when: first-look.n', 'when: again.n', '"n" is not measured until the step "again"'],
  ['rules:', 'rules:\n  - advice: again', 'The probe "sql" gives no advice.'],
  ['rules:', 'rules:\n  - advice: agian', 'Did you mean "again"?'],
])('%s written as %s is a mistake', async (right, wrong, says) => {
  const { problems } = await checkPlaybook(TWO_STEPS.replace(right, wrong), 'twice.yaml');
  expect(problems.map(({ message }) => message).join()).toContain(says);
});

test('a kind of advice is borrowed for the step that gives it', async () => {
  const text =
    'id: mine\ntitle: Mine\nsteps: [{ id: look, question: Why?, probe: query-plan }]\nrules: [use: query-plan/wasteful-scan]';
  expect((await checkPlaybook(text, 'mine.yaml')).playbook?.rules).toMatchObject([
    { id: 'wasteful-scan', advice: { step: 'look' } },
  ]);
});

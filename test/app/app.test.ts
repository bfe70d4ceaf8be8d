import { describe, expect, test, vi } from 'vitest';
import { askingOnce } from '../../src/app/consent';
import { RememberedValues } from '../../src/app/parameters';
import { subjectToRunAgain } from '../../src/app/run-again';
import { describeServerCost } from '../../src/engine/server-cost';
import { loadPlaybook } from '../../src/playbook/load';
import { splitStatements } from '../../src/sql/split';
import { statementInSelection, subjectOf } from '../../src/sql/subject';
import { lastSubject } from '../sql/subject-helpers';

describe('for a whole file', () => {
  const asking = () => {
    const user = { confirm: vi.fn(async () => false), secret: vi.fn(async () => 'typed') };
    return { user, prompts: askingOnce(user, 3) };
  };

  test('each kind of question is asked once, but every host key is', async () => {
    const { user, prompts } = asking();
    for (const kind of ['production', 'sudo', 'host-key', 'production', 'sudo', 'host-key'] as const)
      expect(await prompts.confirm({ kind, message: '', detail: '' })).toBe(false);
    expect(user.confirm).toHaveBeenCalledTimes(4);
  });

  test('a password is typed once, unless it was wrong or is a one-time code', async () => {
    const { user, prompts } = asking();
    const counts = [];
    for (const request of [{}, {}, { key: 'other' }, { retry: true }, { once: true }]) {
      await prompts.secret({ key: 'db', prompt: '', retry: false, ...request });
      counts.push(user.secret.mock.calls.length);
    }
    expect(counts).toEqual([1, 1, 2, 3, 4]);
  });
});

test('a value is asked for once, and not at all by a playbook that only plans', async () => {
  const kept = new Map<string, string>();
  const ask = vi.fn(async () => '7');
  const values = new RememberedValues(
    { get: async (key) => kept.get(key), store: async (key, value) => void kept.set(key, value) },
    ask,
  );
  const subject = lastSubject('select :id');
  expect(await values.valuesFor(subject, { playbook: await loadPlaybook('plan-estimate') })).toEqual({});
  expect([await values.valuesFor(subject), await values.valuesFor(subject)]).toEqual([
    { id: '7' },
    { id: '7' },
  ]);
  expect(ask).toHaveBeenCalledOnce();
});

test('running again takes in an edit, a deeper playbook does not, and a selection stays one', () => {
  const before = 'select * from (select 1) a';
  const measured = subjectOf(before, splitStatements(before)[0]!, 'a.sql');
  const text = 'select *, 2 from (select 1) a';
  const source = { text, name: 'a.sql', statement: splitStatements(text)[0]!, edited: true };
  expect(subjectToRunAgain(measured, source, { deeper: false })).toMatchObject({ sql: text });
  expect(subjectToRunAgain(measured, source, { deeper: true })).toBe(measured);

  const part = subjectOf(before, statementInSelection(before, 15, 23), 'a.sql');
  expect(subjectToRunAgain(part, source, { deeper: false })).toMatchObject({ sql: 'select 1' });
});

test.each([
  ['triage', lastSubject('select 1'), /twice as a rule.*25 s.*120 s/],
  ['explain-overhead', lastSubject('select 1'), /really runs on the server, in \d steps?\b.*Tracing/],
  ['plan-estimate', lastSubject('select 1'), /^The statement is not run on the server\.$/],
  ['triage', { kind: 'host', seconds: 5 } as const, /runs no statement of yours\.$/],
])('the cost of %s follows from its steps (%#)', async (id, subject, words) => {
  expect(describeServerCost(await loadPlaybook(id), subject, { name: 'db' })).toMatch(words);
});

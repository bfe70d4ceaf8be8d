// Questions in a user's playbook, as docs/writing-playbooks.md shows them.
import { expect, test } from 'vitest';
import { newRecord } from '../../src/engine/record';
import { interpretStep } from '../../src/engine/step';
import { excerptOf } from '../../src/lesson/excerpt';
import { checkPlaybook } from '../../src/playbook/load';
import { lessonIn } from '../../src/record/lesson';

const playbookAsking = (right: string, because = 'It has ${bytes(workMemBytes)}.') => `
id: quiz
title: Quiz
steps:
  - id: setting
    question: How much?
    probe: sql
    with: { query: SELECT 1, facts: { workMemBytes: number } }
    lesson:
      ask: Small?
      choices:
        - { text: 'Yes', ${right} because: '${because}' }
        - { text: 'No', because: Tempting. }
  - id: later
    question: And then?
    probe: sql
    with: { query: SELECT 1, facts: { laterCount: number } }
`;

async function lessonAfter(output: string) {
  const { playbook } = await checkPlaybook(playbookAsking('right: workMemBytes < 5000000,'), 'quiz.yaml');
  const subject = { kind: 'statement', sql: 'SELECT 1' } as const;
  const [step] = playbook.steps;
  const evidence = [{ name: 'query', kind: 'sql', command: '', output, durationMs: 0 } as const];
  const { changes } = interpretStep(step, evidence, { subject, options: step.options, facts: {} });
  const record = newRecord(playbook, subject);
  return lessonIn({ ...record, steps: [{ ...record.steps[0], ...changes }, record.steps[1]] });
}

test('the question follows what was measured', async () => {
  const { stages } = await lessonAfter('{"workmembytes":"4194304"}');
  expect(stages.map(({ question }) => question)).toEqual([
    {
      ask: 'Small?',
      choices: [
        { text: 'Yes', right: true, because: 'It has 4 MB.' },
        { text: 'No', right: false, because: 'Tempting.' },
      ],
    },
  ]);
});

test.each([
  ['no choice is right', '{"workmembytes":"99999999"}'],
  ['its fact was not measured', '{"workmembytes":null}'],
])('it is not asked when %s', async (_name, output) => {
  expect(await lessonAfter(output)).toBeUndefined();
});

test.each([
  [playbookAsking(''), 11, 'Mark a choice with `right`'],
  [playbookAsking('right: workMemByte > 1,'), 12, 'Did you mean "workMemBytes"'],
  [playbookAsking('right: true,', '${laterCount}'), 12, 'not measured until the step "later"'],
])('a mistake in a question is shown at its line (%#)', async (text, line, message) => {
  expect((await checkPlaybook(text, 'quiz.yaml')).problems).toMatchObject([
    { line, message: expect.stringContaining(message) },
  ]);
});

test('an excerpt keeps the marked lines and their neighbours, and shows each gap', () => {
  const evidence = {
    name: 'x',
    kind: 'command',
    command: '',
    output: 'a\nb\nc\nd\ne\nf\n',
    durationMs: 0,
  } as const;
  const { lines } = excerptOf(evidence, { evidence: 'x', run: 0, context: 1, mark: { '^d': 'Here' } });
  expect(lines.map(({ text, note }) => text + (note ?? ''))).toEqual(['…', 'c', 'dHere', 'e', '…']);
});

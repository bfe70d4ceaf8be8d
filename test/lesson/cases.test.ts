import { describe, expect, test } from 'vitest';
import { listCases, loadCase, recordingFile } from '../../src/lesson/cases';
import { readRecord } from '../../src/record/file';
import { lessonHtml } from '../../src/view/lesson/lesson';
import { emptyMemory } from '../../src/view/page/page';
import { RECORDING } from '../../src/view/wording';
import { problemsIn } from '../investigate';

const cases = await listCases();
const render = (lesson, answers, index) =>
  lessonHtml(
    { surface: 'panel', teaching: true, memory: emptyMemory(), flames: new Map() },
    { lesson, answers },
    index,
  ).markup;

test('there are at least eight, and the clock comes first', () => {
  expect(cases.length).toBeGreaterThanOrEqual(8);
  expect(cases.map(({ number }) => number)).toEqual(cases.map((_, index) => index + 1));
  expect(cases[0].id).toBe('clock');
});

describe.each(cases)('$id', (script) => {
  test('its recordings show a fault and a healthy twin, and are labelled', async () => {
    const faulty = await readRecord(recordingFile(script.id, 'faulty'));
    const healthy = await readRecord(recordingFile(script.id, 'healthy'));
    expect(faulty.findings[0].verdict).toBe('found');
    expect(healthy.findings.find(({ id }) => id === faulty.findings[0].id).verdict).toBe('ruled-out');
    expect(problemsIn(healthy)).toEqual([]);
    expect([faulty.recording, healthy.recording]).not.toContain(undefined);
  });

  test('each question has one right answer, by what was measured', async () => {
    const { stages } = await loadCase(script);
    for (const { question } of stages) {
      expect(
        question.choices.filter(({ right }) => right),
        question.ask,
      ).toHaveLength(1);
    }
  });

  test('every block and line that the script names is in the recording', async () => {
    const { stages } = await loadCase(script);
    script.stages.forEach(({ step, show = [], excerpts }, index) => {
      if (!step) return;
      const { blocks, status } = stages[index].step;
      expect(status).toBe('done');
      expect(stages[index].twin).toBeDefined();
      const names = blocks.map((block) => block.label ?? block.title ?? block.text);
      for (const start of show)
        expect(
          names.find((name) => name.startsWith(start)),
          start,
        ).toBeDefined();
      const notes = blocks.flatMap(({ lines = [] }) => lines.map(({ note }) => note));
      expect(notes).toEqual(expect.arrayContaining(excerpts.flatMap(({ mark }) => Object.values(mark))));
    });
  });

  test('a page shows no result before its answer, and always says that it is a recording', async () => {
    const lesson = await loadCase(script);
    const answers = lesson.stages.map(() => 0);
    lesson.stages.forEach(({ step }, index) => {
      const [before, after] = [index, index + 1].map((given) =>
        render(lesson, answers.slice(0, given), index),
      );
      expect(before).not.toContain('Its healthy twin');
      expect(before).not.toContain('class="choice right');
      expect(after.includes('Its healthy twin')).toBe(step !== undefined);
      expect(before).toContain(RECORDING);
    });
    expect(render(lesson, answers, answers.length)).toContain(RECORDING);
  });
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Investigation } from '../../src/record/investigation';
import { findingsCommentEdit } from '../../src/sql/comment';
import { splitStatements } from '../../src/sql/split';
import { statementInSelection } from '../../src/sql/subject';

function constructedRecord(message?: string) {
  const remedies = [{ text: 'Use tsc.', code: message }];
  const finding = { verdict: 'found', severity: 'warning', headline: 'Slow clock', message, remedies };
  return {
    status: 'done',
    startedAt: '2026-03-01T10:00:00Z',
    playbook: { id: 'triage' },
    target: { name: 'db1' },
    steps: [],
    findings: message === undefined ? [] : [finding],
  } as Investigation;
}

function written(text: string, message?: string, statement = splitStatements(text).at(-1)!) {
  const edit = findingsCommentEdit(text, statement, constructedRecord(message));
  return text.slice(0, edit.start) + edit.text + text.slice(edit.end);
}

const CLEAR = ['-- pgplumb: triage on db1, 2026-03-01', '-- pgplumb: No problem found'];

test.each(['\n', '\r\n', '\r'])('keeps indentation and the line ending %j', (eol) => {
  const text = ['select 1;', '\t-- mine', '\tselect 2;'].join(eol);
  const expected = ['select 1;', '\t-- mine', ...CLEAR.map((line) => `\t${line}`), '\tselect 2;'].join(eol);
  expect(written(text)).toBe(expected);
  expect(written(written(text, 'A long message. '.repeat(20)))).toBe(expected);
});

test("replaces its own lines only, and only this statement's", () => {
  const text =
    '-- pgplumb: first\nselect 1;\n-- above\n-- pgplumb: old\n-- mine\n-- pgplumb: old\n\nselect 2';
  expect(written(text)).toBe(
    `-- pgplumb: first\nselect 1;\n-- above\n${CLEAR.join('\n')}\n-- mine\n\nselect 2`,
  );
});

test('stays after a byte order mark, and off a shared line', () => {
  expect(written(written('\ufeffselect 1'))).toBe(`\ufeff${CLEAR.join('\n')}\nselect 1`);
  expect(written('select 1; select 2')).toBe(`select 1; \n${CLEAR.join('\n')}\nselect 2`);
});

test('goes above a function, not into its body', () => {
  const text = 'do $$ begin\nselect 1; end $$';
  const selection = statementInSelection(text, text.indexOf('select'), text.indexOf(';'));
  expect(written(text, undefined, selection)).toBe(`${CLEAR.join('\n')}\n${text}`);
});

test('no text leaves the comment', () => {
  const parts = [..."\n\r\u2028\u0085\f\0\u202e' ;", '*/', '$$', '\\g', 'drop table t', 'x'.repeat(90)];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...parts)), (chosen) => {
      const result = written('select 1;\nselect 2', chosen.join(''));
      expect(splitStatements(result).map(({ text }) => text)).toEqual(['select 1', 'select 2']);
      expect(result.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u2028\u202e]/u);
      expect(result).toContain('[warning] Slow clock');
    }),
    { seed: 11 },
  );
});

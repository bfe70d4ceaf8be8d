import { describe, expect, it } from 'vitest';
import { splitStatements } from '../../src/sql/split';
import { Mark, visibleMarks } from '../../src/workspace/marks';
import { markOn } from './sample';

const ORDERS = 'SELECT id, total FROM orders WHERE total > 10';
const FILE = `SELECT now();\n\n${ORDERS};\n\nSELECT name FROM customers;\n`;

/** Edits the text as the editor would, and says where the mark is then. */
function editor(text, mark) {
  return (old, replacement, from = 0) => {
    const rangeOffset = text.indexOf(old, from);
    mark.follow([{ rangeOffset, rangeLength: old.length, text: replacement }]);
    text = text.slice(0, rangeOffset) + replacement + text.slice(rangeOffset + old.length);
    const placed = mark.place(splitStatements(text));
    return { text, at: placed && { line: placed.statement.line, edited: placed.edited } };
  };
}

describe('a mark', () => {
  it('moves with lines added above it, and ignores those below', () => {
    const edit = editor(FILE, markOn(FILE, 1));
    expect(edit('', 'SELECT 0;\n\n').at).toEqual({ line: 5, edited: false });
    expect(edit('customers', 'people').at).toEqual({ line: 5, edited: false });
  });

  it('is not edited by spacing, comments or the case of keywords', () => {
    const edit = editor(FILE, markOn(FILE, 1));
    expect(edit(' FROM orders', ' -- why\n  from orders').at).toEqual({ line: 3, edited: false });
  });

  it('is edited by a changed literal, and whole again after an undo', () => {
    const edit = editor(FILE, markOn(FILE, 1));
    expect(edit('10', '11').at).toEqual({ line: 3, edited: true });
    expect(edit('11', '10').at).toEqual({ line: 3, edited: false });
  });

  it('stays with a statement that is rewritten bit by bit beyond all likeness', () => {
    const edit = editor(FILE, markOn(FILE, 1));
    edit('id, total', 'a, b, c');
    edit('orders', 'x JOIN y USING (k)');
    expect(edit('WHERE total > 10', 'LIMIT 5').at).toEqual({ line: 3, edited: true });
  });

  it('vanishes with its statement, and comes back where that is pasted', () => {
    const edit = editor(FILE, markOn(FILE, 1));
    expect(edit(`${ORDERS};\n`, '').at).toBeUndefined();
    expect(edit('', `${ORDERS};\n`).at).toEqual({ line: 1, edited: false });
  });

  it('does not jump to a twin when its own statement is edited', () => {
    const twins = `${ORDERS};\n${ORDERS};\n`;
    expect(editor(twins, markOn(twins, 0))('10', '99').at).toEqual({ line: 1, edited: true });
  });

  it('survives a formatter that replaces the whole text', () => {
    const edit = editor(FILE, markOn(FILE, 1));
    expect(edit(FILE, FILE.replaceAll('SELECT ', 'select\n  ')).at).toEqual({ line: 4, edited: false });
  });

  describe('after a restart', () => {
    const mark = markOn(FILE, 1);
    const edit = editor(FILE, mark);
    edit('id, total FROM orders', '1');
    const { text } = edit('WHERE total > 10', '+ 2');
    const reopened = (content) =>
      new Mark(mark.record, mark.subject, mark.summary, mark.stored()).place(splitStatements(content));

    it('is found on the edited statement', () => {
      expect(reopened(text)).toMatchObject({ edited: true, statement: { text: 'SELECT 1 + 2' } });
    });

    it('is found on the measured one, if the edit was never saved', () => {
      expect(reopened(FILE)).toMatchObject({ edited: false, statement: { text: ORDERS } });
    });
  });
});

describe('visibleMarks', () => {
  const [first, second] = splitStatements(FILE);
  const at = (statement, mark, edited = false) => ({ statement, mark, edited });
  const shown = (...placed) => visibleMarks(placed).map(({ mark }) => mark);

  it("gives each statement's newest, in the file's order", () => {
    expect(shown(at(second, 'old'), at(first, 'other'), at(second, 'new'))).toEqual(['other', 'new']);
  });

  it('prefers one that measured the text as it stands', () => {
    expect(shown(at(first, 'exact'), at(first, 'stale', true))).toEqual(['exact']);
  });
});

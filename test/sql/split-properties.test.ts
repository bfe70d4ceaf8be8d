import fc from 'fast-check';
import { loadModule, parseSync, scanSync } from 'libpg-query';
import { beforeAll, expect, test } from 'vitest';
import { splitStatements } from '../../src/sql/split';

beforeAll(() => loadModule());

const pieces = (...parts: string[]) =>
  fc.array(fc.constantFrom(...parts), { maxLength: 6 }).map((chosen) => chosen.join(''));
const AWKWARD = [';', ';\n', '\r\n', ' ', 'select', '\nselect ', '(', ')', '--', 'é', '😀', 'end', '\\g'];

const constant = fc.oneof(
  pieces(...AWKWARD, "''", '"', '\\', '$$', '/*').map((text) => `'${text}'`),
  pieces(...AWKWARD, "''", "\\'", '\\\\', "'\n'").map((text) => `E'${text}'`),
  pieces(';', "''", '\\0041', '--').map((text) => `U&'${text}'`),
  pieces(...AWKWARD, "'", '"', '$b$ ', '/*').map((text) => `$a$${text}$a$`),
  pieces(...AWKWARD, "'", '""').map((text) => `"x${text}"`),
  fc.constantFrom('1', '1.5e-3', '.5', '0x1f', '1_000', '$1', 'a$b$', 'имя', 'a[1:2]', "b'01'", 't.end'),
);
const gap = fc.oneof(
  fc.constantFrom(' ', '\n', '\r\n', '\n\n', '\t', '\r'),
  pieces(';', "'", '"', '$$', '/*', '\\').map((text) => `-- ${text}\n`),
  pieces(...AWKWARD, "'", '$$', '/* ; */').map((text) => `/*${text} */`),
);

/** Each space becomes a gap, and each `X` a constant. */
const TEMPLATES = [
  'select X , X::text from t where X @> X',
  'SELECT case when X then X end',
  'select X union all select X except ( select X )',
  'with a as ( select X ) insert into t select X on conflict ( a ) do update set a = X',
  'insert into t values ( X ) returning X',
  'update t set a = X where b in ( select X )',
  'select * from f( X ) with ordinality for update',
  'explain analyze select X',
  'merge into t using s on X when matched then delete when not matched then insert values ( X )',
  'create view v as with a as ( select X ) select X with check option',
  'create function f() returns int begin atomic select case when X then X end ; select X ; end',
  'create or replace rule r as on update to t do ( select X ; delete from t ; )',
  'select a , update , insert , explain , update from t order by delete',
  'begin',
  'end',
];
const statement = fc
  .tuple(fc.constantFrom(...TEMPLATES), fc.infiniteStream(gap), fc.infiniteStream(constant))
  .map(([template, gaps, constants]) =>
    template.replace(/[ X]/g, (mark) => (mark === 'X' ? constants : gaps).next().value),
  );
const file = fc
  .array(fc.tuple(gap, statement, gap, fc.constantFrom(';', ';;')), { minLength: 1, maxLength: 5 })
  .chain((parts) => fc.constantFrom(parts.flat(), parts.flat().slice(0, -1)))
  .map((parts) => parts.join(''));

/** From first token to last, by PostgreSQL's own parser and scanner. */
function statementsByPostgres(text: string) {
  const bytes = Buffer.from(text);
  const tokens = scanSync(text).tokens.filter(({ tokenName }) => !tokenName.endsWith('COMMENT'));
  return parseSync(text).stmts!.map(({ stmt_location: from = 0, stmt_len: length = bytes.length }) => {
    const own = tokens.filter(({ start }) => start >= from && start < from + length);
    return { from: own[0].start, lastToken: own.at(-1)!.start, to: Math.min(from + length, bytes.length) };
  });
}

test('boundaries are those of libpg-query', () => {
  fc.assert(
    fc.property(file, (text) => {
      const byteAt = (offset: number) => Buffer.byteLength(text.slice(0, offset));
      const [ours, theirs] = [splitStatements(text), statementsByPostgres(text)];
      expect(ours.map(({ start }) => byteAt(start))).toEqual(theirs.map(({ from }) => from));
      theirs.forEach(({ lastToken, to }, index) => {
        expect(byteAt(ours[index].end)).toBeGreaterThan(lastToken);
        expect(byteAt(ours[index].end)).toBeLessThanOrEqual(to);
      });
    }),
    { seed: 5, numRuns: 600 },
  );
});

test('any text splits into ordered pieces of itself, with the right lines', () => {
  const parts = [
    ...AWKWARD,
    ...'\'"$\\:.\r\0',
    '$$',
    '/*',
    '*/',
    'E',
    '\n\n',
    'create rule ',
    'copy t from stdin',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...parts), { maxLength: 40, size: 'max' }), (chosen) => {
      const source = chosen.join('');
      let previousEnd = 0;
      for (const { text, start, end, line } of splitStatements(source)) {
        expect(start >= previousEnd && end > start).toBe(true);
        expect([text, line]).toEqual([
          source.slice(start, end),
          source.slice(0, start).split(/\r\n?|\n/).length,
        ]);
        previousEnd = end;
      }
    }),
    { seed: 7, numRuns: 2000 },
  );
});

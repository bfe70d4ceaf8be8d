// A file gives the same statements, lines, anchors and SQL, however an editor or Windows saved it.
import { expect, test } from 'vitest';
import { canInvestigate } from '../../src/sql/investigable';
import { prepareStatement } from '../../src/sql/prepare';
import { splitStatements } from '../../src/sql/split';
import { subjectOf } from '../../src/sql/subject';
import { decodeText } from '../../src/text';

const CLEAN = String.raw`-- Umsätze; täglich
\set floor 10
SET search_path = shop;
COPY notes FROM stdin;
1	it's; data
\.

SELECT 'é😀;', $q$;$q$ AS 名前 -- why;
  FROM orders WHERE total > :floor AND id = :id;

EXPLAIN ANALYZE
SELECT count(*) FROM orders \g

SELECT 'no semicolon'

WITH a AS (SELECT 1) TABLE a;
`;

const utf8 = (text: string) => Buffer.from(text);
const utf16 = (text: string) => Buffer.from(text, 'utf16le');
const crlf = CLEAN.replaceAll('\n', '\r\n');

async function meaningOf(bytes: Buffer) {
  const text = decodeText(bytes);
  const meanings = splitStatements(text)
    .filter(canInvestigate)
    .map(async (statement) => {
      const subject = subjectOf(text, statement, 'a.sql');
      const { text: sql, values, settings } = await prepareStatement(subject, { parameters: { id: '7' } });
      return { source: subject.source, sql: sql.replace(/\s+/g, ' '), values, settings };
    });
  return Promise.all(meanings);
}

test('the clean file', async () => {
  const settings = ['SET LOCAL search_path = shop'];
  expect(await meaningOf(utf8(CLEAN))).toMatchObject([
    {
      source: { line: 8 },
      sql: expect.stringMatching(/'é😀;'.* total > 10 AND id = \$1$/),
      values: ['7'],
      settings,
    },
    { source: { line: 11 }, sql: 'SELECT count(*) FROM orders', settings },
    { source: { line: 14 }, sql: "SELECT 'no semicolon'" },
    { source: { line: 16 }, sql: 'WITH a AS (SELECT 1) TABLE a' },
  ]);
});

test.each(
  Object.entries({
    CRLF: utf8(crlf),
    CR: utf8(CLEAN.replaceAll('\n', '\r')),
    'mixed line endings': utf8(CLEAN.replaceAll(';\n', ';\r\n')),
    'a BOM': utf8(`\uFEFF${CLEAN}`),
    'two files with BOMs, joined': utf8(`\uFEFF${CLEAN.replace('EXPLAIN', '\uFEFFEXPLAIN')}`),
    'UTF-16 from PowerShell': utf16(`\uFEFF${crlf}`),
    'UTF-16 with no BOM': utf16(CLEAN),
    'big-endian UTF-16': utf16(`\uFEFF${CLEAN}`).swap16(),
    'no final line end': utf8(CLEAN.trimEnd()),
    'no final semicolon': utf8(CLEAN.replace(/;\n$/, '\n')),
    'blank lines at the end': utf8(`${CLEAN}\n \n\n`),
    'spaces at the ends of lines': utf8(CLEAN.replaceAll('\n', ' \t\n')),
    'no-break spaces from a web page': utf8(
      CLEAN.replace('  FROM orders ', '\u00a0\u00a0FROM\u00a0orders\u00a0'),
    ),
  }),
)('%s', async (_, bytes) => expect(await meaningOf(bytes)).toEqual(await meaningOf(utf8(CLEAN))));

test('a legacy encoding is refused at its line, since a guess would change literals', () => {
  expect(() => decodeText(Buffer.from("select 1;\nselect 'é';", 'latin1'))).toThrow(
    'not valid UTF-8 at line 2',
  );
});

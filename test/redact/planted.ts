// Marked values, made from a seed, and the statements that put them where a record could keep them.
import fc from 'fast-check';
import { quoteLiteral as literal } from '../../src/sql/tokens';

/** No sentence of pgplumb's or PostgreSQL's has these letters, so even one is found wherever it is. */
const GREEK = [...'βγδζθλξπφψω'];
export const MARK = new RegExp(`.{0,60}(?:[${GREEK.join('')}]|zq[jx]|(?<![\\d.])73\\d37\\d73).{0,30}`, 'gi');

const greek = (maxLength: number) => fc.string({ unit: fc.constantFrom(...GREEK), minLength: 1, maxLength });
const latin = fc.stringMatching(/^zq[jx][a-z]{0,9}$/);
const word = fc.oneof(greek(3), latin);
/** Each half is marked, so neither may stay. */
const text = fc.oneof(
  word,
  fc
    .tuple(
      word,
      fc.constantFrom(' ', ': ', "'", '"', '`', '\n\n', '\\', '» ', '). ', ' (SQLSTATE 00000). '),
      word,
    )
    .map((parts) => parts.join('')),
);
const name = fc
  .tuple(latin, fc.constantFrom('', '_', ' ', '`', '-', ' 7 ', "'"), latin)
  .map((parts) => parts.join(''));

export const plantings = fc.record({
  literal: text,
  parameter: text,
  row: text,
  bare: word,
  role: name,
  application: name,
  host: latin,
  long: fc.stringMatching(/^73\d37\d73$/),
  /** A figure may be the same by chance, so this is looked for only after the word `pin`. */
  short: fc.integer({ min: 2, max: 999 }),
});

export type Planting = typeof plantings extends fc.Arbitrary<infer Value> ? Value : never;

export interface Scenario {
  playbook: string;
  sql: (planted: Planting) => string;
  /** What a redacted record must still say. */
  kept: string[];
}

const conditions = (planted: Planting) =>
  `(pin = ${planted.short} OR id = ${planted.long}) AND note <> ${literal(planted.literal)} AND note <> :value
   AND doc ->> 'colour' = ${literal(planted.bare)} AND doc ->> :value IS NULL`;

const search = (planted: Planting) =>
  `SET app.tenant = ${planted.bare};
   SELECT id, $v$${planted.literal}$v$ /* ${planted.bare} */ FROM accounts WHERE ${conditions(planted)} -- ${planted.bare}
   ORDER BY id + ${planted.long}`;

const raise = (condition: string) => (planted: Planting) =>
  `SELECT complain('${condition}', :value || secret || ' pin ${planted.short}') FROM vault`;

/** `accounts` is also the name of a role. */
const PLAN_WORDS = ['Seq Scan on accounts', "doc ->> 'colour'"];

export const PLANS: Record<string, Scenario> = {
  'a measured plan': { playbook: 'query-plan', sql: search, kept: PLAN_WORDS },
  'an estimate': { playbook: 'plan-estimate', sql: search, kept: PLAN_WORDS },
  triage: { playbook: 'triage', sql: search, kept: PLAN_WORDS },
  'advice on one condition': {
    playbook: 'query-plan',
    sql: ({ short, literal: value }) =>
      `SELECT * FROM accounts WHERE pin = ${short} AND note = ${literal(value)}`,
    kept: ['CREATE INDEX'],
  },
  'advice that rewrites the statement': {
    playbook: 'query-plan',
    sql: ({ short, literal: value }) =>
      `SELECT * FROM accounts WHERE id::text = :value OR (pin + ${short} = 0 AND note LIKE ${literal(`%${value}%`)})`,
    kept: ['Seq Scan on accounts'],
  },
  'conditions that are counted in a sample': {
    playbook: 'query-plan',
    sql: ({ short, long }) =>
      `SELECT * FROM accounts WHERE id BETWEEN ${long} AND ${long}1 AND pin IS DISTINCT FROM ${short} AND id - ${long} > pin`,
    kept: ['TABLESAMPLE'],
  },
  'a view, and a function that scans a table': {
    playbook: 'query-plan',
    sql: ({ short }) => `SELECT found(id) FROM chosen WHERE id < 20 AND pin <> ${short}`,
    kept: ['CREATE OR REPLACE FUNCTION public.found'],
  },
  'a table of dead rows': {
    playbook: 'query-plan',
    sql: ({ short }) => `SELECT count(*) FROM purged WHERE pin <> ${short}`,
    kept: ['Seq Scan on purged', '(`‹application›`, role `‹user›`'],
  },
};

/** The server repeats a value in each. */
export const ERRORS: Record<string, Scenario> = {
  RAISE: { playbook: 'query-plan', sql: raise('raise_exception'), kept: ['rejected the statement', 'P0001'] },
  'RAISE under triage': { playbook: 'triage', sql: raise('raise_exception'), kept: ['P0001'] },
  'a failure that triage reports': {
    playbook: 'triage',
    sql: raise('insufficient_resources'),
    kept: ['did not finish', '53000'],
  },
  'a time zone': {
    playbook: 'query-plan',
    sql: () => 'SELECT now() AT TIME ZONE secret FROM vault',
    kept: ['22023'],
  },
  'a cast': { playbook: 'query-plan', sql: () => "SELECT (:value || '!')::int", kept: ['22P02'] },
  'a name from a row': {
    playbook: 'query-plan',
    sql: () => 'SELECT current_setting(secret) FROM vault',
    kept: ['42704'],
  },
  'a SET': {
    playbook: 'query-plan',
    sql: ({ bare }) => `SET enable_sort = ${bare}; SET timezone = ${bare}; SELECT 1`,
    kept: ['rejected a SET', '22023'],
  },
};

export const SCHEMA = `
  CREATE TABLE accounts AS SELECT n AS id, n % 1000 AS pin, md5(n::text) AS note,
    jsonb_build_object('colour', n) AS doc FROM generate_series(1, 40000) AS n;
  CREATE TABLE purged WITH (autovacuum_enabled = off) AS SELECT id, id AS pin FROM generate_series(1, 500000) AS id;
  CREATE TABLE vault AS SELECT '' AS secret;
  CREATE TABLE locked (id int);
  CREATE INDEX partial ON accounts (id) WHERE note = 'zqxindex' AND id > 7313773;
  CREATE POLICY tenant ON accounts USING (note <> 'ξ');
  CREATE VIEW chosen AS SELECT * FROM accounts WHERE note <> 'zqxview';
  CREATE FUNCTION found(wanted int, tag text DEFAULT 'ω') RETURNS bigint LANGUAGE plpgsql STABLE AS
    $$ BEGIN RETURN (SELECT count(*) FROM accounts WHERE id = wanted AND note <> 'zqxbody'); END $$;
  CREATE ROLE accounts LOGIN SUPERUSER;
  CREATE FUNCTION complain(code text, words text) RETURNS int LANGUAGE plpgsql AS
    $$ BEGIN RAISE '%', words USING ERRCODE = code, DETAIL = words, HINT = words; END $$;
  ANALYZE`;

/** A user's playbook that reads a row, and puts it into a message, a headline and a remedy. */
export const ROW_PLAYBOOK = `
formatVersion: 1
id: rows
title: Rows
summary: Reads a row.
subjects: [statement]
steps:
  - id: row
    question: What is in the vault?
    probe: sql
    with:
      query: SELECT secret AS state, secret AS apiKey, secret AS "table", to_jsonb(vault) AS doc, 1 AS n FROM vault
      facts: { state: string, apiKey: string, n: number }
  - id: failing
    question: Is it a number?
    probe: sql
    with:
      query: SELECT (secret || '!')::int AS m FROM vault
      facts: { m: number }
rules:
  - id: found
    title: A secret
    when: n == 1
    headline: It holds \${state}
    message: The vault holds \${state}, or \`\${apiKey}\`.
    remedies: [{ text: 'Remove \${state}.', code: 'echo \${state}' }]
  - { id: unmeasured, title: A number, when: m > 0, message: It is. }
`;

// One plan, as the real psql prints it in each of its modes and as auto_explain logs it.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readPlan } from '../../src/plan/read';
import { expectWhole, fixture, skeletonOf } from '../plan/expect';
import { type Shop, startShop } from '../plan/live';

const SQL = `WITH big AS MATERIALIZED (SELECT customer, sum(total) AS spent FROM orders WHERE kind < 3 OR id < 100 GROUP BY 1)
SELECT c.name, spent, (SELECT max("Maß") FROM "Größe" "die Größe" WHERE "Maß" < c.id)
FROM big JOIN customers c ON c.id = big.customer
WHERE c.name <> 'it''s "a|b", c: (d' AND c.zip < (SELECT count(*) FROM events) ORDER BY spent DESC, name LIMIT 5`;

const each = (...choices: string[][]) =>
  choices.reduce((modes, options) => modes.flatMap((mode) => options.map((option) => `${mode} ${option}`)));
const pset = (name: string, ...values: unknown[]) => values.map((value) => `\\pset ${name} ${value}`);
const LAYOUTS = each(['\\x off', '\\x on'], ['\\t off', '\\t on']);
const BORDERS = pset('border', 0, 1, 2);
const doubled = ['border', 'column', 'header'].map((line) => `\\pset unicode_${line}_linestyle double`);
const STYLES = [...pset('linestyle', 'ascii', 'unicode'), `\\pset linestyle unicode ${doubled.join(' ')}`];
const MODES = {
  aligned: each(LAYOUTS, BORDERS, [...STYLES, '\\pset linestyle old-ascii']),
  wrapped: each(LAYOUTS, BORDERS, STYLES, pset('columns', 40, 57, 80)),
  unaligned: LAYOUTS,
  csv: LAYOUTS,
  html: LAYOUTS,
};

let shop: Shop;
beforeAll(async () => {
  shop = await startShop(undefined, 'CREATE TABLE saved (format text, n serial, line text)', {
    logging_collector: 'on',
    log_destination: 'stderr,csvlog,jsonlog',
    log_line_prefix: '%m [%p] %q%u@%d ',
  });
});
afterAll(() => shop?.stop());

const psql = (script: string) =>
  execFileSync('sh', ['-c', '"$0" -X "$1" 2>&1', path.join(shop.binDir, 'psql'), shop.url], {
    input: script,
    encoding: 'utf8',
    env: { PGPASSWORD: process.env.PGPASSWORD, PGCLIENTENCODING: 'UTF8' },
    maxBuffer: 1e8,
  });

describe.each([
  ['TEXT', '15-mixed.txt'],
  ['JSON', '15-mixed.json'],
  ['YAML', '18-cte.yaml'],
  ['XML', '18-cte.xml'],
])('a plan in %s', (format, file) => {
  const printed = fixture(file).trimEnd();
  // Printing saved rows, and not EXPLAIN again, keeps the times, and so the breaks, the same.
  beforeAll(async () => {
    const rows = format === 'TEXT' ? printed.split('\n') : [printed];
    await shop.sql('INSERT INTO saved (format, line) SELECT $1, unnest($2::text[])', [format, rows]);
  });

  test.each(Object.entries(MODES))("is the same in psql's %s format, however it is set", (name, modes) => {
    const select = `SELECT line AS "QUERY PLAN" FROM saved WHERE format = '${format}' ORDER BY n;`;
    const script = modes.map((mode) => `\\pset format ${name} ${mode}\n\\echo NEXT\n${select}`);
    const outputs = psql(`\\timing on\n${script.join('\n')}`)
      .split('NEXT\n')
      .slice(1);
    expect(outputs).toHaveLength(modes.length);
    const expected = JSON.stringify(readPlan(printed));
    outputs.forEach((output, at) => expect(JSON.stringify(readPlan(output)), modes[at]).toBe(expected));
  });

  describe('from auto_explain', () => {
    const settings = `LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0; SET auto_explain.log_analyze = on;
      SET auto_explain.log_verbose = on; SET auto_explain.log_format = ${format};`;
    const expectThePlan = async (text: string) => {
      const plan = readPlan(text);
      expect(skeletonOf(plan)).toEqual(
        skeletonOf(readPlan(await shop.explain(`ANALYZE, VERBOSE, FORMAT ${format}`, SQL))),
      );
      expect(plan.details.find(({ label }) => label === 'Query Text')?.value).toBe(`${SQL};`);
      expectWhole(plan);
    };

    test('is read from a notice in psql', async () => {
      await expectThePlan(psql(`${settings} SET auto_explain.log_level = notice;\n${SQL};`));
    });

    test.each(['log', 'csv', 'json'])('is read from a .%s log, among other entries', async (ending) => {
      const folder = path.join(shop.dataDir, 'log');
      const log = () =>
        readdirSync(folder)
          .filter((name) => name.endsWith(`.${ending}`))
          .sort()
          .map((name) => readFileSync(path.join(folder, name), 'utf8'))
          .join('');
      const [start, end] = [`start_${format}_${ending}`, `end_${format}_${ending}`].map((word) =>
        word.toLowerCase(),
      );
      psql(`SELECT ${start}; ${settings}\n${SQL};\nSELECT ${end};`);
      await expect.poll(log, { timeout: 30_000 }).toContain(end);
      await expectThePlan(log().slice(log().indexOf(start)));
    });
  });
});

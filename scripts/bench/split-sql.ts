// Splitting a 5 MB file beside libpg-query parsing it, and the editor's work for one keystroke.
import { parse } from 'libpg-query';
import { canInvestigate } from '../../src/sql/investigable';
import { locate } from '../../src/sql/locate';
import { splitStatements } from '../../src/sql/split';
import { subjectOf } from '../../src/sql/subject';
import { spreadOf } from '../../src/statistics';

const MB = 1_000_000;
const ANNOTATIONS = 10;

function block(n: number): string {
  return `-- Report ${n}; it's run daily
SELECT c.name, count(*) AS orders, sum(o.total)::numeric(12, 2)
FROM customers c JOIN orders_${n % 50} o ON o.customer_id = c.id
WHERE o.note <> 'gift; wrapped' AND o.total > ${n}
GROUP BY c.name ORDER BY 2 DESC LIMIT 20;

/* keep /* both */ in step */
UPDATE stock SET amount = amount - 1, note = E'it\\'s gone' WHERE id = ${n};
CREATE FUNCTION f${n}() RETURNS int AS $body$ BEGIN RETURN ${n}; END $body$ LANGUAGE plpgsql;

`;
}

function file(blocks: number): string {
  return Array.from({ length: blocks }, (_, n) => block(n)).join('');
}

function elapsedMs(work: () => unknown): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}

function medianMs(runs: number, work: () => unknown): number {
  return spreadOf(Array.from({ length: runs }, () => elapsedMs(work))).median;
}

/** Every annotated statement has been edited, which is the costly case. */
function keystrokeMs(text: string): number {
  const subjects = splitStatements(text)
    .filter((_, index) => index % 300 === 0)
    .slice(0, ANNOTATIONS)
    .map((statement) => subjectOf(text, statement, 'reports.sql'));
  const edited = subjects.reduce((result, { sql }) => result.replace(sql, `${sql} OFFSET 1`), text);
  return medianMs(31, () => {
    const statements = splitStatements(edited);
    return [statements.filter(canInvestigate), subjects.map((subject) => locate(statements, subject))];
  });
}

async function main(): Promise<void> {
  const blocks = Math.round((5 * MB) / block(5000).length);
  const [text, tenth] = [file(blocks), file(blocks / 10)];
  const coldMs = elapsedMs(() => splitStatements(text));
  const peakMb = process.resourceUsage().maxRSS / 1024;
  const growth = medianMs(7, () => splitStatements(text)) / medianMs(7, () => splitStatements(tenth));
  const typingMs = keystrokeMs(file(1000));

  await parse('select 1');
  const start = performance.now();
  await parse(text);
  const parserMs = performance.now() - start;

  console.log(`Splitting 5 MB: ${coldMs.toFixed(0)} ms, against libpg-query's ${parserMs.toFixed(0)} ms`);
  console.log(`  ${(parserMs / coldMs).toFixed(0)}x faster (target: at least 30x)`);
  console.log(`  ${peakMb.toFixed(0)} MB for the whole process (target: under 150 MB)`);
  console.log(`  ${growth.toFixed(1)}x the time for 10x the statements (target: at most 10x)`);
  console.log(
    `A keystroke in 10,000 lines with ${ANNOTATIONS} edited annotations: ${typingMs.toFixed(1)} ms`,
  );
}

void main();

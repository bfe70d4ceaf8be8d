// Splitting a 5 MB file beside libpg-query parsing it, each on its first call in a new process.
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { build } from 'esbuild';
import { REPOSITORY, runProgram } from '../../test/lab/processes';
import { scratchFolder } from '../../test/lab/scratch';
import type { Row } from './row';
import { sized } from './size';
import type { Split } from './split-file';
import { costsOf, type Cost } from './turns';

const BYTES = sized(5_000_000, 20_000);
const STATEMENTS_PER_BLOCK = 3;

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

async function costOf(folder: string, splitter: string, blocks: number): Promise<Cost> {
  const file = path.join(folder, 'reports.sql');
  await writeFile(file, Array.from({ length: blocks }, (_, n) => block(n)).join(''));
  const statements = blocks * STATEMENTS_PER_BLOCK;
  const output = await runProgram(process.execPath, [path.join(folder, 'split-file.js'), splitter, file]);
  const cost = JSON.parse(output) as Split;
  if (cost.statements !== statements)
    throw new Error(`${splitter} found ${cost.statements} of ${statements} statements.`);
  return cost;
}

const spell = ({ ms, peakMb }: Cost): string => `${ms.toFixed(0)} ms in ${peakMb.toFixed(0)} MB`;

export async function splitSql(): Promise<Row[]> {
  // Bundled, so that the memory is not the TypeScript loader's, and placed where libpg-query can be found.
  const scratch = await scratchFolder('split', path.join(REPOSITORY, 'node_modules'));
  try {
    const entryPoints = [path.join(import.meta.dirname, 'split-file.ts')];
    await build({ entryPoints, bundle: true, packages: 'external', platform: 'node', outdir: scratch.path });
    const tenthBlocks = Math.ceil(BYTES / 10 / block(5000).length);
    const [tenth, whole, parser] = await costsOf([
      () => costOf(scratch.path, 'pgplumb', tenthBlocks),
      () => costOf(scratch.path, 'pgplumb', 10 * tenthBlocks),
      () => costOf(scratch.path, 'libpg-query', 10 * tenthBlocks),
    ]);

    const [speed, time, memory] = [parser.ms / whole.ms, whole.ms / tenth.ms, whole.peakMb / tenth.peakMb];
    const statements = 10 * tenthBlocks * STATEMENTS_PER_BLOCK;
    return [
      {
        work: `Splitting a 5 MB SQL file (${statements.toLocaleString('en-US')} statements)`,
        beside: 'libpg-query parsing it',
        measured: `${speed.toFixed(0)}x faster (${spell(whole)}, against ${spell(parser)})`,
        target: 'At least 30x faster, under 150 MB',
        met: speed >= 30 && whole.peakMb < 150,
      },
      {
        work: 'Splitting ten times the statements',
        beside: '0.5 MB of them',
        measured: `${time.toFixed(1)}x the time, ${memory.toFixed(1)}x the memory (against ${spell(tenth)})`,
        target: 'At most 10x',
        met: time <= 10 && memory <= 10,
      },
    ];
  } finally {
    await scratch.remove();
  }
}

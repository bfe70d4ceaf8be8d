// `npm run bench [-- NAME...]`: measures each pair in one run, and prints Markdown tables.
import { cpus } from 'node:os';
import { chosenOf } from '../choose';
import { runMain } from '../setup/foreground';
import { installPackages } from '../setup/install';
import { prepareTier, TIERS } from '../setup/tiers';
import { benchEditor } from './editor';
import { foldStacks } from './fold-stacks';
import { investigations } from './investigation';
import { planCorrection } from './plan-correction';
import { planSize } from './plan-size';
import type { Benchmark, Row, Table } from './row';
import { splitSql } from './split-sql';

const BENCHMARKS: Record<string, Benchmark> = {
  investigations,
  sql: splitSql,
  stacks: foldStacks,
  plans: planSize,
  editor: benchEditor,
  correction: planCorrection,
};

function print({ title, columns, rows }: Table): void {
  const lines = [columns, columns.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  console.log(`${title}\n\n${lines.join('\n')}\n`);
}

function mainTable(rows: Row[]): Table {
  return {
    title: `On ${cpus().length} cores of ${cpus()[0]?.model.trim()}, with Node.js ${process.versions.node}:`,
    columns: ['Work', 'Beside', 'Measured', 'Target', 'Met'],
    rows: rows.map(({ work, beside = '', measured, target, met }) => [
      ...[work, beside, measured, target],
      met === undefined ? '' : met ? 'Yes' : '**No**',
    ]),
  };
}

async function main(): Promise<number> {
  const names = chosenOf('benchmark', Object.keys(BENCHMARKS), process.argv.slice(2));
  await installPackages(TIERS.flatMap(({ requirements = [] }) => requirements));
  await Promise.all(TIERS.map(prepareTier));

  const results: (Row | Table)[] = [];
  let failures = 0;
  for (const name of names) {
    console.error(`Measuring ${name}...`);
    try {
      results.push(...(await BENCHMARKS[name]()));
    } catch (error) {
      failures++;
      console.error(`The benchmark ${name} could not run. ${(error as Error).message}`);
    }
  }
  print(mainTable(results.filter((result) => 'work' in result)));
  results.filter((result) => 'columns' in result).forEach(print);
  return failures === 0 ? 0 : 1;
}

runMain(main);

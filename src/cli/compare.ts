// pgplumb compare: what differs between two saved records.
import type { Command } from 'commander';
import { compareRecords } from '../record/compare';
import { readRecord } from '../record/file';
import { renderComparisonText } from '../view/text/comparison';
import { exitStatusOf, terminalStyle } from './output';

async function compare(beforeFile: string, afterFile: string, flags: { json?: boolean }): Promise<void> {
  const before = await readRecord(beforeFile);
  const after = await readRecord(afterFile);
  const comparison = compareRecords(before, after);
  process.stdout.write(
    flags.json
      ? `${JSON.stringify(comparison, null, 2)}\n`
      : renderComparisonText(comparison, terminalStyle()),
  );
  process.exitCode = exitStatusOf(after);
}

export function addCompareCommand(program: Command): void {
  program
    .command('compare')
    .description('show what differs between two saved investigations')
    .argument('<before>', 'a .plumb.json file: the earlier run, or the healthy host')
    .argument('<after>', 'the one to compare with it, whose findings decide the exit status')
    .option('--json', 'print the comparison as JSON')
    .action(compare);
}

// pgplumb compare: what differs between two saved records.
import { type Command, Option } from 'commander';
import { exportedComparison, type ExportOptions } from '../app/export';
import { readRecord } from '../record/file';
import { withFormatFlags } from './format-flags';
import { exitStatusOf, terminalStyle } from './output';

async function compare(beforeFile: string, afterFile: string, flags: ExportOptions): Promise<void> {
  const before = await readRecord(beforeFile);
  const after = await readRecord(afterFile);
  process.stdout.write(await exportedComparison(before, after, { ...flags, terminal: terminalStyle() }));
  process.exitCode = exitStatusOf(after);
}

export function addCompareCommand(program: Command): void {
  const command = program
    .command('compare')
    .description('show what differs between two saved investigations')
    .argument('<before>', 'a .plumb.json file: the earlier run, or the healthy host')
    .argument('<after>', 'the one to compare with it, whose findings decide the exit status');
  withFormatFlags(command)
    .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }))
    .action(compare);
}

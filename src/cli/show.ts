// pgplumb show: a saved record, with no connection.
import type { Command } from 'commander';
import { exportedRecord, type ExportOptions } from '../app/export';
import { readRecord } from '../record/file';
import { withFormatFlags } from './format-flags';
import { FLAG_HINTS } from './hints';
import { exitStatusOf, terminalStyle } from './output';

async function show(file: string, flags: ExportOptions): Promise<void> {
  const record = await readRecord(file);
  process.stdout.write(
    await exportedRecord(record, { ...flags, terminal: terminalStyle(), hints: FLAG_HINTS }),
  );
  process.exitCode = exitStatusOf(record);
}

export function addShowCommand(program: Command): void {
  const command = program
    .command('show')
    .description('print a saved investigation')
    .argument('<record>', 'a .plumb.json file');
  withFormatFlags(command).action(show);
}

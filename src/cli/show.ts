// pgplumb show: a saved record, with no connection.
import { Option, type Command } from 'commander';
import { readRecord, recordJson } from '../record/file';
import type { Investigation } from '../record/investigation';
import { renderMarkdown } from '../view/markdown/record';
import { renderText } from '../view/text/record';
import { exitStatusOf, terminalStyle } from './output';

const FORMATS = {
  text: (record: Investigation): string => renderText(record, terminalStyle()),
  markdown: renderMarkdown,
  json: recordJson,
};

async function show(file: string, flags: { format: keyof typeof FORMATS }): Promise<void> {
  const record = await readRecord(file);
  process.stdout.write(FORMATS[flags.format](record));
  process.exitCode = exitStatusOf(record);
}

export function addShowCommand(program: Command): void {
  program
    .command('show')
    .description('print a saved investigation')
    .argument('<record>', 'a .plumb.json file')
    .addOption(
      new Option('--format <format>', 'how to print it').choices(Object.keys(FORMATS)).default('text'),
    )
    .action(show);
}

// pgplumb show: a saved record, with no connection.
import { Option, type Command } from 'commander';
import { readRecord, recordJson } from '../record/file';
import type { Investigation } from '../record/investigation';
import { redact } from '../record/redact';
import { renderMarkdown } from '../view/markdown/record';
import { renderReport } from '../view/report';
import { renderText } from '../view/text/record';
import { exitStatusOf, terminalStyle } from './output';

const FORMATS = {
  text: (record: Investigation): string => renderText(record, terminalStyle()),
  markdown: renderMarkdown,
  html: renderReport,
  json: recordJson,
};

async function show(file: string, flags: { format: keyof typeof FORMATS; redact?: boolean }): Promise<void> {
  const record = await readRecord(file);
  process.stdout.write(await FORMATS[flags.format](flags.redact ? redact(record) : record));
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
    .option('--redact', 'leave out literals, host names, user names and addresses')
    .action(show);
}

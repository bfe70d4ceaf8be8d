// The flags of the commands that print saved records.
import { type Command, Option } from 'commander';
import { FORMATS } from '../app/export';

export function withFormatFlags(command: Command): Command {
  return command
    .addOption(new Option('--format <format>', 'how to print it').choices(FORMATS).default('text'))
    .option(
      '--redact',
      "leave out literals, values, servers' messages, host names, user names and addresses",
    );
}

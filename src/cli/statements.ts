// pgplumb statements FILE [--json]
import type { Command } from 'commander';
import { MAX_SQL_FILE_BYTES, splitStatements, type Statement } from '../sql/split';
import { readText } from '../text';
import { oneLine, printable } from '../printable';

const PREVIEW = /^.{0,100}/u;

function listing(statements: readonly Statement[]): string {
  const width = String(statements.at(-1)?.line).length;
  const lines = statements.map(({ line, text }) => {
    const whole = printable(oneLine(text));
    const preview = PREVIEW.exec(whole)?.[0] ?? '';
    return `${String(line).padStart(width)}  ${preview}${preview === whole ? '' : '…'}`;
  });
  return lines.join('\n') || 'The file holds no statement.';
}

export function addStatementsCommand(program: Command): void {
  program
    .command('statements')
    .description('list the statements of a SQL file, each with its line for FILE.sql:LINE')
    .argument('<file>', 'a SQL file, or - for standard input')
    .option('--json', 'print their full text as JSON')
    .action(async (file: string, { json }: { json?: boolean }) => {
      const found = splitStatements(await readText(file, MAX_SQL_FILE_BYTES));
      const statements = found.map(({ line, text }) => ({ line, text }));
      process.stdout.write(`${json ? JSON.stringify({ statements }, undefined, 2) : listing(found)}\n`);
    });
}

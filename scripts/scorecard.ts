// How often triage, told nothing, is right: npm run scorecard -- [everyday|host] [OPTION...] [NAME...]
import { Command } from 'commander';
import { everyday } from './scorecard/everyday';
import { host } from './scorecard/host';

const program = new Command('npm run scorecard --')
  .description('With no arguments, runs both parts.')
  .addCommand(everyday)
  .addCommand(host, { isDefault: true });

async function main(args: string[]): Promise<void> {
  for (const part of args.length > 0 ? [args] : [['everyday'], ['host']]) {
    await program.parseAsync(part, { from: 'user' });
  }
}

void main(process.argv.slice(2));

// The `pgplumb` command.
import { setFlagsFromString } from 'node:v8';
import { Command, CommanderError } from 'commander';
import { Failure, messageOf } from '../errors';
import { VERSION } from '../installation';
import { withHints } from '../record/needs';
import { addCheckCommand } from './check';
import { addCompareCommand } from './compare';
import { addDoctorCommand } from './doctor';
import { FLAG_HINTS } from './hints';
import { addListCommand } from './list';
import { EXIT_STATUS, tell } from './output';
import { addPlanCommand } from './plan';
import { addRunCommand } from './run';
import { addShowCommand } from './show';
import { addStatementsCommand } from './statements';

// The SQL parser is WebAssembly. Optimising it costs a command more CPU time than all its parsing, and delays the exit.
setFlagsFromString('--no-wasm-dynamic-tiering');
setFlagsFromString('--no-wasm-tier-up');

const COMMANDS = [
  addRunCommand,
  addShowCommand,
  addCompareCommand,
  addPlanCommand,
  addStatementsCommand,
  addListCommand,
  addDoctorCommand,
  addCheckCommand,
];

const program = new Command('pgplumb')
  .description('Find out why a PostgreSQL query is slow when the cause lies beneath the plan.')
  .version(VERSION)
  .addHelpText(
    'after',
    '\nExit status: 0 nothing found, 1 something found, 2 bad input, 3 no connection or cut short.',
  )
  .exitOverride();
for (const addCommand of COMMANDS) addCommand(program);

// `pgplumb show | head` closes the pipe early, which is no fault.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  tell(`pgplumb: Cannot write the result: ${error.message}`);
  process.exitCode = EXIT_STATUS.cancelled;
});

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_STATUS.input;
    return;
  }
  // Editors jump to a line that starts with FILE:LINE:COLUMN, so that gets no prefix.
  const message = withHints(messageOf(error), FLAG_HINTS);
  tell(/^\S+:\d+:\d+: /.test(message) ? message : `pgplumb: ${message}`);
  process.exitCode = EXIT_STATUS[error instanceof Failure ? error.kind : 'cancelled'];
});

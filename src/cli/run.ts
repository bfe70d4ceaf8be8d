// pgplumb run: one playbook, on one subject and one target.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { namesWithoutValues } from '../app/parameters';
import { Failure, messageOf } from '../errors';
import { loadPlaybook } from '../playbook/load';
import { readRecord, recordJson, RecordSaver } from '../record/file';
import type { Investigation } from '../record/investigation';
import { recordWithHints } from '../record/needs';
import { ROLLBACK_LIMITS } from '../sql/guard';
import { fileProblem } from '../text';
import { renderText } from '../view/text/record';
import { addParameter, positiveNumber, processId } from './arguments';
import { flagHintsFor } from './hints';
import { exitStatusOf, tell, terminalStyle } from './output';
import { terminalPrompts } from './prompts';
import { refuseUnusedParameters, subjectFromArguments, type SubjectFlags } from './subject';
import { targetFromFlags, withTargetFlags } from './target-flags';

interface RunFlags extends SubjectFlags {
  param?: Record<string, string>;
  allowWrites?: boolean;
  json?: boolean;
  out?: string;
}

/** Checked before the run, so that neither its result nor somebody's file is lost. */
async function saverFor(file: string): Promise<RecordSaver> {
  try {
    accessSync(path.dirname(file), constants.W_OK);
  } catch (error) {
    throw new Failure('input', `Cannot save ${file}: ${fileProblem(error)}.`);
  }
  if (existsSync(file)) {
    const stats = statSync(file);
    if (!stats.isFile())
      throw new Failure(
        'input',
        `--out needs a file, and ${file} is not one. To print the record, use --json.`,
      );
    if (stats.size > 0) {
      await readRecord(file).catch((error: unknown) => {
        throw new Failure('input', `--out replaces only a record that it can read. ${messageOf(error)}`);
      });
    }
  }
  return new RecordSaver(file);
}

function progressReporter(): (record: Investigation) => void {
  let reported = -1;
  return ({ steps }) => {
    const index = steps.findIndex(({ status }) => status === 'running');
    if (index <= reported) return;
    reported = index;
    tell(`[${index + 1}/${steps.length}] ${steps[index]?.question}`);
  };
}

async function run(playbookName: string, file: string | undefined, flags: RunFlags): Promise<void> {
  const playbook = await loadPlaybook(playbookName);
  const subject = await subjectFromArguments(playbook, file, flags);
  refuseUnusedParameters(subject, flags.param);
  const saver = flags.out === undefined ? undefined : await saverFor(flags.out);
  const replacing = flags.out !== undefined && existsSync(flags.out);
  if (flags.allowWrites) tell(`Writes are allowed, and will be rolled back. ${ROLLBACK_LIMITS}`);

  const { Run } = await import('../engine/run');
  const reportProgress = progressReporter();
  const investigation = new Run({
    playbook,
    subject,
    target: targetFromFlags(flags),
    parameters: flags.param,
    allowWrites: flags.allowWrites,
    prompts: terminalPrompts(flags),
    onChange(record) {
      reportProgress(record);
      // A run that never gets going must not replace an earlier record.
      const begun = record.steps.some(
        ({ status, durationMs }) => status === 'running' || durationMs !== undefined,
      );
      if (begun || !replacing) saver?.save(record);
    },
  });
  // A second signal meets no handler, and ends the process at once.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.once(signal, () => void investigation.cancel());
  const record = await investigation.all();

  // The failure is told once, on standard error.
  const { failure, ...shown } = recordWithHints(
    record,
    flagHintsFor(namesWithoutValues(subject, flags.param)),
  );
  if (flags.json) process.stdout.write(recordJson(record));
  else if (!record.failure || record.steps.some(({ status }) => status === 'done')) {
    process.stdout.write(renderText(shown, terminalStyle()));
  }
  if (failure) tell(`pgplumb: ${failure.message}`);
  process.exitCode = exitStatusOf(record);
  await saver?.saved();
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('investigate a statement, a process or the host')
    .argument('<playbook>', 'an id from `pgplumb list`, or the path of a YAML file')
    .argument('[file]', 'FILE.sql or FILE.sql:LINE')
    .optionsGroup('Subject (a file, or one of these; with none, the host):')
    .option('--sql <text>', 'a statement')
    .option('--pid <n>', "a process, as the target's shell sees it", processId)
    .option('--backend <n>', 'a backend, as pg_stat_activity lists it', processId)
    .option(
      '--seconds <n>',
      'how long to watch a process, a backend or the host (default: 5)',
      positiveNumber,
    );
  withTargetFlags(command)
    .option('--param <name=value>', "a value for one of the statement's parameters", addParameter)
    .option('--allow-writes', 'let the statement write; it is still rolled back')
    .option('--json', 'print the record')
    .option('--out <file>', 'save the record after each step')
    .action(run);
}

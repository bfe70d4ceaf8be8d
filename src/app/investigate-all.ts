// Investigates a file's statements one after another, so that none disturbs another's timing.
import type { RunOptions } from '../engine/run';
import { Failure } from '../errors';
import type { Investigation } from '../record/investigation';
import type { StatementSubject } from '../record/subject';
import type { Statement } from '../sql/split';
import { subjectOf } from '../sql/subject';
import { askingOnce, writeOf } from './consent';
import { hasBegun } from './investigate';
import type { Values } from './parameters';

export interface SqlFile {
  text: string;
  /** Those to investigate. */
  statements: Statement[];
  /** How a record names the file. */
  name?: string;
}

export interface FileRun<Result> extends Pick<RunOptions, 'playbook' | 'target' | 'prompts' | 'allowWrites'> {
  signal: AbortSignal;
  valuesFor(subject: StatementSubject): Values | Promise<Values>;
  /** Runs one statement to its end, or until `signal` cancels it. */
  investigate(options: RunOptions, statement: Statement): Promise<Result>;
}

/** `write` is what a statement that was left out would have done; `refusal` says why any other was. */
export type Outcome<Result> = { statement: Statement } & (
  { result: Result } | { write: string } | { refusal: string; subject?: StatementSubject }
);

async function investigateOne<Result>(
  { text, name }: SqlFile,
  statement: Statement,
  fileRun: FileRun<Result>,
): Promise<Outcome<Result>> {
  const { playbook, target, prompts, allowWrites } = fileRun;
  let subject: StatementSubject | undefined;
  let parameters: Values;
  try {
    subject = subjectOf(text, statement, name);
    parameters = await fileRun.valuesFor(subject);
    const write = await writeOf(playbook, subject, parameters);
    if (write && !allowWrites) return { statement, write };
  } catch (error) {
    if (!(error instanceof Failure) || error.kind !== 'input') throw error;
    return { statement, subject, refusal: error.message };
  }
  const options = { playbook, subject, target, prompts, parameters, allowWrites };
  return { statement, result: await fileRun.investigate(options, statement) };
}

/**
 * A statement that is refused, fails or loses its connection costs only itself.
 * Throws what would stop every other one too: Cancel, or a target that cannot be reached.
 */
export async function* investigateEach<Result extends { record: Investigation }>(
  file: SqlFile,
  fileRun: FileRun<Result>,
): AsyncGenerator<Outcome<Result>> {
  const prompts = askingOnce(fileRun.prompts, file.statements.length);
  for (const statement of file.statements) {
    fileRun.signal.throwIfAborted();
    const outcome = await investigateOne(file, statement, { ...fileRun, prompts });
    const record = 'result' in outcome ? outcome.result.record : undefined;
    const failure = record?.failure && new Failure(record.failure.kind, record.failure.message);
    if (failure && !hasBegun(record)) throw failure;
    yield outcome;
    if (failure?.kind === 'cancelled') throw failure;
  }
}

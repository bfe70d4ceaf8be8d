// Runs the engine as the CLI and the editor do, with a user who agrees to tracing and sudo.
import { Run, type RunOptions } from '../src/engine/run';
import { factsOf } from '../src/engine/record';
import { loadPlaybook } from '../src/playbook/load';
import type { Investigation } from '../src/record/investigation';
import type { Subject } from '../src/record/subject';
import { statementInSelection, subjectOf } from '../src/sql/subject';
import type { TargetConfig } from '../src/target/config';
import type { Prompts } from '../src/target/prompts';

export const STORY_QUERY = 'SELECT count(*) FROM generate_series(1, 10000)';

export const AGREEABLE: Prompts = {
  confirm: async ({ kind }) => kind === 'tracing' || kind === 'sudo',
  secret: async () => undefined,
};

export async function newRun(
  playbook: string,
  subject: string | Subject,
  target: TargetConfig,
  options: Partial<RunOptions> = {},
) {
  return new Run({
    playbook: await loadPlaybook(playbook),
    subject: typeof subject === 'string' ? subjectOf(subject, statementInSelection(subject)) : subject,
    target,
    prompts: AGREEABLE,
    ...options,
  });
}

export async function investigate(...args: Parameters<typeof newRun>) {
  return (await newRun(...args)).all();
}

export const factsIn = (record: Pick<Investigation, 'steps'>) => factsOf(record.steps);

export function findingIn(record: Pick<Investigation, 'findings'>, id: string) {
  const finding = record.findings.find((candidate) => candidate.id === id);
  if (!finding) throw new Error(`The record has no finding "${id}".`);
  return finding;
}

export function stepIn(record: Pick<Investigation, 'steps'>, id: string) {
  const step = record.steps.find((candidate) => candidate.id === id);
  if (!step) throw new Error(`The record has no step "${id}".`);
  return step;
}

/** Ids of the findings above `info`, most important first. */
export const problemsIn = (record: Pick<Investigation, 'findings'>) =>
  record.findings
    .filter(({ verdict, severity }) => verdict === 'found' && severity !== 'info')
    .map(({ id }) => id);

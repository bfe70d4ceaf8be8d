// The one way that a run starts: parameters, consent to writes, the record, its panel and its annotation.
import type * as vscode from 'vscode';
import { admit } from '../../engine/admit';
import type { Playbook } from '../../playbook/playbook';
import type { Investigation } from '../../record/investigation';
import type { Subject } from '../../record/subject';
import { ROLLBACK_LIMITS, WriteRefusal } from '../../sql/guard';
import type { TargetConfig } from '../../target/config';
import type { Prompts } from '../../target/prompts';
import { complain, requireConsent } from '../notify';
import { editorPrompts } from '../prompts';
import { storedUri } from '../records';
import type { LiveRun } from '../runs';
import type { Services } from '../services';
import { parameterValues } from './parameters';

export interface RunRequest {
  playbook: Playbook;
  subject: Subject;
  target: TargetConfig;
  /** Where the statement stands, to be annotated. */
  document?: vscode.TextDocument;
  stepByStep?: boolean;
  /** The panel that led to this run stays open. */
  followsUp?: boolean;
}

/** What the statement would do that needs consent. Any other refusal is thrown. */
export async function writeOf(
  { playbook, subject }: RunRequest,
  parameters: Record<string, string>,
): Promise<string | undefined> {
  try {
    await admit(playbook, subject, { parameters });
    return undefined;
  } catch (error) {
    if (error instanceof WriteRefusal) return error.action;
    throw error;
  }
}

/** Makes the run and marks its statement. The caller starts it. */
export async function createRun(services: Services, request: RunRequest, prompts: Prompts): Promise<LiveRun> {
  const { playbook, subject, target, document } = request;
  const parameters = await parameterValues(services, subject, { playbook });
  const write = await writeOf(request, parameters);
  if (write !== undefined) {
    const message = `This statement ${write}. Run it on ${target.name}?`;
    const detail = `It runs several times, and is rolled back each time. ${ROLLBACK_LIMITS}`;
    await requireConsent(message, detail, 'Run and Roll Back');
  }
  const allowWrites = write !== undefined;
  const live = await services.runs.create({ playbook, subject, target, parameters, allowWrites, prompts });
  void live.ended.then((record) => services.targets.pin(target, record.target));
  if (document && subject.kind === 'statement' && subject.source) {
    await services.annotations.attach(document, live);
  }
  return live;
}

/** Resolves when the run has ended. */
export async function startRun(services: Services, request: RunRequest): Promise<Investigation> {
  const { panels, context } = services;
  const live = await createRun(services, request, editorPrompts(context.secrets));
  const uri = storedUri(live.name);
  live.stepping = request.stepByStep ?? false;
  void (live.stepping ? live.run.next() : live.run.all());
  await panels.show(uri, { preserveFocus: !live.stepping, keep: live.stepping || request.followsUp });

  const record = await live.ended;
  // An open panel has already said it.
  if (record.status === 'failed' && record.failure && !panels.isOpen(uri)) complain(record.failure.message);
  return record;
}

// Investigates a file's statements one after another, so that none disturbs another's timing, and ranks them.
import { posix } from 'node:path';
import { Failure } from '../../errors';
import { canInvestigate } from '../../sql/investigable';
import { subjectOf } from '../../sql/subject';
import type { Prompts } from '../../target/prompts';
import { counted } from '../../view/wording';
import type { CommandArgs } from '../../workspace/command-ids';
import type { Ranked } from '../../workspace/ranking';
import { summarize } from '../../workspace/summary';
import { requireConsent, withProgress } from '../notify';
import { editorPrompts } from '../prompts';
import { sourceName } from '../records';
import type { Services } from '../services';
import { sqlEditor, statementsOf } from '../statements';
import { defaultPlaybook } from './investigate';
import { parameterValues } from './parameters';
import { chosenTarget } from './pick-target';
import { createRun, writeOf, type RunRequest } from './start-run';

/** More than this is easily a click in the wrong file. */
const ASK_ABOVE = 10;

/** One answer to each kind of question holds for the whole file. Every host key is still its own question. */
function askingOnce(prompts: Prompts, count: number): Prompts {
  const answers = new Map<string, Promise<boolean>>();
  return {
    ...prompts,
    confirm(question) {
      if (question.kind === 'host-key') return prompts.confirm(question);
      const detail = `${question.detail}\n\nYour answer holds for the file's ${counted(count, 'statement')}.`;
      const answer = answers.get(question.kind) ?? prompts.confirm({ ...question, detail });
      answers.set(question.kind, answer);
      return answer;
    },
  };
}

/** Throws what would stop every other statement too: a lost connection, or Cancel. */
async function investigateOne(
  services: Services,
  request: RunRequest,
  prompts: Prompts,
  signal: AbortSignal,
): Promise<Pick<Ranked, 'result' | 'skipped'>> {
  try {
    const write = await writeOf(request, await parameterValues(services, request.subject, request));
    if (write) return { skipped: `it ${write}. Investigate it alone to allow that` };
  } catch (error) {
    if (error instanceof Failure && error.kind === 'input') return { skipped: error.message };
    throw error;
  }
  const { name, run, ended } = await createRun(services, request, prompts);
  const cancel = (): void => void run.cancel();
  signal.addEventListener('abort', cancel);
  void (signal.aborted ? run.cancel() : run.all());
  const record = await ended;
  signal.removeEventListener('abort', cancel);
  const { failure } = record;
  if (failure && failure.kind !== 'input') throw new Failure(failure.kind, failure.message);
  return { result: { record: name, summary: summarize(record) } };
}

export async function investigateAll(services: Services, args: CommandArgs): Promise<void> {
  const document = sqlEditor()?.document;
  const statements = document ? statementsOf(document).filter(canInvestigate) : [];
  if (!document || statements.length === 0) {
    throw new Failure('input', 'There is no statement to investigate. Open a .sql file with queries in it.');
  }
  const text = document.getText();
  const playbook = await defaultPlaybook(services);
  const target = await chosenTarget(services, args);
  if (statements.length > ASK_ABOVE) {
    const message = `Investigate ${counted(statements.length, 'statement')} on ${target.name}?`;
    await requireConsent(
      message,
      'Each runs several times. Those that write are left out.',
      'Investigate All',
    );
  }

  const prompts = askingOnce(editorPrompts(services.context.secrets), statements.length);
  const fileName = posix.basename(document.uri.path);
  await services.ranking.begin(`${fileName} on ${target.name}`);
  await withProgress(`Investigating ${fileName}`, async (signal, report) => {
    for (const [index, statement] of statements.entries()) {
      signal.throwIfAborted();
      report(`statement ${index + 1} of ${statements.length}`, index === 0 ? 0 : 100 / statements.length);
      const subject = subjectOf(text, statement, sourceName(document.uri));
      const outcome = await investigateOne(
        services,
        { playbook, subject, target, document },
        prompts,
        signal,
      );
      services.ranking.add({ line: statement.line, sql: statement.text, ...outcome });
    }
  });
}

// Which investigation a command is about.
import * as vscode from 'vscode';
import { Failure } from '../../errors';
import type { CommandArgs } from '../../workspace/command-ids';
import { label } from '../../workspace/plain-text';
import { provenance, subjectLine } from '../../app/summary';
import { VERDICT_ICONS } from '../icons';
import { answered } from '../notify';
import { storedUri } from '../records';
import type { Services } from '../services';

const PAGE_SIZE = 100;

type Choice = vscode.QuickPickItem & { uri?: vscode.Uri };

async function choicesOf({ history }: Services, names: string[]): Promise<Choice[]> {
  return (await history.entries(names)).flatMap(({ name, summary }) => {
    if (!summary) return [];
    return {
      label: `$(${VERDICT_ICONS[summary.verdict.level].id}) ${label(summary.verdict.headline)}`,
      description: label(provenance(summary)),
      detail: label(subjectLine(summary)),
      uri: storedUri(name),
    };
  });
}

async function browse(): Promise<vscode.Uri> {
  const filters = { 'pgplumb investigations': ['json'] };
  const [uri] = await answered(vscode.window.showOpenDialog({ filters }));
  return answered(Promise.resolve(uri));
}

/** Offers the history, newest first, and a file from elsewhere. */
export async function pickRecord(
  services: Services,
  title: string,
  except?: vscode.Uri,
): Promise<vscode.Uri> {
  const all = await services.history.names();
  const names = all.filter((name) => storedUri(name).toString() !== except?.toString());
  const older: Choice = { label: '$(history) Older…', alwaysShow: true };
  const file: Choice = { label: '$(folder-opened) From a file…', alwaysShow: true };
  for (let start = 0; ; start += PAGE_SIZE) {
    const more = names.length > start + PAGE_SIZE ? [older] : [];
    const page = choicesOf(services, names.slice(start, start + PAGE_SIZE));
    const choices = page.then((records) => [...records, ...more, file]);
    const options = { title, matchOnDescription: true, matchOnDetail: true };
    const choice = await answered(vscode.window.showQuickPick(choices, options));
    if (choice !== older) return choice.uri ?? browse();
  }
}

/** The one in the arguments, else the one whose panel has the focus, else the user's pick. */
export async function chosenRecord(
  services: Services,
  { record }: CommandArgs,
  title: string,
): Promise<vscode.Uri> {
  if (record !== undefined) return vscode.Uri.parse(record);
  const active = services.panels.active();
  if (active) return active;
  if ((await services.history.names()).length === 0) {
    throw new Failure(
      'input',
      'There is no investigation yet. Click Investigate above a statement in a .sql file.',
    );
  }
  return pickRecord(services, title);
}

// Exports an investigation. A redacted one is shown first, so that the user sees what would leave the machine.
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { recordJson } from '../../record/file';
import type { Investigation } from '../../record/investigation';
import { redact } from '../../record/redact';
import { renderMarkdown } from '../../view/markdown/record';
import { renderReport } from '../../view/report';
import type { Aim } from '../../workspace/command-ids';
import { answered, inform } from '../notify';
import { recordAt } from '../records';
import type { Services } from '../services';
import { aimedRecord } from './pick-record';

interface Format extends vscode.QuickPickItem {
  ending: string;
  render: (record: Investigation) => string | Promise<string>;
}

const FORMATS: Format[] = [
  { label: 'Markdown', description: 'for a ticket', ending: 'md', render: renderMarkdown },
  {
    label: 'HTML',
    description: 'one file, with the charts, plan and flame graphs',
    ending: 'html',
    render: renderReport,
  },
  {
    label: 'JSON',
    description: 'the whole record, which opens in pgplumb',
    ending: 'plumb.json',
    render: recordJson,
  },
];

const REDACTED = { label: 'Redacted', description: 'without literals, host names, user names and addresses' };
const COMPLETE = { label: 'Complete', description: 'everything as measured' };
const SAVE = { label: '$(save) Save as…' };
const COPY = { label: '$(copy) Copy to the clipboard' };

function pick<T extends vscode.QuickPickItem>(items: T[], title: string): Promise<T> {
  return answered(vscode.window.showQuickPick(items, { title, ignoreFocusOut: true }));
}

async function save(record: Investigation, { ending }: Format, text: string): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  const name = `${record.playbook.id}-${record.startedAt.slice(0, 10)}`.replace(/[^\w-]/g, '');
  const defaultUri = vscode.Uri.joinPath(folder, `${name}.${ending}`);
  const uri = await answered(vscode.window.showSaveDialog({ defaultUri }));
  await vscode.workspace.fs.writeFile(uri, Buffer.from(text));
  void inform(`Saved ${vscode.workspace.asRelativePath(uri)}.`);
}

export async function exportRecord(services: Services, aim: Aim): Promise<void> {
  const original = await recordAt(services.runs, await aimedRecord(services, aim, 'Export an investigation'));
  const format = await pick(FORMATS, 'Export as');
  const redacted = (await pick([REDACTED, COMPLETE], 'What may the export hold?')) === REDACTED;
  const record = redacted ? redact(original) : original;
  const text = await format.render(record);

  if (redacted) {
    // HTML is unreadable as text, and holds nothing that the record does not.
    const preview =
      format.ending === 'md'
        ? services.documents.publish('Redacted preview.md', text)
        : services.documents.publish('Redacted preview.json', recordJson(record));
    await vscode.window.showTextDocument(preview, { preview: true });
  }
  const title = redacted ? 'Look through the preview for anything else that is private, then' : 'Export';
  if ((await pick([SAVE, COPY], title)) === SAVE) return save(record, format, text);
  await vscode.env.clipboard.writeText(text);
  void inform('The investigation is in the clipboard.');
}

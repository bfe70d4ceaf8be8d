// From a record back to its statement in the file, as that stands now.
import * as vscode from 'vscode';
import { Failure } from '../../errors';
import type { Span } from '../../record/plan';
import type { Subject } from '../../record/subject';
import { locate, spanInFile } from '../../sql/locate';
import type { Statement } from '../../sql/split';
import { sourceUri, storedName } from '../records';
import type { Services } from '../services';
import { rangeOf, sqlEditor, statementsOf } from '../statements';

export interface Source {
  document: vscode.TextDocument;
  statement: Statement;
  edited: boolean;
}

/** Someone else's record names a path of theirs, which is not followed: it is looked for in the SQL in sight. */
async function documentOf(record: vscode.Uri, file: string): Promise<vscode.TextDocument | undefined> {
  const uri = sourceUri(file);
  const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
  const ours = storedName(record) !== undefined || vscode.workspace.getWorkspaceFolder(uri) !== undefined;
  if (open || !ours || uri.scheme === 'untitled') return open ?? sqlEditor()?.document;
  return vscode.workspace.openTextDocument(uri).then(undefined, () => sqlEditor()?.document);
}

export async function sourceOf(
  { annotations }: Services,
  record: vscode.Uri,
  subject: Subject,
): Promise<Source | undefined> {
  if (subject.kind !== 'statement' || !subject.source) return undefined;
  const annotated = await annotations.find(storedName(record));
  if (annotated) return annotated;

  const document = await documentOf(record, subject.source.file);
  const location = document && locate(statementsOf(document), subject);
  if (!document || !location || location.state === 'gone') return undefined;
  const edited = location.state === 'edited';
  const sameFile = document.uri.toString() === sourceUri(subject.source.file).toString();
  return edited && !sameFile ? undefined : { document, statement: location.statement, edited };
}

/** Selects a node's words, or else the whole statement. */
export async function reveal(
  source: Source | undefined,
  subject: Subject,
  node?: { span?: Span },
): Promise<void> {
  if (!source || subject.kind !== 'statement') {
    // Walking a plan by keyboard should not raise a message at each node.
    if (node) return;
    throw new Failure(
      'input',
      'The statement is no longer in its file. The panel shows it as it was measured.',
    );
  }
  const { document, statement, edited } = source;
  const span = (node?.span && !edited && spanInFile(subject, statement, node.span)) || statement;
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const shown = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
  const otherGroup = all.find((group) => group !== activeTabGroup);
  await vscode.window.showTextDocument(document, {
    viewColumn: shown?.viewColumn ?? otherGroup?.viewColumn ?? vscode.ViewColumn.Beside,
    selection: rangeOf(document, span),
    preserveFocus: node !== undefined,
  });
}

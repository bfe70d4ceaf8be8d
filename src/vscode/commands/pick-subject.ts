// The statement that a command is about: the one under a lens, a selection, or the one at the cursor.
import * as vscode from 'vscode';
import { Failure } from '../../errors';
import type { StatementSubject } from '../../record/subject';
import { statementAt, type Statement } from '../../sql/split';
import { statementInSelection, subjectOf } from '../../sql/subject';
import type { CommandArgs } from '../../workspace/command-ids';
import { sourceName } from '../records';
import { sqlEditor, statementsOf } from '../statements';

export interface StatementInFile {
  subject: StatementSubject;
  document: vscode.TextDocument;
}

function inFile(document: vscode.TextDocument, statement: Statement): StatementInFile {
  return { document, subject: subjectOf(document.getText(), statement, sourceName(document.uri)) };
}

/** A lens lags behind typing, so its offset alone could name another statement. */
async function underLens({
  uri,
  start,
  text,
}: NonNullable<CommandArgs['statement']>): Promise<StatementInFile> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  const statements = statementsOf(document);
  const distance = (statement: Statement): number => Math.abs(statement.start - start);
  const [nearest] = statements
    .filter((other) => other.text === text)
    .sort((a, b) => distance(a) - distance(b));
  const statement = nearest ?? statements.find((other) => other.start === start);
  if (!statement) throw new Failure('input', 'The statement has just changed. Click Investigate again.');
  return inFile(document, statement);
}

/** Undefined when no SQL is in sight. A selection counts in any language, as SQL is often a string in code. */
export async function chosenStatement(args: CommandArgs): Promise<StatementInFile | undefined> {
  if (args.statement) return underLens(args.statement);
  const active = vscode.window.activeTextEditor;
  const editor = active && !active.selection.isEmpty ? active : sqlEditor();
  if (!editor) return undefined;

  const { document, selection } = editor;
  const [from, to] = [document.offsetAt(selection.start), document.offsetAt(selection.end)];
  if (editor !== sqlEditor()) {
    const text = document.getText(selection);
    return { document, subject: subjectOf(text, statementInSelection(text)) };
  }
  const text = document.getText();
  // One selected word is left over from a search or a double click, and is no statement.
  const selected = /\S\s+\S/.test(document.getText(selection));
  const statement = selected
    ? statementInSelection(text, from, to)
    : statementAt(statementsOf(document), from, text);
  return statement && inFile(document, statement);
}

export async function requireStatement(args: CommandArgs): Promise<StatementInFile> {
  const statement = await chosenStatement(args);
  if (statement) return statement;
  throw new Failure('input', 'Open a .sql file and put the cursor in a statement, or select one.');
}

// The statements of open SQL documents, split once for each version.
import * as vscode from 'vscode';
import type { Span } from '../record/plan';
import { MAX_SQL_FILE_BYTES, splitStatements, type Statement } from '../sql/split';

export const SQL_LANGUAGES = ['sql', 'pgsql', 'postgres'];

const cache = new WeakMap<vscode.TextDocument, { version: number; statements: Statement[] }>();

export function isSql(document: vscode.TextDocument): boolean {
  return SQL_LANGUAGES.includes(document.languageId);
}

export function statementsOf(document: vscode.TextDocument): Statement[] {
  const cached = cache.get(document);
  if (cached?.version === document.version) return cached.statements;
  const text = document.getText();
  const statements = text.length > MAX_SQL_FILE_BYTES ? [] : splitStatements(text);
  cache.set(document, { version: document.version, statements });
  return statements;
}

export function rangeOf(document: vscode.TextDocument, { start, end }: Span): vscode.Range {
  return new vscode.Range(document.positionAt(start), document.positionAt(end));
}

/** The editor with the focus or, when a panel has it, the SQL beside that. */
export function sqlEditor(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors].find((editor) => editor && isSql(editor.document));
}

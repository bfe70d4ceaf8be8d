// Plans that were made elsewhere, opened with no connection.
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { investigateSavedPlan } from '../../engine/saved-plan';
import { Failure } from '../../errors';
import { looksLikePlan } from '../../plan/read';
import { decodeText } from '../../text';
import { answered } from '../notify';
import { storedUri } from '../records';
import type { Services } from '../services';

async function open({ runs, panels }: Services, text: string, name: string): Promise<void> {
  await panels.show(storedUri(await runs.add(await investigateSavedPlan(text, name))));
}

/** A selected plan comes first, then the clipboard, then a plan that fills the active editor. */
export async function openPastedPlan(services: Services): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const selected = editor?.document.getText(editor.selection) ?? '';
  if (looksLikePlan(selected)) return open(services, selected, 'Selected plan');
  const pasted = await vscode.env.clipboard.readText();
  if (looksLikePlan(pasted)) return open(services, pasted, 'Pasted plan');
  const whole = editor?.document.getText() ?? '';
  if (editor && looksLikePlan(whole)) return open(services, whole, posix.basename(editor.document.uri.path));
  throw new Failure(
    'input',
    "No plan is selected or in the clipboard. Copy EXPLAIN's output, in any of its formats.",
  );
}

export async function openPlanFile(services: Services): Promise<void> {
  const [uri] = await answered(vscode.window.showOpenDialog({ title: "Open EXPLAIN's output" }));
  if (!uri) return;
  const name = posix.basename(uri.path);
  await open(services, decodeText(await vscode.workspace.fs.readFile(uri), name), name);
}

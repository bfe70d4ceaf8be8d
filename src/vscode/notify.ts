// Every notification and dialog, and the one error wrapper.
import * as vscode from 'vscode';
import { Failure, messageOf } from '../errors';
import { withHints } from '../record/needs';
import { asksToEditTarget, EDITOR_HINTS } from '../workspace/hints';
import { unlinked } from '../workspace/plain-text';

export function inform<Choice extends string>(
  text: string,
  ...choices: Choice[]
): Thenable<Choice | undefined> {
  return vscode.window.showInformationMessage(unlinked(text), ...choices);
}

export function complain(text: string): void {
  const buttons = asksToEditTarget(text) ? ['Edit Targets'] : [];
  void vscode.window
    .showErrorMessage(unlinked(withHints(text, EDITOR_HINTS)), ...buttons)
    .then((pressed) => pressed && vscode.commands.executeCommand('pgplumb.editTargets'));
}

export async function confirm(message: string, detail: string, action: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(message, { modal: true, detail }, action)) === action;
}

/** Ends the command quietly when the user has dismissed a question. */
export async function answered<T>(answer: Thenable<T | undefined>): Promise<T> {
  const value = await answer;
  if (value === undefined) throw new Failure('cancelled', 'Cancelled.');
  return value;
}

/** Like `confirm`, but a refusal ends the command. */
export async function requireConsent(message: string, detail: string, action: string): Promise<void> {
  if (!(await confirm(message, detail, action))) throw new Failure('cancelled', 'Cancelled.');
}

/** Whatever goes wrong in `work` becomes one message. */
export async function reportingErrors(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof Failure && error.kind === 'cancelled') return;
    if (!(error instanceof Failure)) console.error(error);
    complain(messageOf(error));
  }
}

/** Shows a notification with Cancel for as long as `work` takes. */
export function withProgress<T>(
  title: string,
  work: (signal: AbortSignal, report: (message: string, percent: number) => void) => Promise<T>,
): Thenable<T> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: unlinked(title),
    cancellable: true,
  };
  return vscode.window.withProgress(options, (progress, token) => {
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort(new Failure('cancelled', 'Cancelled.')));
    return work(controller.signal, (message, increment) => {
      progress.report({ message: unlinked(message), increment });
    });
  });
}

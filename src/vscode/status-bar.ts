// The current target, always in sight beside a SQL file.
import * as vscode from 'vscode';
import { label } from '../workspace/plain-text';
import type { Runs } from './runs';
import { isSql } from './statements';
import type { Targets } from './targets';

export function showStatusBar(context: vscode.ExtensionContext, targets: Targets, runs: Runs): void {
  const item = vscode.window.createStatusBarItem('target', vscode.StatusBarAlignment.Left);
  item.name = 'pgplumb Target';
  item.command = 'pgplumb.selectTarget';

  async function update(): Promise<void> {
    const target = await targets.current();
    const busy = runs.all().some(({ run }) => run.record.status === 'running');
    const name = target ? label(target.name, 30) : 'no target';
    item.text = `$(${busy ? 'loading~spin' : 'database'}) pgplumb: ${name}`;
    item.tooltip = `${target?.production ? 'A production target. ' : ''}Choose where investigations run`;
    item.backgroundColor = target?.production
      ? new vscode.ThemeColor('statusBarItem.warningBackground')
      : undefined;
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    const wanted = busy || !activeTextEditor || visibleTextEditors.some(({ document }) => isSql(document));
    if (wanted) item.show();
    else item.hide();
  }

  // The first update loads the settings' schema, which need not hold up activation.
  const first = setTimeout(() => void update());
  context.subscriptions.push(
    item,
    { dispose: () => clearTimeout(first) },
    targets.onDidChange(update),
    runs.onDidChange(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}

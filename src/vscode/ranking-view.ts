// The side bar's list of a file's statements, slowest first. It appears with "Investigate All Statements".
import * as vscode from 'vscode';
import { formatFigure } from '../units';
import { inline } from '../view/markdown/syntax';
import { joined } from '../view/wording';
import { commandOf } from '../workspace/command-ids';
import { label } from '../workspace/plain-text';
import { rank, timeTaken, type Ranked } from '../app/ranking';
import { themeIcon, VERDICT_ICONS } from './icons';
import { storedUri } from './records';

const VIEW_ID = 'pgplumb.ranking';

function itemOf(statement: Ranked): vscode.TreeItem {
  const { line, sql, result, skipped = '' } = statement;
  const ms = timeTaken(statement);
  const outcome = result?.summary.verdict.headline ?? `Not run: ${skipped}`;
  return {
    label: label(joined([ms !== undefined && formatFigure(ms, 'ms'), `line ${line}`])),
    description: label(outcome),
    tooltip: new vscode.MarkdownString(`${inline(outcome)}\n\n${inline(label(sql, 400))}`),
    iconPath: themeIcon(VERDICT_ICONS[result?.summary.verdict.level ?? 'unfinished']),
    command:
      result && commandOf('openInvestigation', 'Open', { record: storedUri(result.record).toString() }),
  };
}

export class RankingView {
  private statements: Ranked[] = [];
  private readonly changed = new vscode.EventEmitter<undefined>();
  private readonly view = vscode.window.createTreeView<Ranked>(VIEW_ID, {
    treeDataProvider: {
      onDidChangeTreeData: this.changed.event,
      getChildren: () => rank(this.statements),
      getTreeItem: itemOf,
    },
  });

  async begin(title: string): Promise<void> {
    this.statements = [];
    this.view.description = label(title);
    this.changed.fire(undefined);
    await vscode.commands.executeCommand('setContext', 'pgplumb.hasRanking', true);
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
  }

  add(statement: Ranked): void {
    this.statements.push(statement);
    this.changed.fire(undefined);
  }

  dispose(): void {
    this.view.dispose();
  }
}

// The parts that live as long as the window, which every command is handed.
import type * as vscode from 'vscode';
import type { History } from '../workspace/history';
import type { Annotations } from './annotations';
import type { Panels } from './panels';
import type { Playbooks } from './playbooks';
import type { RankingView } from './ranking-view';
import type { ReadOnlyDocuments } from './read-only-documents';
import type { Runs } from './runs';
import type { Targets } from './targets';

export interface Services {
  context: vscode.ExtensionContext;
  targets: Targets;
  playbooks: Playbooks;
  history: History;
  runs: Runs;
  annotations: Annotations;
  panels: Panels;
  documents: ReadOnlyDocuments;
  ranking: RankingView;
}

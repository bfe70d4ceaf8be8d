// The playbooks on offer: the built-in ones, and those of a trusted workspace, which reload as they are saved.
import * as vscode from 'vscode';
import { Failure, messageOf } from '../errors';
import type { Playbook } from '../playbook/playbook';
import type { Subject } from '../record/subject';

export const PLAYBOOK_FOLDER = '.pgplumb/playbooks';
export const PLAYBOOK_GLOB = `**/${PLAYBOOK_FOLDER}/*.{yaml,yml}`;

export interface OwnPlaybook {
  uri: vscode.Uri;
  /** Absent when it has problems. */
  playbook?: Playbook;
  problem?: string;
}

async function filesIn({ uri }: vscode.WorkspaceFolder): Promise<vscode.Uri[]> {
  if (uri.scheme !== 'file') return [];
  const folder = vscode.Uri.joinPath(uri, PLAYBOOK_FOLDER);
  const entries = await vscode.workspace.fs.readDirectory(folder).then(undefined, () => []);
  const names = entries.map(([name]) => name).filter((name) => /\.ya?ml$/.test(name));
  return names.sort().map((name) => vscode.Uri.joinPath(folder, name));
}

export class Playbooks {
  private loading?: Promise<OwnPlaybook[]>;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(context: vscode.ExtensionContext) {
    const reload = (): void => this.reload();
    const watcher = vscode.workspace.createFileSystemWatcher(PLAYBOOK_GLOB);
    context.subscriptions.push(
      watcher,
      watcher.onDidCreate(reload),
      watcher.onDidChange(reload),
      watcher.onDidDelete(reload),
      // The watcher is late, and misses files that go with their folder.
      vscode.workspace.onDidSaveTextDocument((document) => isPlaybookDocument(document) && reload()),
      vscode.workspace.onDidDeleteFiles(reload),
      vscode.workspace.onDidChangeWorkspaceFolders(reload),
      vscode.workspace.onDidGrantWorkspaceTrust(reload),
    );
  }

  reload(): void {
    this.loading = undefined;
    this.changed.fire();
  }

  async builtIn(): Promise<Playbook[]> {
    return (await import('../playbook/load')).builtInPlaybooks();
  }

  own(): Promise<OwnPlaybook[]> {
    return (this.loading ??= this.loadOwn());
  }

  async all(): Promise<Playbook[]> {
    const own = (await this.own()).flatMap(({ playbook }) => playbook ?? []);
    return [...(await this.builtIn()), ...own];
  }

  async suitedTo(kind: Subject['kind']): Promise<Playbook[]> {
    return (await this.all()).filter(({ subjects }) => subjects.includes(kind));
  }

  /** An id, never a path: it may come from a setting or from someone else's record. */
  async withId(id: string): Promise<Playbook> {
    const own = (await this.own()).find(({ playbook }) => playbook?.id === id)?.playbook;
    if (own) return own;
    if (!/^[\w-]+$/.test(id)) throw new Failure('input', `"${id}" is not a playbook's id, such as triage.`);
    return (await import('../playbook/load')).loadPlaybook(id);
  }

  private async loadOwn(): Promise<OwnPlaybook[]> {
    const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
    const files = (await Promise.all(folders.map(filesIn))).flat();
    if (files.length === 0) return [];

    const { loadPlaybook } = await import('../playbook/load');
    const taken = new Set((await this.builtIn()).map(({ id }) => id));
    const own: OwnPlaybook[] = [];
    for (const uri of files) {
      try {
        const playbook = await loadPlaybook(uri.fsPath);
        if (taken.has(playbook.id))
          throw new Failure('input', `Another playbook has the id "${playbook.id}".`);
        taken.add(playbook.id);
        own.push({ uri, playbook });
      } catch (error) {
        own.push({ uri, problem: messageOf(error).replaceAll(`${uri.fsPath}:`, 'Line ') });
      }
    }
    return own;
  }
}

export function isPlaybookDocument(document: vscode.TextDocument): boolean {
  return vscode.languages.match({ scheme: 'file', pattern: PLAYBOOK_GLOB }, document) > 0;
}

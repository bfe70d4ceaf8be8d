// The playbooks on offer: the built-in ones, and those of a trusted workspace, which reload as they are saved.
import { type FSWatcher, watch } from 'node:fs';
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

function playbookFolders(): vscode.Uri[] {
  const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
  return folders.flatMap(({ uri }) =>
    uri.scheme === 'file' ? vscode.Uri.joinPath(uri, PLAYBOOK_FOLDER) : [],
  );
}

async function filesIn(folder: vscode.Uri): Promise<vscode.Uri[]> {
  const entries = await vscode.workspace.fs.readDirectory(folder).then(undefined, () => []);
  const names = entries.map(([name]) => name).filter((name) => /\.ya?ml$/.test(name));
  return names.sort().map((name) => vscode.Uri.joinPath(folder, name));
}

async function versionOf(file: vscode.Uri): Promise<string> {
  const stat = await vscode.workspace.fs.stat(file).then(undefined, () => undefined);
  return `${file.path} ${stat?.mtime} ${stat?.size}`;
}

export class Playbooks {
  private loaded?: { versions: string; playbooks: Promise<OwnPlaybook[]> };
  private readonly folderWatchers = new Map<string, FSWatcher>();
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
      { dispose: () => this.folderWatchers.forEach((each) => each.close()) },
      // The watcher is late, and misses files that go with their folder.
      vscode.workspace.onDidSaveTextDocument((document) => isPlaybookDocument(document) && reload()),
      vscode.workspace.onDidDeleteFiles(reload),
      vscode.workspace.onDidChangeWorkspaceFolders(reload),
      vscode.workspace.onDidGrantWorkspaceTrust(reload),
    );
  }

  reload(): void {
    this.loaded = undefined;
    this.changed.fire();
  }

  async builtIn(): Promise<Playbook[]> {
    return (await import('../playbook/load')).builtInPlaybooks();
  }

  /** No watcher sees every change, and an outdated playbook must not run, so each call looks at the files. */
  async own(): Promise<OwnPlaybook[]> {
    const files = (await Promise.all(playbookFolders().map((folder) => this.watchedFilesIn(folder)))).flat();
    const versions = (await Promise.all(files.map(versionOf))).join('\n');
    if (this.loaded && this.loaded.versions !== versions) this.reload();
    this.loaded ??= { versions, playbooks: this.load(files) };
    return this.loaded.playbooks;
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

  /** VS Code's watchers can be blind to a folder that was made together with its parent. */
  private async watchedFilesIn(folder: vscode.Uri): Promise<vscode.Uri[]> {
    if (!this.folderWatchers.has(folder.path)) {
      try {
        const watcher = watch(folder.fsPath, () => this.reload()).on('error', () => watcher.close());
        this.folderWatchers.set(folder.path, watcher);
      } catch {
        // Most workspaces have no such folder.
      }
    }
    return filesIn(folder);
  }

  private async load(files: vscode.Uri[]): Promise<OwnPlaybook[]> {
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

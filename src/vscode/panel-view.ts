// One webview with the panel's page in it.
import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { messageOf } from '../errors';
import { type PageName, panelPage } from '../view/panel-page';
import type { FromPanel, Intent, PageLocation, ToPanel } from '../webview/messages';
import { reportingErrors } from './notify';

interface Content {
  state(): Promise<ToPanel>;
  onIntent?(intent: Intent): Promise<void>;
}

export function loadPage(panel: vscode.WebviewPanel, extensionUri: vscode.Uri, name: PageName): void {
  const { webview } = panel;
  const inExtension = (file: string): vscode.Uri => vscode.Uri.joinPath(extensionUri, file);
  webview.options = { enableScripts: true, localResourceRoots: [inExtension('dist')] };
  panel.iconPath = inExtension('media/icon.png');
  webview.html = panelPage({
    name,
    cspSource: webview.cspSource,
    nonce: randomUUID(),
    addressOf: (file) => webview.asWebviewUri(inExtension(file)).toString(),
  });
}

export class PanelView {
  private ready = false;
  private place?: PageLocation;
  private stale = false;
  private posting = false;

  constructor(
    readonly panel: vscode.WebviewPanel,
    extensionUri: vscode.Uri,
    private readonly content: Content,
  ) {
    panel.webview.onDidReceiveMessage((message: FromPanel) =>
      reportingErrors(() => {
        if (message.type !== 'ready') return content.onIntent?.(message);
        this.ready = true;
        return this.refresh();
      }),
    );
    // A hidden panel loses its page, and says `ready` again when it is shown.
    panel.onDidChangeViewState(() => (this.ready &&= panel.visible));
    panel.onDidDispose(() => (this.ready = false));
    loadPage(panel, extensionUri, 'panel');
  }

  /** Posts the whole state, then goes to `place`. Both wait for the page if it is still loading. */
  async refresh(place?: PageLocation): Promise<void> {
    this.place = place ?? this.place;
    this.stale = true;
    // A record may weigh megabytes, so the changes that come while one is on its way go as one.
    if (this.posting) return;
    this.posting = true;
    try {
      while (this.stale && this.ready) await this.postState();
    } finally {
      this.posting = false;
    }
  }

  private async postState(): Promise<void> {
    this.stale = false;
    const state = await this.content
      .state()
      .catch((error: unknown): ToPanel => ({ type: 'error', message: messageOf(error) }));
    await this.post(state);
    if (!this.place || !this.ready) return;
    const { place } = this;
    this.place = undefined;
    await this.post({ type: 'reveal', place });
  }

  private async post(message: ToPanel): Promise<void> {
    if (this.ready) await this.panel.webview.postMessage(message);
  }
}

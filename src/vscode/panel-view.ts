// One webview with the panel's page in it.
import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { messageOf } from '../errors';
import { panelPage } from '../view/panel-page';
import type { FromPanel, Intent, Place, ToPanel } from '../webview/messages';
import { reportingErrors } from './notify';

interface Content {
  state(): Promise<ToPanel>;
  onIntent?(intent: Intent): Promise<void>;
}

export class PanelView {
  private ready = false;
  private place?: Place;
  private latestRefresh = 0;

  constructor(
    readonly panel: vscode.WebviewPanel,
    extensionUri: vscode.Uri,
    private readonly content: Content,
  ) {
    const { webview } = panel;
    const inExtension = (file: string): vscode.Uri => vscode.Uri.joinPath(extensionUri, file);
    webview.options = { enableScripts: true, localResourceRoots: [inExtension('dist')] };
    webview.onDidReceiveMessage((message: FromPanel) =>
      reportingErrors(() => {
        if (message.type !== 'ready') return content.onIntent?.(message);
        this.ready = true;
        return this.refresh();
      }),
    );
    // A hidden panel loses its page, and says `ready` again when it is shown.
    panel.onDidChangeViewState(() => (this.ready &&= panel.visible));
    panel.onDidDispose(() => (this.ready = false));
    panel.iconPath = inExtension('media/icon.png');
    webview.html = panelPage({
      cspSource: webview.cspSource,
      nonce: randomUUID(),
      addressOf: (file) => webview.asWebviewUri(inExtension(file)).toString(),
    });
  }

  /** Posts the whole state, then goes to `place`. Both wait for the page if it is still loading. */
  async refresh(place?: Place): Promise<void> {
    this.place = place ?? this.place;
    if (!this.ready) return;
    const turn = ++this.latestRefresh;
    const state = await this.content
      .state()
      .catch((error: unknown): ToPanel => ({ type: 'error', message: messageOf(error) }));
    if (turn !== this.latestRefresh || !this.ready) return;
    this.post(state);
    if (this.place) this.post({ type: 'reveal', place: this.place });
    this.place = undefined;
  }

  private post(message: ToPanel): void {
    void this.panel.webview.postMessage(message);
  }
}

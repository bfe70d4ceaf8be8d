import { html } from './html';

export type PageName = 'panel' | 'lesson';

interface PanelResources {
  /** Of its script and its styles. */
  name: PageName;
  /** The webview's `cspSource`. */
  cspSource: string;
  /** Random, and new for each page. */
  nonce: string;
  /** Turns a path inside the installation, such as `dist/panel.js`, into an address the webview may load. */
  addressOf: (file: string) => string;
}

/** The hash of no text at all. The toolkit adds an empty style element, and sets its defaults through it. */
const EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='";

/** The empty page that the panel's script fills. */
export function panelPage({ name, cspSource, nonce, addressOf }: PanelResources): string {
  const policy = `default-src 'none'; style-src ${cspSource} ${EMPTY_STYLE}; script-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>pgplumb</title>
        <link rel="stylesheet" href="${addressOf(`dist/${name}.css`)}" />
      </head>
      <body>
        <main></main>
        <script nonce="${nonce}" src="${addressOf(`dist/${name}.js`)}"></script>
      </body>
    </html>`.markup;
}

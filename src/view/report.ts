// One HTML file that needs nothing else. It reads without its script, which adds raw output, flame graphs and keys.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { installedFile } from '../installation';
import type { Investigation } from '../record/investigation';
import { Html, html } from './html';
import { outlineOf } from './outline';
import { emptyMemory } from './page/page';
import { recordHtml } from './page/record';

function hashOf(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}

export async function renderReport(record: Investigation): Promise<string> {
  const built = (name: string): Promise<string> => readFile(installedFile('dist', name), 'utf8');
  const [script, styles] = await Promise.all([built('report.js'), built('report.css')]);
  const policy = `default-src 'none'; style-src ${hashOf(styles)}; script-src ${hashOf(script)}; base-uri 'none'; form-action 'none'`;
  const content = recordHtml(
    { surface: 'report', teaching: true, memory: emptyMemory(), flames: new Map() },
    { record, live: false, playbooks: {} },
  );
  const data = JSON.stringify(record).replaceAll('<', '\\u003c');
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${outlineOf(record).verdict.headline} · pgplumb</title>
        ${new Html(`<style>${styles}</style>`)}
      </head>
      <body>
        <main>${content}</main>
        ${new Html(`<script id="record" type="application/json">${data}</script><script>${script}</script>`)}
      </body>
    </html> `.markup;
}

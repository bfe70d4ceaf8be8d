// Bundles the extension, the CLI and the pages' scripts and styles into dist/, or into the folder given.
import { copyFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { build } from 'esbuild';

const root = path.join(import.meta.dirname, '..');
const outdir = path.resolve(process.argv[2] ?? path.join(root, 'dist'));
const common = { absWorkingDir: root, outdir, bundle: true, minify: true, logLevel: 'warning' };
const node = {
  ...common,
  platform: 'node',
  target: 'node20',
  external: ['vscode', 'cpu-features', '*.node', 'pg-native'],
  // pg probes `navigator`, which throws when touched in VS Code's extension host.
  define: { navigator: 'undefined' },
};
const browser = { ...common, format: 'iife', target: ['chrome120', 'firefox120', 'safari17.5'] };

await Promise.all([
  build({ ...node, entryPoints: { extension: 'src/vscode/extension.ts' } }),
  // d3-flame-graph imports styles of its own, which media/flame.css replaces.
  build({
    ...browser,
    entryPoints: ['src/webview/panel.ts', 'src/webview/lesson.ts', 'src/webview/report.ts'],
    loader: { '.css': 'empty' },
  }),
  build({ ...browser, entryPoints: ['media/panel.css', 'media/lesson.css', 'media/report.css'] }),
  build({ ...node, entryPoints: { cli: 'src/cli/main.ts' }, banner: { js: '#!/usr/bin/env node' } }),
]);

const wasm = createRequire(import.meta.url)
  .resolve('libpg-query')
  .replace(/[^/\\]+$/, 'libpg-query.wasm');
await copyFile(wasm, path.join(outdir, 'libpg-query.wasm'));

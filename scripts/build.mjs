// Bundles the extension, the CLI and the panel's script into dist/, or into the folder given.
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

await Promise.all([
  build({ ...node, entryPoints: { cli: 'src/cli/main.ts' }, banner: { js: '#!/usr/bin/env node' } }),
]);

const wasm = createRequire(import.meta.url)
  .resolve('libpg-query')
  .replace(/[^/\\]+$/, 'libpg-query.wasm');
await copyFile(wasm, path.join(outdir, 'libpg-query.wasm'));

// Installs the npm dependencies unless they are in place. It runs before any exists, so it uses none.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = join(dirname(fileURLToPath(import.meta.url)), '..');
const readJson = (...parts) => JSON.parse(readFileSync(join(root, ...parts), 'utf8'));

const oldestNode = readJson('package.json').engines.node.replace('>=', '');
if (process.versions.node.localeCompare(oldestNode, 'en', { numeric: true }) < 0) {
  console.error(`pgplumb needs Node.js ${oldestNode} or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

function isInstalled([folder, { version, optional }]) {
  if (!existsSync(join(root, folder, 'package.json'))) return optional;
  return folder === '' || readJson(folder, 'package.json').version === version;
}

if (!Object.entries(readJson('package-lock.json').packages).every(isInstalled)) {
  console.error('Installing npm dependencies...');
  const command = existsSync(join(root, 'node_modules')) ? 'install --no-save' : 'ci';
  // No dependency needs its install script: ssh2's only compiles an optional accelerator.
  const flags = '--include=dev --ignore-scripts --no-audit --no-fund --loglevel=error';
  const { status } = spawnSync(`npm ${command} ${flags}`, { cwd: root, shell: true, stdio: 'inherit' });
  process.exit(status ?? 1);
}

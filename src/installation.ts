// Where pgplumb's own files are, whether it runs from source, from dist/ or as an installed extension.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { version } from '../package.json';

export const VERSION: string = version;

function findRoot(folder: string): string {
  if (existsSync(path.join(folder, 'playbooks'))) return folder;
  const parent = path.dirname(folder);
  if (parent === folder) throw new Error('The playbooks folder is missing. Install pgplumb again.');
  return findRoot(parent);
}

export function installedFile(...parts: string[]): string {
  return path.join(findRoot(__dirname), ...parts);
}

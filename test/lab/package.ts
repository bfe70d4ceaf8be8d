// The product, built apart from dist/ so that test runs do not disturb each other.
import { existsSync } from 'node:fs';
import { cp, mkdir } from 'node:fs/promises';
import path from 'node:path';
import { files } from '../../package.json';
import { REPOSITORY, runProgram } from './processes';
import { scratchFolder } from './scratch';

const PACKAGED = ['package.json', ...files.filter((name) => name !== 'dist')];

let built: Promise<string> | undefined;
let packaged: Promise<string> | undefined;

/** A folder laid out as the installed package, with a fresh `dist`. `npm test` builds one for all its tests. */
export function builtPackage(): Promise<string> {
  const shared = process.env.PGPLUMB_LAB_BUILD;
  return (built ??= shared ? Promise.resolve(shared) : build());
}

/** The .vsix of that folder. */
export function packagedExtension(): Promise<string> {
  return (packaged ??= pack());
}

async function build(): Promise<string> {
  const parent = path.join(REPOSITORY, 'node_modules', '.cache');
  await mkdir(parent, { recursive: true });
  const folder = (await scratchFolder('build', parent)).path;
  for (const name of PACKAGED) {
    const source = path.join(REPOSITORY, name);
    if (existsSync(source)) await cp(source, path.join(folder, name), { recursive: true });
  }
  const script = path.join(REPOSITORY, 'scripts', 'build.mjs');
  await runProgram(process.execPath, [script, path.join(folder, 'dist')]);
  return folder;
}

async function pack(): Promise<string> {
  const folder = await builtPackage();
  const vsix = path.join(folder, 'pgplumb.vsix');
  if (existsSync(vsix)) return vsix;
  const vsce = path.join(REPOSITORY, 'node_modules', '.bin', 'vsce');
  const flags = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links'];
  await runProgram(vsce, ['package', ...flags, '--allow-unused-files-pattern', '--out', vsix], {
    cwd: folder,
  });
  return vsix;
}

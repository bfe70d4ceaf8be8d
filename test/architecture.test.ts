// The import rules of docs/architecture.md.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { builtInPlaybooks } from '../src/playbook/load';
import { PROBES } from '../src/probes/registry';

const SOURCE = path.join(__dirname, '../src');
const files = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => file.replaceAll(path.sep, '/'));
const textOf = (file: string) => readFileSync(path.join(SOURCE, file), 'utf8');

function resolve(from: string, specifier: string) {
  if (!specifier.startsWith('.')) return specifier.replace(/^node:/, '');
  const base = path.posix.join(path.posix.dirname(from), specifier);
  return [`${base}.ts`, `${base}/index.ts`].find((file) => files.includes(file)) ?? base;
}

const imports = new Map(
  files.map((file) => [
    file,
    ts.preProcessFile(textOf(file), true, true).importedFiles.map(({ fileName }) => resolve(file, fileName)),
  ]),
);

const importersOf = (name: string) =>
  files.filter((file) =>
    imports.get(file)?.some((imported) => imported === name || imported.startsWith(`${name}/`)),
  );

/** Imports by files in `folders` that `allowed` does not match. */
const straysFrom = (folders: RegExp, allowed: RegExp) =>
  files
    .filter((file) => folders.test(file))
    .flatMap((file) =>
      imports
        .get(file)!
        .filter((to) => files.includes(to) && !allowed.test(to))
        .map((to) => `${file} -> ${to}`),
    );

test.each([
  ['vscode', 'vscode/'],
  ['pg', 'target/'],
  ['ssh2', 'target/'],
  ['child_process', 'target/'],
])('%s is imported only in %s', (name, folder) => {
  const importers = files.filter((file) => imports.get(file)?.includes(name));
  expect(importers).not.toEqual([]);
  expect(importers.filter((file) => !file.startsWith(folder))).toEqual([]);
});

test('one file imports the toolkit', () => {
  expect(importersOf('@vscode/webview-ui-toolkit')).toEqual([expect.stringMatching(/^webview\//)]);
});

test('views know only the record', () => {
  expect(
    straysFrom(/^(view|webview)\//, /^(view|webview|record)\/|^(units|statistics|errors|installation)\.ts$/),
  ).toEqual([]);
});

test('redaction knows only the record, and how to read SQL', () => {
  expect(straysFrom(/^redact\//, /^(redact|record|sql)\/|^objects\.ts$/)).toEqual([]);
});

test('the record imports no other folder', () => {
  expect(straysFrom(/^record\//, /^record\/|^[^/]+$/)).toEqual([]);
});

test('views name no probe and no playbook', async () => {
  const ids = [...PROBES.keys(), ...(await builtInPlaybooks()).map(({ id }) => id)].filter((id) =>
    /-|triage/.test(id),
  );
  const named = files
    .filter((file) => /^(view|webview)\//.test(file))
    .flatMap((file) =>
      ids
        .filter((id) => new RegExp(`(?:===?|case) '${id}'`).test(textOf(file)))
        .map((id) => `${file}: ${id}`),
    );
  expect(named).toEqual([]);
});

test('parsers know nothing of targets, probes or the engine', () => {
  expect(straysFrom(/^parsers\//, /^parsers\/|^(units|statistics|errors)\.ts$/)).toEqual([]);
});

test('nothing imports a front end but itself', () => {
  expect(straysFrom(/^(?!vscode\/)/, /^(?!vscode\/)/)).toEqual([]);
  expect(straysFrom(/^(?!cli\/)/, /^(?!cli\/)/)).toEqual([]);
});

test('there are no import cycles', () => {
  const cycles: string[] = [];
  const finished = new Set<string>();
  const visit = (file: string, trail: string[]) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' -> '));
    else if (!finished.has(file)) {
      for (const next of imports.get(file) ?? []) visit(next, [...trail, file]);
      finished.add(file);
    }
  };
  for (const file of files) visit(file, []);
  expect(cycles).toEqual([]);
});

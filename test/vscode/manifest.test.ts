import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { describe, expect, it } from 'vitest';
import manifest from '../../package.json';
import { builtInPlaybooks } from '../../src/playbook/load';
import { targetConfigSchema } from '../../src/target/config';
import { COMMANDS, PLAYBOOK_COMMAND_PREFIX } from '../../src/workspace/command-ids';

const ROOT = path.join(__dirname, '..', '..');
const { commands, menus, views, viewsWelcome, configuration } = manifest.contributes;
const declared = commands.map(({ command }) => command);
const source = readdirSync(path.join(ROOT, 'src', 'vscode'), { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => readFileSync(path.join(entry.parentPath, entry.name), 'utf8'))
  .join('\n');

describe('the manifest', () => {
  it('declares exactly the registered commands, and one for each playbook that investigates a target', async () => {
    const playbooks = (await builtInPlaybooks()).filter(({ subjects }) =>
      subjects.some((kind) => kind !== 'plan'),
    );
    const registered = [
      ...COMMANDS.map((name) => `pgplumb.${name}`),
      ...playbooks.map(({ id }) => PLAYBOOK_COMMAND_PREFIX + id),
    ];
    expect(declared.toSorted()).toEqual(registered.toSorted());
    expect(playbooks.map(({ id }) => id)).toContain(
      configuration.properties['pgplumb.defaultPlaybook'].default,
    );
  });

  it('gives each command its own title, after "pgplumb:"', () => {
    expect(new Set(commands.map(({ category }) => category))).toEqual(new Set(['pgplumb']));
    expect(new Set(commands.map(({ title }) => title)).size).toBe(commands.length);
  });

  it('names only declared commands in menus and links, and gives each button an icon', () => {
    const entries = Object.values(menus).flat();
    const linked = [...JSON.stringify(manifest.contributes).matchAll(/command:(pgplumb[\w.-]+)/g)].map(
      ([, id]) => id,
    );
    expect(declared).toEqual(expect.arrayContaining([...entries.map(({ command }) => command), ...linked]));
    for (const { command } of entries.filter(({ group }) => /^(inline|navigation)/.test(group ?? ''))) {
      expect(commands.find((other) => other.command === command)).toHaveProperty('icon');
    }
  });

  it('declares only views, row kinds and settings that the code uses', () => {
    const viewIds = views.pgplumb.map(({ id }) => id);
    const rowKinds = [...JSON.stringify(menus).matchAll(/viewItem == ([\w.]+)/g)].map(([, kind]) => kind);
    const settings = Object.keys(configuration.properties).map((name) => name.replace('pgplumb.', ''));
    expect([...viewIds, ...rowKinds, ...settings].filter((name) => !source.includes(`'${name}'`))).toEqual(
      [],
    );
    expect(viewIds).toEqual(expect.arrayContaining(viewsWelcome.map(({ view }) => view)));
  });

  it("describes each of a target's keys, and keeps an untrusted workspace from setting any", () => {
    const { properties } = configuration.properties['pgplumb.targets'].items;
    expect(Object.keys(properties).sort()).toEqual(Object.keys(targetConfigSchema.shape).sort());
    expect(manifest.capabilities.untrustedWorkspaces.restrictedConfigurations).toContain('pgplumb.targets');
  });

  it('points at files that exist', () => {
    const files = JSON.stringify([manifest.icon, manifest.contributes]).match(
      /(?<="(\.\/)?)(media|playbooks)\/[^"]+/g,
    );
    expect(files.length).toBeGreaterThan(2);
    expect(files.filter((file) => !existsSync(path.join(ROOT, file)))).toEqual([]);
  });
});

it('activates without loading any library or the engine', async () => {
  const entry = 'src/vscode/extension.ts';
  const options = {
    absWorkingDir: ROOT,
    bundle: true,
    write: false,
    platform: 'node',
    packages: 'external',
  } as const;
  const { inputs } = (await build({ ...options, entryPoints: [entry], metafile: true })).metafile;
  const loaded = new Set([entry]);
  for (const file of loaded) {
    const imports = inputs[file]?.imports ?? [];
    for (const { kind, path: next } of imports) if (kind !== 'dynamic-import') loaded.add(next);
  }
  expect(loaded).toContain('src/sql/split.ts');
  const heavy = [...loaded].filter(
    (file) => !/^(vscode$|node:|src\/(?!engine|target|probes|playbook\/))/.test(file),
  );
  expect(heavy).toEqual([]);
});

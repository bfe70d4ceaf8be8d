// The hosts that an ssh_config names, to offer when a target is added. `ssh -G` resolves them later.
import { readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';

/** The files that an Include names. A wildcard may stand in the last part. */
async function included(pattern: string, base: string): Promise<string[]> {
  const full = path.resolve(base, pattern.replace(/^~(?=[/\\])/, homedir()));
  const escaped = path.basename(full).replace(/[.+^${}()|[\]\\]/g, '\\$&');
  const matcher = new RegExp(`^${escaped.replaceAll('*', '.*').replaceAll('?', '.')}$`);
  const names = await readdir(path.dirname(full)).catch((): string[] => []);
  return names
    .filter((name) => matcher.test(name))
    .sort()
    .map((name) => path.join(path.dirname(full), name));
}

export async function sshAliases(config = path.join(homedir(), '.ssh', 'config')): Promise<string[]> {
  const aliases = new Set<string>();
  const seen = new Set<string>();

  async function visit(file: string): Promise<void> {
    if (seen.has(file)) return;
    seen.add(file);
    const text = await readFile(file, 'utf8').catch(() => '');
    for (const [, keyword = '', rest = ''] of text.matchAll(/^\s*(host|include)[ \t=]+([^#\r\n]*)/gim)) {
      const words = (rest.match(/"[^"]*"|\S+/g) ?? []).map((word) => word.replaceAll('"', ''));
      for (const word of words) {
        if (keyword.toLowerCase() === 'include') {
          for (const next of await included(word, path.dirname(config))) await visit(next);
        } else if (!/[*?!]/.test(word)) aliases.add(word);
      }
    }
  }

  await visit(config);
  return [...aliases];
}

// ssh_config, for machines with no ssh to ask: Host blocks and Include. Match blocks, but for `all`, are passed over.
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { ignore } from '../waiting';

/** By lower-case name, in the order met. For most of them the first one counts. */
export type Directives = Partial<Record<string, string[]>>;

const MAX_INCLUDE_DEPTH = 16;
const KEPT_AS_WRITTEN = /^(proxycommand|\w+knownhostsfile)$/;

export async function readConfigFile(file: string, alias: string, home: string): Promise<Directives> {
  const directives: Directives = {};
  const read = async (name: string, depth: number): Promise<void> => {
    const text = (await readFile(name, 'utf8').catch(ignore)) ?? '';
    let applies = true;
    for (const [, keyword = '', value = ''] of text.matchAll(/^[ \t\uFEFF]*(\w+)[ \t=]+(.*?)\s*$/gm)) {
      const key = keyword.toLowerCase();
      const words = splitWords(value);
      if (key === 'host') applies = matchesPatterns(alias, words);
      else if (key === 'match') applies = value.toLowerCase() === 'all';
      else if (!applies) continue;
      else if (key !== 'include')
        (directives[key] ??= []).push(KEPT_AS_WRITTEN.test(key) ? value : (words[0] ?? ''));
      else if (depth < MAX_INCLUDE_DEPTH) {
        for (const word of words) {
          const pattern = path.resolve(
            home,
            '.ssh',
            word.replace(/^~(?=\/)/, () => home),
          );
          for (const included of await glob(pattern)) await read(included, depth + 1);
        }
      }
    }
  };
  await read(file, 0);
  return directives;
}

export function splitWords(text: string): string[] {
  return [...text.matchAll(/"([^"]*)"|#.*|(\S+)/g)].flatMap(([, quoted, bare]) => quoted ?? bare ?? []);
}

/** OpenSSH's patterns: * and ?, and a leading ! that overrules every match. */
export function matchesPatterns(name: string, patterns: readonly string[]): boolean {
  const matches = (pattern: string): boolean => {
    const source = pattern
      .replace(/[^\w*?]/g, '\\$&')
      .replaceAll('*', '.*')
      .replaceAll('?', '.');
    return new RegExp(`^${source}$`, 'i').test(name);
  };
  return (
    patterns.some(matches) &&
    !patterns.some((pattern) => pattern.startsWith('!') && matches(pattern.slice(1)))
  );
}

async function glob(pattern: string): Promise<string[]> {
  if (!/[*?]/.test(pattern)) return [pattern];
  const files: string[] = [];
  for (const folder of await glob(path.dirname(pattern))) {
    const names = ((await readdir(folder).catch(ignore)) ?? []).sort();
    const matching = names.filter(
      (name) => !name.startsWith('.') && matchesPatterns(name, [path.basename(pattern)]),
    );
    files.push(...matching.map((name) => path.join(folder, name)));
  }
  return files;
}

// ssh_config, to list its hosts and for machines with no ssh to ask. Match blocks, but for `all`, are passed over.
// The ssh-config package follows no Include, and gives up a whole file for one stray quote.
import { readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { ignore } from '../waiting';

/** By lower-case name, in the order met. For most of them the first one counts. */
export type Directives = Partial<Record<string, string[]>>;

const MAX_INCLUDE_DEPTH = 16;
const KEPT_AS_WRITTEN = /^(proxycommand|\w+knownhostsfile)$/;

interface Line {
  key: string;
  value: string;
  words: string[];
}

/** The lines in force for `alias`, with what they include in its place. With no alias, every line. */
async function* linesOf(
  file: string,
  home: string,
  alias?: string,
  trail: string[] = [],
): AsyncGenerator<Line> {
  if (trail.includes(file) || trail.length > MAX_INCLUDE_DEPTH) return;
  const text = (await readFile(file, 'utf8').catch(ignore)) ?? '';
  let applies = true;
  for (const [, keyword = '', value = ''] of text.matchAll(/^[ \t\uFEFF]*(\w+)[ \t=]+(.*?)\s*$/gm)) {
    const key = keyword.toLowerCase();
    const words = splitWords(value);
    if (alias !== undefined && key === 'host') applies = matchesPatterns(alias, words);
    else if (alias !== undefined && key === 'match') applies = value.toLowerCase() === 'all';
    else if (!applies) continue;
    else if (key !== 'include') yield { key, value, words };
    else {
      for (const word of words) {
        const pattern = path.resolve(
          home,
          '.ssh',
          word.replace(/^~(?=[/\\])/, () => home),
        );
        for (const included of await glob(pattern)) yield* linesOf(included, home, alias, [...trail, file]);
      }
    }
  }
}

export async function readConfigFile(file: string, alias: string, home: string): Promise<Directives> {
  const directives: Directives = {};
  for await (const { key, value, words } of linesOf(file, home, alias))
    (directives[key] ??= []).push(KEPT_AS_WRITTEN.test(key) ? value : (words[0] ?? ''));
  return directives;
}

/** The hosts that the user's ssh_config names, to offer when a target is added. */
export async function sshAliases(home = homedir()): Promise<string[]> {
  const aliases = new Set<string>();
  for await (const { key, words } of linesOf(path.join(home, '.ssh', 'config'), home)) {
    for (const word of key === 'host' ? words : []) if (!/[*?!]/.test(word)) aliases.add(word);
  }
  return [...aliases];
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

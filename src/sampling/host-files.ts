// Small files of the database's host: by shell, or through the server where a superuser has no shell.
import { Unavailable } from '../errors';
import type { Evidence } from '../record/investigation';
import { sh } from '../target/quote';
import { commandEvidence, ifAvailable, queryEvidence, rowsOf } from './evidence';
import type { Context } from './context';

const MAX_FILE_BYTES = 65_536;
/** `path:line`. containerd puts colons in the names of its cgroups. */
const GREP_LINE = /^(\/sys\/fs\/cgroup\/\S*\/[a-z]+\.[a-z_.]+|\/[^:\n]*):(.*)$/gm;

function readSql(paths: readonly string[]): string {
  const list = paths.map((path) => `E'${path.replace(/['\\]/g, '$&$&')}'`).join(', ');
  return `SELECT path, pg_read_file(path, 0, ${MAX_FILE_BYTES}, true) AS content\nFROM unnest(ARRAY[${list}]) AS path`;
}

/** Files that are missing or unreadable are left out. */
export async function keepHostFiles(context: Context, name: string, paths: readonly string[]): Promise<void> {
  const { target } = context;
  try {
    const host = await target.host();
    context.keep(commandEvidence(name, await host.run({ script: sh`grep -Hs '' ${paths}` })));
  } catch (noShell) {
    if (!(noShell instanceof Unavailable)) throw noShell;
    const result = await ifAvailable(async () => {
      const database = target.database();
      return database.superuser ? await database.query(readSql(paths)) : undefined;
    });
    if (!result) throw noShell;
    context.keep(queryEvidence(name, result));
  }
}

/** Contents by path, without the last line break. */
export function hostFilesOf(evidence: readonly Evidence[], name: string): Map<string, string> {
  const files = new Map<string, string>();
  for (const item of evidence.filter((candidate) => candidate.name === name)) {
    if (item.kind === 'sql') {
      for (const { path, content } of rowsOf(item)) if (path && content) files.set(path, content.trimEnd());
      continue;
    }
    for (const [, path = '', line = ''] of item.output.matchAll(GREP_LINE)) {
      files.set(path, files.has(path) ? `${files.get(path)}\n${line}` : line);
    }
  }
  return files;
}

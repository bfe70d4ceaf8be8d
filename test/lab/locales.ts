// Locales for a server's lc_messages, compiled into the cache, so that the machine's own stay as they are.
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { cached } from './cache';
import { runProgram } from './processes';

export const LOCALES = ['de_DE.UTF-8', 'fr_FR.UTF-8', 'ja_JP.UTF-8'];

/** The folder to give a server as LOCPATH. */
export function localeFolder(): Promise<string> {
  return cached(`locales-${LOCALES.map((name) => name.slice(0, 2)).join('-')}`, async (folder) => {
    await mkdir(folder);
    for (const name of LOCALES) {
      await runProgram('localedef', ['-f', 'UTF-8', '-i', name.split('.')[0], path.join(folder, name)]);
    }
  });
}

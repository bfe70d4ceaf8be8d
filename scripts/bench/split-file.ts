// Splits one file in a process of its own, and prints what that cost: split-file pgplumb|libpg-query FILE
import { readFileSync } from 'node:fs';
import { splitStatements } from '../../src/sql/split';
import { peakMb } from './memory';
import type { Cost } from './turns';

export type Split = Cost & { statements: number };

async function counterFor(splitter: string): Promise<(text: string) => number> {
  if (splitter === 'pgplumb') return (text) => splitStatements(text).length;
  const { loadModule, parseSync } = await import('libpg-query');
  await loadModule();
  return (text) => parseSync(text).stmts?.length ?? 0;
}

void counterFor(process.argv[2]).then((count) => {
  const text = readFileSync(process.argv[3], 'utf8');
  const started = performance.now();
  const statements = count(text);
  const ms = performance.now() - started;
  console.log(JSON.stringify({ statements, ms, peakMb: peakMb() } satisfies Split));
});

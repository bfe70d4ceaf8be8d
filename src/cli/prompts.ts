// Asks on the terminal. With no terminal, the answer is no.
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import pLimit from 'p-limit';
import type { Prompts, Question } from '../target/prompts';
import { printable } from '../printable';
import { tell } from './output';

/** Trusting a host key is never part of `--yes`. */
const COVERED_BY_YES: Question['kind'][] = ['tracing', 'sudo', 'production'];

async function ask(prompt: string, hidden: boolean): Promise<string | undefined> {
  const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const lines = createInterface({ input: process.stdin, output, terminal: true });
  const ended = new Promise<undefined>((resolve) => lines.once('close', () => resolve(undefined)));
  // readline takes Ctrl-C for itself; pass it on, so that it cancels the run here too.
  lines.once('SIGINT', () => {
    process.kill(process.pid, 'SIGINT');
    lines.close();
  });
  if (hidden) process.stderr.write(prompt);
  try {
    return await Promise.race([lines.question(hidden ? '' : prompt).catch(() => undefined), ended]);
  } finally {
    lines.close();
    if (hidden) process.stderr.write('\n');
  }
}

export function terminalPrompts({ yes = false }: { yes?: boolean }): Prompts {
  // Steps may overlap, but there is only one keyboard.
  const inTurn = pLimit(1);
  return {
    confirm: ({ kind, message, detail }) =>
      inTurn(async () => {
        if (yes && COVERED_BY_YES.includes(kind)) return true;
        if (!process.stdin.isTTY) return false;
        tell(`\n${message}\n${detail}`);
        return /^y(es)?$/i.test((await ask('Go on? [y/N] ', false))?.trim() ?? '');
      }),
    secret: ({ prompt }) =>
      inTurn(async () =>
        process.stdin.isTTY ? ask(`${printable(prompt).replace(/:?\s*$/, '')}: `, true) : undefined,
      ),
  };
}

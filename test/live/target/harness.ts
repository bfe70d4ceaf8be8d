// What the target's live tests share.
import { execFile } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { availableParallelism, loadavg } from 'node:os';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import type { PreparedStatement } from '../../../src/sql/prepare';
import type { TargetConfig } from '../../../src/target/config';
import { connect, type ConnectOptions } from '../../../src/target/connect';
import type { Prompts, Question, SecretRequest } from '../../../src/target/prompts';
import { sh } from '../../../src/target/quote';
import type { Target } from '../../../src/target/target';
import { LAB_PASSWORD } from '../../lab/password';
import { runProgram } from '../../lab/processes';
import { scratchFolder } from '../../lab/scratch';

export const SOON = { timeout: 30_000, interval: 100 };

/** The promised 5 s, stretched where more processes want a CPU than there are CPUs. */
export function withinPromise() {
  return { ...SOON, timeout: 5000 * Math.max(1, loadavg()[0] / availableParallelism()) };
}

/** None of the keys, agent, PG* variables or files of whoever runs the tests. */
export const BARE_ENV = {
  PATH: process.env.PATH,
  HOME: '/nonexistent',
  PGPASSWORD: LAB_PASSWORD,
  PGSYSCONFDIR: '/nonexistent',
};

/** A server for all the tests of a file or a describe. Its members can be read once the tests run. */
export function shared<T extends { stop(): Promise<void> }>(start: () => Promise<T>): T {
  const server = {} as T;
  beforeAll(async () => void Object.assign(server, await start()));
  afterAll(() => server.stop?.());
  return server;
}

export function sharedFolder(name: string) {
  return shared(async () => {
    const scratch = await scratchFolder(name);
    return { path: scratch.path, stop: scratch.remove };
  });
}

export async function forThisTest<T extends { stop(): Promise<void> }>(starting: Promise<T>): Promise<T> {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

/** A user who gives these answers in turn, and then declines. */
export function user({ agrees = false, secrets = [] as string[] } = {}) {
  const questions: Question[] = [];
  const requests: SecretRequest[] = [];
  const prompts: Prompts = {
    confirm: async (question) => questions.push(question) > 0 && agrees,
    secret: async (request) => secrets[requests.push(request) - 1],
  };
  return { prompts, questions, requests };
}

export function statement(text: string, rest: Partial<PreparedStatement> = {}): PreparedStatement {
  return { text, values: [], settings: [], writes: false, ...rest };
}

export async function open(
  config: Partial<TargetConfig>,
  options: Partial<ConnectOptions> = {},
): Promise<Target> {
  const target = await connect(
    { name: 'lab', ...config },
    {
      prompts: user().prompts,
      signal: new AbortController().signal,
      ...options,
      env: { ...BARE_ENV, ...options.env },
    },
  );
  onTestFinished(() => target.close());
  return target;
}

export async function valueOf(target: Target, expression: string) {
  return (await target.database().query(`SELECT ${expression} AS value`)).rows[0].value;
}

export async function shellUserOf(target: Target, root?: 'required' | 'preferred') {
  return (await (await target.host()).run({ script: sh`id -un`, root })).output.trim();
}

export function execute(target: Target, explainOptions?: string) {
  return target.database().session((session) => session.execute(explainOptions));
}

export function failure(kind: string, message: RegExp) {
  return { kind, message: expect.stringMatching(message) };
}

/** A number of seconds to sleep that no other process on the machine has in its command line. */
export function uniqueSeconds(): number {
  return randomInt(100_000_000, 999_999_999);
}

export async function processesWith(text: string | number): Promise<string[]> {
  const lines = (
    await runProgram('sh', ['-c', 'ps -eww -o args= | grep -F -e "$TEXT"; true'], {
      env: { ...BARE_ENV, TEXT: String(text) },
    })
  ).split('\n');
  return lines.filter((line) => line && !line.startsWith('grep -F'));
}

/** The names of the processes that inherited this NAME=VALUE, wherever they have been reparented to. */
export async function descendantsWith(variable: string): Promise<string[]> {
  const script =
    'for file in $(grep -lsxzF -e "$1" /proc/[0-9]*/environ); do cat "${file%environ}comm"; done 2>/dev/null; true';
  const { stdout } = await promisify(execFile)('sh', ['-c', script, 'sh', variable]);
  return stdout.split('\n').filter(Boolean);
}

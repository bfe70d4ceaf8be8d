// The built CLI, run as a user runs it.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { builtPackage } from './package';
import { LAB_PASSWORD } from './password';
import { REPOSITORY } from './processes';

export interface CliOptions {
  /** Added to the environment, which has the lab's PGPASSWORD, and no other PG* variable or SSH agent. */
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  cwd?: string;
  /** Another build's folder, to run in place of this one. */
  build?: string;
}

export interface CliResult {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface RunningCli {
  pid: number;
  child: ChildProcess;
  /** What it has printed so far. */
  stdout(): string;
  stderr(): string;
  result: Promise<CliResult>;
}

export async function spawnPgplumb(args: string[], options: CliOptions = {}): Promise<RunningCli> {
  const cli = path.join(options.build ?? (await builtPackage()), 'dist', 'cli.js');
  const inherited = Object.entries(process.env).filter(([name]) => !/^(PG[A-Z]+|SSH_AUTH_SOCK)$/.test(name));
  const child = spawn('setpriv', ['--pdeathsig', 'KILL', process.execPath, cli, ...args], {
    cwd: options.cwd ?? REPOSITORY,
    env: { ...Object.fromEntries(inherited), PGPASSWORD: LAB_PASSWORD, ...options.env },
    // Without the terminal, so that a prompt cannot reach whoever runs the tests.
    detached: true,
  });
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr += text));
  child.stdin.on('error', () => {}).end(options.input);
  return {
    pid: child.pid!,
    child,
    stdout: () => stdout,
    stderr: () => stderr,
    result: once(child, 'close').then(([status]) => ({ status, stdout, stderr })),
  };
}

export async function pgplumb(args: string[], options?: CliOptions): Promise<CliResult> {
  return (await spawnPgplumb(args, options)).result;
}

// Running programs so that none outlives the process that started it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, readFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const REPOSITORY = path.join(import.meta.dirname, '..', '..');
export const IS_ROOT = process.getuid?.() === 0;

const LEASH = readFileSync(path.join(import.meta.dirname, 'leash.sh'), 'utf8');
const KEPT_OUTPUT_CHARACTERS = 200_000;

export interface ProgramOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  uid?: number;
  gid?: number;
  /** The signal that asks it to end, without `SIG`. */
  stopSignal?: string;
  onOutput?: (text: string) => void;
}

export interface Program {
  pid: number;
  /** The latest of stdout and stderr, interleaved. */
  output(): string;
  running(): boolean;
  /** The exit status, or null after a signal. */
  exited: Promise<number | null>;
  /** Ends it with all its descendants. */
  stop(): Promise<void>;
}

/** The full path of a program, looked for in the sbin folders too. */
export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(path.delimiter), '/usr/sbin', '/sbin'];
  return folders
    .map((folder) => path.join(folder, name))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

export function startProgram(command: string, args: string[], options: ProgramOptions = {}): Program {
  const { stopSignal = 'TERM', onOutput, ...spawnOptions } = options;
  // The script goes by value, since the server's user may be unable to read the checkout.
  const child = spawn('/bin/sh', ['-c', LEASH, 'leash', stopSignal, command, ...args], {
    ...spawnOptions,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  const leash = child.stdio[3] as Socket;
  leash.on('error', () => {}).resume();
  const released = new Promise((resolve) => leash.once('close', resolve));

  let output = '';
  const streams = [child.stdout!, child.stderr!];
  for (const stream of streams) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-KEPT_OUTPUT_CHARACTERS);
      onOutput?.(text);
    });
  }
  const drained = Promise.all(streams.map((stream) => once(stream, 'close')));

  const exited = once(child, 'exit').then(async ([status]) => {
    if (leash.writable) leash.end('exited\n');
    await released;
    // A daemon that it left behind may hold the pipes open.
    await Promise.race([drained, sleep(1000, undefined, { ref: false })]);
    for (const stream of streams) stream.destroy();
    return status as number | null;
  });

  return {
    pid: child.pid!,
    output: () => output,
    running: () => child.exitCode === null && child.signalCode === null,
    exited,
    async stop() {
      leash.end();
      await exited;
    },
  };
}

/** Runs a program to its end and gives its output; throws with that output if it fails. */
export async function runProgram(command: string, args: string[], options?: ProgramOptions): Promise<string> {
  const program = startProgram(command, args, options);
  const status = await program.exited;
  if (status !== 0) {
    throw new Error(`${command} failed with status ${status}:\n${program.output().slice(-4000)}`);
  }
  return program.output();
}

/** Polls until `check` gives something truthy. An error counts as "not yet". */
export async function waitUntilReady<T>(
  name: string,
  program: Program,
  check: () => T | Promise<T>,
  timeoutMs = 120_000,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  while (program.running() && Date.now() < deadline) {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(50);
  }
  await program.stop();
  throw new Error(`${name} did not start:\n${program.output().slice(-4000)}`, { cause });
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

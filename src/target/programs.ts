// Runs programs on this machine.
import { execFile, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { Duplex } from 'node:stream';
import { messageOf } from '../errors';
import { CONNECT_TIMEOUT_MS } from './limits';
import type { Pipes } from './shell/channel';
import { ignore } from './waiting';

/** In a session of its own, so that Ctrl-C reaches pgplumb alone, which then ends things in order. */
export function startProcess(
  command: string,
  args: readonly string[] | 'shell',
  env: NodeJS.ProcessEnv,
): ChildProcessWithoutNullStreams {
  const options = { env, detached: process.platform !== 'win32', windowsHide: true };
  const child =
    args === 'shell' ? spawn(command, { ...options, shell: true }) : spawn(command, args, options);
  child.stdin.on('error', ignore);
  child.on('error', (error) => child.stderr.emit('data', error.message));
  return child;
}

export function pipesOf(child: ChildProcessWithoutNullStreams): Pipes {
  return {
    stdin: child.stdin,
    stdout: child.stdout,
    stderr: child.stderr,
    closed: new Promise((resolve) => child.once('close', () => resolve())),
    abandon: () => {
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
      child.unref();
    },
  };
}

/** A process's input and output as one socket. */
export function socketOf(pipes: Pipes): Duplex {
  const socket = new Duplex({
    read: () => pipes.stdout.resume(),
    write: (chunk: Buffer, _encoding, done) => pipes.stdin.write(chunk, () => done()),
    final: (done) => {
      pipes.stdin.end();
      done();
    },
    destroy: (error, done) => {
      pipes.stdin.end();
      pipes.abandon();
      done(error);
    },
    allowHalfOpen: false,
  });
  pipes.stdout.on('data', (chunk: Buffer) => socket.push(chunk) || pipes.stdout.pause()).resume();
  void pipes.closed.then(() => socket.push(null));
  return socket;
}

/** Undefined when the program is not installed. Throws its error output when it fails. */
export function outputOf(
  program: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    execFile(
      program,
      args,
      { env, timeout: CONNECT_TIMEOUT_MS, windowsHide: true },
      (error, output, errors) => {
        if (!error) resolve(output);
        else if (error.code === 'ENOENT') resolve(undefined);
        else reject(new Error(errors.trim() || messageOf(error)));
      },
    );
  });
}

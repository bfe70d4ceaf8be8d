// This machine: its processes, sockets and files.
import { execFile, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import os from 'node:os';
import { Duplex } from 'node:stream';
import { messageOf } from '../errors';
import { CONNECT_TIMEOUT_MS } from './limits';
import { ShellChannel, type Pipes } from './shell/channel';
import type { Address, Surroundings, Transport } from './transport';
import { ignore, unlessAborted, within } from './waiting';

export function localTransport({ env, signal }: Surroundings): Transport {
  return {
    name: os.hostname(),
    user: localUser(env),
    remote: false,
    openShell: (prefix) => {
      const child = prefix
        ? startProcess(`${prefix} /bin/sh`, 'shell', env)
        : startProcess('/bin/sh', [], env);
      return ShellChannel.open(pipesOf(child));
    },
    // A CancelRequest is sent after the signal has aborted.
    dial: (address) => dialDirectly(address, signal.aborted ? undefined : signal),
    close: ignore,
  };
}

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

export async function dialDirectly(
  address: Address,
  signal?: AbortSignal,
  timeoutMs = CONNECT_TIMEOUT_MS,
): Promise<Duplex> {
  const socket = net.connect({ ...address, noDelay: true, keepAlive: true, keepAliveInitialDelay: 10_000 });
  const connected = once(socket, 'connect');
  try {
    await within(timeoutMs, signal ? unlessAborted(signal, connected) : connected, () => {
      throw Object.assign(new Error('timed out'), { code: 'ETIMEDOUT' });
    });
    return socket.on('error', ignore);
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

const NETWORK_ERRORS: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'the connection was reset',
  ENOTFOUND: 'no such host name',
  EAI_AGAIN: 'the host name could not be looked up',
  ETIMEDOUT: 'no answer in time',
  EHOSTUNREACH: 'no route to the host',
  ENETUNREACH: 'the network is unreachable',
  ENOENT: 'no such socket',
  EACCES: 'permission denied',
};

export function networkReason(error: unknown): string {
  return NETWORK_ERRORS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
}

export function homeOf(env: NodeJS.ProcessEnv): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || os.homedir();
}

export function localUser(env: NodeJS.ProcessEnv): string {
  try {
    return os.userInfo().username;
  } catch {
    // A container may run under a uid that has no name.
    return env.USER ?? 'postgres';
  }
}

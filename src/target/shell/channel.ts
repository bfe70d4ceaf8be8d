// One POSIX shell that takes scripts on its input, one after another. A random mark on both outputs
// says where each ends, so banners, login shells and exit statuses need no help from the transport.
import { randomBytes } from 'node:crypto';
import type { Readable, Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { Unavailable } from '../../errors';
import { CONNECT_TIMEOUT_MS } from '../limits';
import { Script, sh } from '../quote';
import { ignore, within } from '../waiting';
import { awayFromPostmaster } from './reaper';

export interface Pipes {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  closed: Promise<void>;
  /** Stops listening, so that nothing keeps this process alive. */
  abandon(): void;
}

export interface Listeners {
  output?: (text: string) => void;
  errorOutput?: (text: string) => void;
}

export const ENVIRONMENT = sh`LC_ALL=C; PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin; export LC_ALL PATH; cd /`;

export const NO_ANSWER = 'the shell gave no answer';

const MARK_START = '\x1e';
const MAX_COMPLAINT_LENGTH = 2000;

export class ShellChannel {
  isOpen = true;

  private constructor(readonly pipes: Pipes) {
    pipes.stdin.on('error', ignore);
    void pipes.closed.then(() => (this.isOpen = false));
  }

  /** Throws Unavailable, with what the far side said, when no shell answers. */
  static async open(pipes: Pipes, prefix?: string): Promise<ShellChannel> {
    const channel = new ShellChannel(pipes);
    // A shell reads ahead, so the next script is sent only when the outer shell has taken this line.
    if (prefix) await channel.enter((done) => sh`${done}; ${new Script(prefix)} /bin/sh; exit`);
    await channel.enter((done) => sh`${ENVIRONMENT}; ${awayFromPostmaster(done)}`);
    return channel;
  }

  /** Resolves with the status before `done`, or with undefined when the shell ends first. */
  async exchange(script: (done: Script) => Script, listeners: Listeners): Promise<number | undefined> {
    const token = randomBytes(8).toString('hex');
    const done = sh`{ printf '\036%s %s\n' ${token} $?; printf '\036%s 0\n' ${token} >&2; }`;
    const { stdin, stdout, stderr } = this.pipes;
    const statuses = Promise.all([
      this.readToMark(stdout, MARK_START + token, listeners.output ?? ignore),
      this.readToMark(stderr, MARK_START + token, listeners.errorOutput ?? ignore),
    ]);
    stdin.write(`${script(done).text}\n`);
    return (await statuses)[0];
  }

  /** Runs a script that must reach `done` with status 0. */
  async enter(script: (done: Script) => Script, onErrorOutput?: (text: string) => void): Promise<void> {
    let said = '';
    const hear = (text: string): void => void (said = (said + text).slice(-MAX_COMPLAINT_LENGTH));
    const entered = this.exchange(script, {
      output: hear,
      errorOutput: (text) => {
        hear(text);
        onErrorOutput?.(text);
      },
    });
    // A listener may be waiting for the user, who has no deadline.
    const status = await (onErrorOutput ? entered : within(2 * CONNECT_TIMEOUT_MS, entered, ignore));
    if (status === 0) return;
    this.hangUp();
    this.pipes.abandon();
    throw new Unavailable(said.trim().split(/\s*\n/).slice(-3).join(' ') || NO_ANSWER);
  }

  /** The end of input is what tells the far side to stop and clean up. */
  hangUp(): void {
    this.isOpen = false;
    this.pipes.stdin.end();
  }

  private readToMark(
    stream: Readable,
    mark: string,
    deliver: (text: string) => void,
  ): Promise<number | undefined> {
    return new Promise((resolve) => {
      const decoder = new StringDecoder();
      let held = '';
      const finish = (status?: number): void => {
        stream.off('data', onData);
        resolve(status);
      };
      const onData = (chunk: Buffer): void => {
        const text = held + decoder.write(chunk);
        const found = text.indexOf(mark);
        const last = text.lastIndexOf(MARK_START);
        const cut = found >= 0 ? found : last >= 0 && mark.startsWith(text.slice(last)) ? last : text.length;
        held = text.slice(cut);
        if (cut > 0) deliver(text.slice(0, cut));
        if (found >= 0 && held.includes('\n')) finish(parseInt(held.slice(mark.length), 10));
      };
      stream.on('data', onData).resume();
      void this.pipes.closed.then(() => finish());
    });
  }
}

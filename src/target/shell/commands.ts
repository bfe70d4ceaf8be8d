// The one way a command runs on a target.
import { Failure, messageOf, Unavailable } from '../../errors';
import { CLOSE_TIMEOUT_MS, COMMAND_TIMEOUT_MS, MAX_OUTPUT_BYTES, SILENCE_MS } from '../limits';
import { quote, sh } from '../quote';
import type { Command, CommandResult, Job, Shell } from '../target';
import type { TargetRuntime, Transport } from '../transport';
import { ahead, ignore, unlessAborted, within } from '../waiting';
import { NO_ANSWER, type ShellChannel } from './channel';
import { CappedText, ReadyFilter } from './output';
import { ShellPool } from './pool';
import { Sudo } from './sudo';
import { STOPPED, supervised } from './supervisor';
import { surveyMachine, type Machine } from './survey';

// With three relays to the database, these stay within sshd's default of ten sessions.
const USER_SHELLS = 4;
const ROOT_SHELLS = 3;

export interface ShellLocation {
  transport: Transport;
  name: string;
  prefix?: string;
  /** The deadline of an observer that names none. */
  jobTimeoutMs: number;
}

export class Commands implements Shell {
  readonly machine: Promise<Machine>;
  private readonly channels = new Set<ShellChannel>();
  private readonly userShells: ShellPool;
  private rootShells?: ShellPool;
  private outer?: Commands;

  constructor(
    private readonly location: ShellLocation,
    private readonly runtime: TargetRuntime,
    userShells = USER_SHELLS,
  ) {
    this.userShells = new ShellPool(() => this.openShell(), userShells);
    runtime.signal.addEventListener('abort', () => this.hangUp());
    this.machine = ahead(surveyMachine(this));
  }

  /** Opens shells ahead of need, but not in a container, where that would spend its CPU quota at any moment. */
  warm(): void {
    if (!this.location.prefix) [1, 2].forEach(() => this.userShells.warm());
  }

  get name(): string {
    return this.location.name;
  }

  /** The shell on which the prefix runs, if there is a prefix. It leaves one session to this one. */
  outside(): Commands | undefined {
    const { prefix, transport, jobTimeoutMs } = this.location;
    if (!prefix) return undefined;
    const location = { transport, name: transport.name, jobTimeoutMs };
    return (this.outer ??= new Commands(location, this.runtime, USER_SHELLS - 1));
  }

  async run(command: Command): Promise<CommandResult> {
    return (await this.launch(command, false)).finish();
  }

  start(command: Command): Promise<Job> {
    return this.launch(command, true);
  }

  async canBeRoot(): Promise<boolean> {
    try {
      const { pool, channel } = await this.borrow('required');
      pool.giveBack(channel);
      return true;
    } catch (error) {
      if (error instanceof Unavailable) return false;
      throw error;
    }
  }

  /** Frees the sessions that are open now. */
  hangUp(): void {
    for (const channel of this.channels) channel.hangUp();
  }

  /** Waits until the far side has cleaned up, which the runtime's signal has told it to do. */
  async close(): Promise<void> {
    const pipes = [...this.channels, ...(this.outer?.channels ?? [])].map((channel) => channel.pipes);
    await within<unknown>(CLOSE_TIMEOUT_MS, Promise.all(pipes.map(({ closed }) => closed)), ignore);
    for (const each of pipes) each.abandon();
  }

  private async launch(command: Command, isJob: boolean): Promise<Job> {
    const { signal } = this.runtime;
    const timeoutMs = command.timeoutMs ?? (isJob ? this.location.jobTimeoutMs : COMMAND_TIMEOUT_MS);
    const script = supervised(command, timeoutMs, isJob);
    const { pool, channel } = await this.borrow(command.root);
    const output = new CappedText(command.maxOutputBytes ?? MAX_OUTPUT_BYTES);
    const errors = new CappedText(command.maxOutputBytes ?? MAX_OUTPUT_BYTES);
    let listenerError: Error | undefined;
    const deliver = (text: string): void => {
      try {
        if (!listenerError) (command.onOutput ?? output.add)(text);
      } catch (error) {
        listenerError = error as Error;
        channel.hangUp();
      }
    };
    let settleReady: (ready: boolean) => void = ignore;
    const ready = new Promise<boolean>((resolve) => (settleReady = resolve));
    const filter = new ReadyFilter(deliver, () => settleReady(true));
    const startedAt = performance.now();
    let running = true;

    const complete = async (): Promise<CommandResult> => {
      const listeners = { output: isJob ? filter.add : deliver, errorOutput: errors.add };
      const exchange = channel.exchange((done) => sh`${script}; ${done}`, listeners);
      const status = await within(timeoutMs + SILENCE_MS, unlessAborted(signal, exchange), ignore);
      filter.flush();
      if (status === undefined || status === STOPPED) channel.hangUp();
      if (listenerError) throw listenerError;
      if (status === undefined) throw this.lost();
      if (status === STOPPED) errors.add(`[stopped after ${Math.ceil(timeoutMs / 1000)} s]\n`);
      return {
        command: this.spell(command, pool !== this.userShells),
        output: output.text,
        errorOutput: errors.text,
        ...(status !== STOPPED && { exitCode: status }),
        durationMs: performance.now() - startedAt,
        truncated: output.truncated || errors.truncated,
      };
    };
    const result = ahead(
      complete().finally(() => {
        running = false;
        pool.giveBack(channel);
        settleReady(false);
      }),
    );
    let answered = !isJob;
    const finish = async (): Promise<CommandResult> => {
      if ((await ready) && running && !answered) channel.pipes.stdin.write('\n');
      answered = true;
      return result;
    };
    return { ready, finish };
  }

  private async borrow(root: Command['root']): Promise<{ pool: ShellPool; channel: ShellChannel }> {
    const { signal } = this.runtime;
    signal.throwIfAborted();
    try {
      const pool = root ? await this.poolForRoot() : this.userShells;
      return { pool, channel: await unlessAborted(signal, pool.take()) };
    } catch (error) {
      if (root === 'preferred' && error instanceof Unavailable) return this.borrow(undefined);
      throw error;
    }
  }

  private async poolForRoot(): Promise<ShellPool> {
    const { uid, user, tools } = await this.machine;
    const host = this.location.name;
    if (uid === 0) return this.userShells;
    if (!tools.has('sudo')) {
      throw new Unavailable(`This needs root on ${host}, where sudo is not installed. Connect as root.`);
    }
    if (!this.rootShells) {
      const sudo = new Sudo({ user, host }, () => this.openShell(), this.runtime.prompts);
      this.rootShells = new ShellPool(() => sudo.openRootShell(), ROOT_SHELLS);
    }
    return this.rootShells;
  }

  private async openShell(): Promise<ShellChannel> {
    const { transport, prefix, name } = this.location;
    const { signal } = this.runtime;
    signal.throwIfAborted();
    const channel = await transport.openShell(prefix).catch((error: unknown) => {
      signal.throwIfAborted();
      const said = messageOf(error).replace(/\.$/, '');
      const advice =
        prefix && said === NO_ANSWER ? ' The prefix must pass its input on, as `docker exec -i` does.' : '';
      throw new Unavailable(`No shell could be started on ${name}: ${said}.${advice}`);
    });
    if (signal.aborted) channel.hangUp();
    signal.throwIfAborted();
    this.channels.add(channel);
    void channel.pipes.closed.then(() => this.channels.delete(channel));
    return channel;
  }

  private lost(): Failure {
    const advice = 'What was running there stops by itself. Check that it is up, then run again.';
    return new Failure('connection', `The shell on ${this.location.name} stopped answering. ${advice}`);
  }

  private spell({ script, scratch, cleanup }: Command, sudo: boolean): string {
    const text = [scratch && 'cd "$(mktemp -d)"', script.text, cleanup?.text].filter(Boolean).join('\n');
    const prefixes = [this.location.prefix, sudo && 'sudo'].filter(Boolean).join(' ');
    if (!prefixes) return text;
    return /^[\w./-]+( [\w@%+:,./=-]+)*$/.test(text)
      ? `${prefixes} ${text}`
      : `${prefixes} sh -c ${quote(text)}`;
  }
}

// Turns a shell into root's. The password goes to sudo's input when sudo asks for it, and nowhere else.
import pLimit from 'p-limit';
import { messageOf, Unavailable } from '../../errors';
import { NEEDS } from '../../record/needs';
import { PASSWORD_ATTEMPTS } from '../limits';
import type { Prompts } from '../prompts';
import { sh, type Script } from '../quote';
import { ENVIRONMENT, type ShellChannel } from './channel';

const PROMPT = '[pgplumb-sudo]';

export class Sudo {
  private readonly queue = pLimit(1);
  private consented = false;
  private worked = false;
  private refusal?: Unavailable;
  private password?: string;

  constructor(
    private readonly account: { user: string; host: string },
    private readonly openShell: () => Promise<ShellChannel>,
    private readonly prompts: Prompts,
  ) {}

  /** Throws Unavailable. A refusal is remembered, so nobody is asked twice. */
  openRootShell(): Promise<ShellChannel> {
    return this.queue(async () => {
      if (this.refusal) throw this.refusal;
      try {
        await this.askConsent();
        const channel = await this.elevate();
        this.worked = true;
        return channel;
      } catch (error) {
        if (!(error instanceof Unavailable) || this.worked) throw error;
        const { user, host } = this.account;
        const advice = this.consented ? `Allow ${user} to use sudo` : NEEDS.consent;
        this.refusal = new Unavailable(
          `This needs root on ${host}, but ${error.message}. ${advice}, or connect as root.`,
        );
        throw this.refusal;
      }
    });
  }

  private async askConsent(): Promise<void> {
    this.consented ||= await this.prompts.confirm({
      kind: 'sudo',
      message: `Use sudo on ${this.account.host}?`,
      detail:
        'Some measurements need root. Each step shows the exact command. Without sudo, the others still run.',
    });
    if (!this.consented) throw new Unavailable('consent to sudo was not given');
  }

  private async elevate(): Promise<ShellChannel> {
    if (this.password === undefined) {
      // -n comes first: an unanswered prompt would count as a failed login.
      const channel = await this.openShell();
      try {
        await channel.enter((done) => rootShell(['-n'], done));
        return channel;
      } catch (error) {
        if (!/password is required|authentication is required/i.test(messageOf(error))) throw refused(error);
      }
      this.password = await this.askPassword(false);
    }
    return this.elevateWithPassword();
  }

  private async elevateWithPassword(): Promise<ShellChannel> {
    const channel = await this.openShell();
    let heard = '';
    let answered = 0;
    let failure: unknown;
    const answer = async (attempt: number): Promise<void> => {
      if (attempt >= PASSWORD_ATTEMPTS) throw new Unavailable('sudo did not accept the password');
      if (attempt > 0) this.password = await this.askPassword(true);
      if (channel.isOpen) channel.pipes.stdin.write(`${this.password}\n`);
    };
    const onErrorOutput = (text: string): void => {
      heard += text;
      if (heard.split(PROMPT).length - 1 === answered) return;
      answer(answered++).catch((error: unknown) => {
        failure = error;
        channel.hangUp();
      });
    };
    await channel
      .enter((done) => rootShell(['-S', '-p', PROMPT], done), onErrorOutput)
      .catch((error: unknown) => {
        throw failure instanceof Error ? failure : refused(error);
      });
    return channel;
  }

  private async askPassword(retry: boolean): Promise<string> {
    const account = `${this.account.user}@${this.account.host}`;
    const password = await this.prompts.secret({
      key: `sudo:${account}`,
      prompt: `sudo password for ${account}`,
      retry,
    });
    // What follows a line break would reach the shell as a command.
    if (password !== undefined && !/[\r\n]/.test(password)) return password;
    throw new Unavailable(
      retry ? 'sudo did not accept the password' : 'sudo wants a password and none was given',
    );
  }
}

/** With `exec`, a password that comes after sudo has given up finds no shell to read it. */
function rootShell(flags: string[], done: Script): Script {
  return sh`exec sudo ${flags} /bin/sh -c ${sh`${ENVIRONMENT}; ${done}; exec /bin/sh`.text}`;
}

function refused(error: unknown): Unavailable {
  return new Unavailable(`sudo said "${messageOf(error).replaceAll(PROMPT, '').trim()}"`);
}

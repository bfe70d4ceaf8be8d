// What to offer an SSH server, in ssh's order: the agent, key files, keyboard-interactive, a password.
import { readFile } from 'node:fs/promises';
import ssh2, { type AnyAuthMethod, type ParsedKey, type Prompt } from 'ssh2';
import { PASSWORD_ATTEMPTS } from '../limits';
import type { Prompts } from '../prompts';
import { ignore } from '../waiting';
import { isOn } from './known-hosts';
import type { SshOptions } from './options';

const WINDOWS_AGENT = String.raw`\\.\pipe\openssh-ssh-agent`;

export function agentSocket(options: SshOptions, env: NodeJS.ProcessEnv): string | undefined {
  const usual = env.SSH_AUTH_SOCK || (process.platform === 'win32' ? WINDOWS_AGENT : undefined);
  if (options.isNone('identityagent')) return undefined;
  const [named] = options.files('identityagent');
  if (named === undefined || named === 'SSH_AUTH_SOCK') return usual;
  return named.startsWith('$') ? env[named.slice(1)] : named;
}

export class Credentials {
  /** For the message, should all of them fail. */
  readonly tried = new Set<string>();
  /** What the server will take next. */
  accepted: string[] = [];
  private readonly offers = this.inOrder();
  private passwordsGiven = 0;
  private declined = false;

  constructor(
    private readonly options: SshOptions,
    private readonly prompts: Prompts,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  async next(accepted: string[] | null): Promise<AnyAuthMethod | false> {
    this.accepted = accepted ?? this.accepted;
    const offer = await this.offers.next();
    return offer.done ? false : offer.value;
  }

  allowsKerberos(): boolean {
    return (
      isOn(this.options.get('gssapiauthentication')) && this.allows('gssapi-with-mic', 'gssapiauthentication')
    );
  }

  private allows(method: string, directive: string): boolean {
    const preferred = this.options.get('preferredauthentications')?.split(',');
    const switchedOff = /^(no|false)$/i.test(this.options.get(directive) ?? '');
    return this.accepted.includes(method) && !switchedOff && (preferred?.includes(method) ?? true);
  }

  private async *inOrder(): AsyncGenerator<AnyAuthMethod> {
    const username = this.options.user;
    yield { type: 'none', username };
    // A server may ask for a key only after a password, so there are two passes.
    let offeredKeys = false;
    for (let pass = 0; pass < 2; pass++) {
      if (!offeredKeys && this.allows('publickey', 'pubkeyauthentication')) {
        offeredKeys = true;
        yield* this.keys();
      }
      if (this.options.prefersKerberos && this.allowsKerberos()) return;
      if (pass === 0 && !isOn(this.options.get('batchmode'))) yield* this.typed();
    }
  }

  private async *keys(): AsyncGenerator<AnyAuthMethod> {
    const username = this.options.user;
    const files = this.options.files('identityfile');
    const agent = await this.agent(files);
    if (agent) {
      this.tried.add('the agent');
      yield { type: 'agent', username, agent };
    }
    const locked: [string, Buffer][] = [];
    for (const file of files) {
      const text = await readFile(file).catch(ignore);
      if (!text || !this.accepted.includes('publickey')) continue;
      const key = ssh2.utils.parseKey(text);
      if (key instanceof Error) {
        if (/passphrase/i.test(key.message)) locked.push([file, text]);
      } else if (key.isPrivateKey()) {
        this.tried.add(file);
        yield { type: 'publickey', username, key };
      }
    }
    for (const [file, text] of locked) {
      const key = this.accepted.includes('publickey') && (await this.unlock(file, text));
      if (key) yield { type: 'publickey', username, key };
    }
  }

  /** The agent, with the configured keys first: a server hangs up after a few wrong ones. */
  private async agent(files: string[]): Promise<ssh2.BaseAgent | undefined> {
    const socket = agentSocket(this.options, this.env);
    if (!socket) return undefined;
    const agent = ssh2.createAgent(socket);
    const held = await new Promise<ParsedKey[]>((resolve) => {
      agent.getIdentities((_error, keys) => resolve((keys ?? []) as ParsedKey[]));
    });
    const texts = await Promise.all(
      files.flatMap((file) => [file, `${file}.pub`]).map((file) => readFile(file).catch(ignore)),
    );
    const configured = texts.map((text) => text && ssh2.utils.parseKey(text));
    const isConfigured = (key: ParsedKey): boolean =>
      configured.some(
        (each) => each && !(each instanceof Error) && each.getPublicSSH().equals(key.getPublicSSH()),
      );
    const others = isOn(this.options.get('identitiesonly')) ? [] : held.filter((key) => !isConfigured(key));
    const keys = [...held.filter(isConfigured), ...others];
    agent.getIdentities = (done) => done(null, keys);
    return keys.length > 0 ? agent : undefined;
  }

  private async unlock(file: string, text: Buffer): Promise<ParsedKey | undefined> {
    for (let attempt = 0; attempt < PASSWORD_ATTEMPTS && !isOn(this.options.get('batchmode')); attempt++) {
      const request = { key: `ssh-key:${file}`, prompt: `Passphrase for ${file}`, retry: attempt > 0 };
      const passphrase = await this.prompts.secret(request);
      if (!passphrase) break;
      const key = ssh2.utils.parseKey(text, passphrase);
      if (key instanceof Error) continue;
      this.tried.add(file);
      return key;
    }
    this.tried.add(`${file} (which stayed locked)`);
    return undefined;
  }

  private async *typed(): AsyncGenerator<AnyAuthMethod> {
    const username = this.options.user;
    for (let attempt = 0; attempt < PASSWORD_ATTEMPTS && !this.declined; attempt++) {
      if (!this.allows('keyboard-interactive', 'kbdinteractiveauthentication')) break;
      let asked = false;
      yield {
        type: 'keyboard-interactive',
        username,
        prompt: (_name, _instructions, _language, questions, finish) => {
          asked = true;
          this.answer(questions, attempt > 0).then(finish, () => finish([]));
        },
      };
      if (!asked) break;
    }
    while (
      this.passwordsGiven < PASSWORD_ATTEMPTS &&
      !this.declined &&
      this.allows('password', 'passwordauthentication')
    ) {
      const password = await this.password();
      if (password !== undefined) yield { type: 'password', username, password };
    }
  }

  private async answer(questions: Prompt[], retry: boolean): Promise<string[]> {
    const answers: string[] = [];
    for (const { prompt } of questions) {
      const isPassword = /^(\S+ )?password( for \S+)?:?\s*$/i.test(prompt) && !/one.?time|otp/i.test(prompt);
      const request = {
        key: `ssh-code:${this.options.route}`,
        prompt: `${this.options.alias} asks: ${prompt.replace(/[:\s]+$/, '')}`,
      };
      const answer = await (isPassword
        ? this.password()
        : this.prompts.secret({ ...request, retry, once: true }));
      this.declined ||= answer === undefined;
      if (answer === undefined) return questions.map(() => '');
      if (!isPassword) this.tried.add('your answers');
      answers.push(answer);
    }
    return answers;
  }

  private async password(): Promise<string | undefined> {
    const password = await this.prompts.secret({
      key: `ssh:${this.options.route}`,
      prompt: `SSH password for ${this.options.user}@${this.options.alias}`,
      retry: this.passwordsGiven++ > 0,
    });
    if (password === undefined) this.declined = true;
    else this.tried.add('a password');
    return password;
  }
}

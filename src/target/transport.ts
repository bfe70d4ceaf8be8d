// The machine that pgplumb reaches first: this one, or one over SSH.
import type { Duplex } from 'node:stream';
import type { Prompts } from './prompts';
import type { ShellChannel } from './shell/channel';

export type Address = { host: string; port: number } | { path: string };

export type Dial = (address: Address) => Promise<Duplex>;

export interface Transport {
  name: string;
  user: string;
  remote: boolean;
  /** Over SSH: the real host behind the alias, and the whole way to it. */
  destination?: { hostName: string; route: string };
  /** A POSIX shell, behind a prefix such as `docker exec -i db` if given. */
  openShell(prefix?: string): Promise<ShellChannel>;
  /** Connects as seen from that machine. Throws ForwardingRefused where only a relay could. */
  dial: Dial;
  close(): void;
}

export class ForwardingRefused extends Error {}

/** What every part of one target shares. */
export interface TargetRuntime {
  prompts: Prompts;
  env: NodeJS.ProcessEnv;
  /** Aborts, with a Failure as its reason, on cancel, on close and when the link is lost. */
  signal: AbortSignal;
  end(reason: Error): void;
}

export function describeAddress(address: Address): string {
  if ('path' in address) return address.path;
  return `${address.host.includes(':') ? `[${address.host}]` : address.host}:${address.port}`;
}

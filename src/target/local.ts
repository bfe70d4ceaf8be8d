// This machine as a way in, and its user.
import os from 'node:os';
import { dialDirectly } from './dial';
import { pipesOf, startProcess } from './programs';
import { ShellChannel } from './shell/channel';
import type { TargetRuntime, Transport } from './transport';
import { ignore } from './waiting';

export function localTransport({ env, signal }: TargetRuntime): Transport {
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

// The flags that say where to connect.
import { Option, type Command } from 'commander';
import { Failure } from '../errors';
import type { TargetConfig } from '../target/config';
import { positiveNumber } from './arguments';

export type TargetFlags = Omit<TargetConfig, 'name' | 'statementTimeoutSeconds'> & {
  timeout?: number;
  yes?: boolean;
};

export function withTargetFlags(command: Command): Command {
  return command
    .optionsGroup('Target (with no shell, by SQL alone):')
    .option(
      '--db <conninfo>',
      'URL or key=value, as seen from the host; PG* variables apply, but choose no server behind SSH or in a container',
    )
    .addOption(new Option('--ssh <destination>', '[user@]host[:port], or an alias').conflicts('local'))
    .option('--ssh-config <file>', "as ssh's -F")
    .option('--local', 'use a shell on this machine')
    .addOption(new Option('--docker <name>', 'enter this container').conflicts(['kubectl', 'exec']))
    .addOption(new Option('--kubectl <pod>', 'enter this pod').conflicts('exec'))
    .option('--context <name>', "Docker's or kubectl's context (default: the current one)")
    .option('--namespace <name>', "the pod's namespace")
    .option('--exec <prefix>', 'put this before every command')
    .option('--timeout <seconds>', 'the longest that one statement may run', positiveNumber)
    .option('--production', 'ask before anything runs or attaches')
    .option('-y, --yes', 'consent to tracing, to sudo and to running on production')
    .optionsGroup('Options:');
}

export function targetFromFlags(flags: TargetFlags): TargetConfig {
  const { db, ssh, sshConfig, local, docker, kubectl, context, namespace, exec, production, timeout } = flags;
  // Or the run would go to this machine's database instead of the host that was meant.
  if (sshConfig !== undefined && ssh === undefined) {
    throw new Failure('input', '--ssh-config needs --ssh, to say which of its hosts to use.');
  }
  const empty = Object.entries({ ssh, docker, kubectl, context, namespace, exec }).find(
    ([, value]) => value?.trim() === '',
  );
  if (empty) throw new Failure('input', `--${empty[0]} is empty. Give it a value, or leave it out.`);
  const name = docker ?? kubectl ?? ssh ?? (local || exec ? 'this machine' : 'database');
  return {
    name,
    db,
    ssh,
    sshConfig,
    local,
    docker,
    kubectl,
    context,
    namespace,
    exec,
    production,
    statementTimeoutSeconds: timeout,
  };
}

// Which Docker engine, or which cluster and namespace, the name of a container or pod means just now.
import type { EngineContext, TargetConfig } from './config';
import { CONNECT_TIMEOUT_MS } from './limits';
import { outputOf } from './programs';
import { sh } from './quote';
import type { Transport } from './transport';
import { ignore, within } from './waiting';

type Run = (program: string, args: string[]) => Promise<string | undefined>;

/** Fills in what the target leaves open. Both programs only read their own files for this. */
export async function engineContextOf(
  { docker, kubectl, context, namespace }: TargetConfig,
  transport: Transport,
  env: NodeJS.ProcessEnv,
): Promise<EngineContext> {
  // Podman's `docker` has no contexts, and neither has kubectl inside a pod.
  const run: Run = (program, args) =>
    (transport.remote ? remoteOutput(transport, [program, ...args]) : outputOf(program, args, env)).catch(
      ignore,
    );
  if (docker !== undefined) return { context: context ?? (await dockerContext(run)) };
  if (kubectl === undefined) return {};
  const current = context && namespace ? undefined : await kubectlContext(run, context);
  return { context: context ?? current?.context, namespace: namespace ?? current?.namespace };
}

async function dockerContext(run: Run): Promise<string | undefined> {
  const printed = await run('docker', [
    'context',
    'inspect',
    '--format',
    '{{.Name}} {{.Endpoints.docker.Host}}',
  ]);
  const [, name, address] = /^(\S+) (\w+:\/\/.+?)\s*$/.exec(printed ?? '') ?? [];
  // The context `default` follows DOCKER_HOST, so only its address names one engine.
  return name === 'default' ? address : name;
}

async function kubectlContext(run: Run, named?: string): Promise<EngineContext | undefined> {
  const chosen = named ? ['--context', named] : [];
  const format = 'jsonpath=context={.contexts[0].name} namespace={.contexts[0].context.namespace}';
  const printed = await run('kubectl', ['config', 'view', '--minify', ...chosen, '-o', format]);
  const [, context, namespace] = /^context=(.+) namespace=(\S*)\s*$/.exec(printed ?? '') ?? [];
  return context ? { context, namespace: namespace || 'default' } : undefined;
}

async function remoteOutput(transport: Transport, words: string[]): Promise<string | undefined> {
  const shell = await transport.openShell();
  let output = '';
  const ended = shell.exchange((done) => sh`${words} </dev/null; ${done}`, {
    output: (text) => (output += text),
  });
  const status = await within(CONNECT_TIMEOUT_MS, ended, ignore).finally(() => shell.hangUp());
  return status === 0 ? output : undefined;
}

// perf and strace as observers: each script prints READY only once its tracer is attached.
import { Unavailable } from '../errors';
import { sh, type Script } from '../target/quote';
import type { CommandResult, Host } from '../target/target';
import { commandObserver, type Observer } from '../sampling/observe';
import type { Context } from './probe';

export function requireTool(host: Host, tool: string, purpose: string): void {
  if (!host.tools.has(tool)) throw new Unavailable(`${host.howToGet(tool)} to ${purpose}.`);
}

export function needsRoot(host: Host, purpose: string): Unavailable {
  return new Unavailable(
    `Only root may ${purpose} on ${host.name}. Connect as root, or as a user with sudo and allow it.`,
  );
}

/** Counts go to standard error. Without a PID it counts on every CPU. */
export function perfStatScript(events: readonly string[], pid: number | undefined): Script {
  const scope = pid === undefined ? ['-a'] : ['-p', pid];
  return sh`perf stat -x, -e ${events.join(',')} ${scope} -- sh -c 'echo READY; read x'`;
}

/** It needs root: without it, perf silently leaves out what happens in the kernel. */
export async function perfStatObserver(
  context: Context,
  events: readonly string[],
  purpose: string,
): Promise<Observer> {
  const host = await context.target.host();
  requireTool(host, 'perf', purpose);
  if (!(await host.canBeRoot())) throw needsRoot(host, purpose);
  return commandObserver(
    context,
    'perf',
    (pid) => ({ script: perfStatScript(events, pid), root: 'required' }),
    (result) => whyTracerFailed('perf', host, result),
  );
}

/** The trace goes to standard output. It needs `scratch`. */
export function straceScript(options: readonly string[], pid: number): Script {
  return sh`
strace ${options} -o trace.txt -p ${pid} 2>strace.log &
until grep -qs attached strace.log; do
  kill -0 $! 2>/dev/null || { cat strace.log >&2; exit 1; }
  sleep 0.02
done
echo READY; read x
kill $!; wait; cat trace.txt`;
}

export function whyTracerFailed(
  tool: string,
  host: Host,
  { errorOutput }: Pick<CommandResult, 'errorOutput'>,
): string {
  if (/permission|not permitted|paranoid|no access/i.test(errorOutput)) {
    return `${tool} may not attach on ${host.name}. It needs root or sudo, and in a container the capability \`${tool === 'perf' ? 'PERFMON' : 'SYS_PTRACE'}\`.`;
  }
  const said = errorOutput.split('\n').find((line) => /\w/.test(line) && !/^Error:\s*$/.test(line));
  return `${tool} could not start on ${host.name}: ${said?.trim() ?? 'it gave no reason'}`;
}

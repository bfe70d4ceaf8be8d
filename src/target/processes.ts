// Finds PostgreSQL's processes as a shell sees them. A PID alone proves nothing: in a container, or on
// another machine, the same number is some other process. It reads only what /proc shows to every user.
import { parsePidStat } from '../parsers/proc-pid-stat';
import { sh } from './quote';
import type { Shell } from './target';

/** What PostgreSQL says of one of its backends. */
export interface Backend {
  pid: number;
  /** Seconds since 1970, by the server's clock. */
  startedAt?: number;
  clientPort?: number;
}

export interface Process {
  pid: number;
  parentPid: number;
  startedAt: number;
  /** Exact, and the same from every PID namespace. */
  startMsAfterBoot: number;
  title: string;
}

/** The kernel gives its boot time in whole seconds, and a backend notes its start a moment after the fork. */
const START_TOLERANCE_SECONDS = 2;

/** The processes that know themselves by this PID, in the shell's namespace or in one below it. */
export async function processesKnownAs(shell: Shell, pid: number, root?: 'required'): Promise<Process[]> {
  const { output } = await shell.run({
    root,
    script: sh`
      grep '^btime' /proc/stat
      if grep -qs ^NSpid /proc/self/status
      then files=$(grep -ls '^NSpid:.*[[:space:]]'${pid}'$' /proc/[0-9]*/status)
      else files=/proc/${pid}/status; fi
      for file in $files; do
        tr '\n' ' ' <\${file%status}stat; echo
        tr '\0\n' '  ' <\${file%status}cmdline; echo
      done`,
  });
  const [boot = '', ...lines] = output.split('\n');
  const bootedAt = Number(boot.split(' ')[1]);
  return lines.flatMap((line, index) => {
    const stat = index % 2 === 0 ? parsePidStat(line) : undefined;
    if (!stat) return [];
    return {
      pid: stat.pid,
      parentPid: stat.parentPid,
      startedAt: bootedAt + stat.startMs / 1000,
      startMsAfterBoot: stat.startMs,
      title: lines[index + 1] ?? '',
    };
  });
}

/** The one process that is this backend, by its client's port or else by when it started. */
export function identify(backend: Backend, candidates: readonly Process[]): Process | undefined {
  const matches = candidates.filter(({ title, startedAt }) => {
    if (!/^\S*(postgres|postmaster)/.test(title)) return false;
    const port = /\S\((\d+)\)/.exec(title)?.[1];
    if (port && backend.clientPort) return Number(port) === backend.clientPort;
    return (
      backend.startedAt !== undefined && Math.abs(startedAt - backend.startedAt) <= START_TOLERANCE_SECONDS
    );
  });
  return matches.length === 1 ? matches[0] : undefined;
}

/** A process of a container, as the container's host sees it. Both shells must be on one kernel. */
export async function seenFromHost(host: Shell, inner: Process): Promise<Process | undefined> {
  const matches = (await processesKnownAs(host, inner.pid)).filter(
    ({ pid, startMsAfterBoot }) => pid !== inner.pid && startMsAfterBoot === inner.startMsAfterBoot,
  );
  return matches.length === 1 ? matches[0] : undefined;
}

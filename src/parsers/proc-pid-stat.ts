// /proc/PID/stat. The name may itself hold spaces and brackets.
//
//   412 (postgres) S 1 412 412 0 -1 4194560 3102 9120 41 3 18 22 131 47 20 0 1 0 402 221904896 ...

/** /proc counts CPU time in hundredths of a second, whatever the kernel's own tick. */
export const TICK_MS = 10;

export interface PidStat {
  pid: number;
  name: string;
  parentPid: number;
  cpuMs: number;
  /** CPU time of the children that have ended. */
  endedChildrenMs: number;
  /** When it started, counted from the boot. */
  startMs: number;
}

export function parsePidStat(text: string): PidStat | undefined {
  const [, pid, name, rest] = /^(\d+) \((.*)\) (.*)$/s.exec(text.trim()) ?? [];
  const fields = rest?.split(' ') ?? [];
  if (name === undefined || fields.length < 20) return undefined;
  return {
    pid: Number(pid),
    name,
    parentPid: Number(fields[1]),
    cpuMs: (Number(fields[11]) + Number(fields[12])) * TICK_MS,
    endedChildrenMs: (Number(fields[13]) + Number(fields[14])) * TICK_MS,
    startMs: Number(fields[19]) * TICK_MS,
  };
}

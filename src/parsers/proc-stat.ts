// Each CPU's line of /proc/stat: user, nice, system, idle, iowait, irq, softirq, steal, and guests (within user).
//
//   cpu  1620 0 1103 4419 57 0 21 0 0 0
//   cpu0 845 0 566 2170 31 0 14 0 0 0
import { TICK_MS } from './proc-pid-stat';

export interface CpuTimes {
  userMs: number;
  kernelMs: number;
  idleMs: number;
  ioWaitMs: number;
  stealMs: number;
}

/** By CPU number. */
export function parseProcStat(text: string): Map<number, CpuTimes> {
  const cpus = new Map<number, CpuTimes>();
  for (const [, cpu, ticks = ''] of text.matchAll(/^cpu(\d+) ((?:\d+ ){7}\d+)/gm)) {
    const times = ticks.split(' ').map((count) => Number(count) * TICK_MS);
    const [user = 0, nice = 0, system = 0, idleMs = 0, ioWaitMs = 0, irq = 0, softirq = 0, stealMs = 0] =
      times;
    cpus.set(Number(cpu), {
      userMs: user + nice,
      kernelMs: system + irq + softirq,
      idleMs,
      ioWaitMs,
      stealMs,
    });
  }
  return cpus;
}

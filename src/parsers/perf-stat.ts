// `perf stat -x,`, on standard error:
//   20016,,syscalls:sys_enter_clock_gettime,41230985,100.00,,
//   <not supported>,,instructions,0,100.00,,

export interface PerfCount {
  event: string;
  /** Absent when perf did not count the event, which is not the same as zero. */
  count?: number;
  supported: boolean;
}

export function parsePerfStat(text: string): PerfCount[] {
  const lines = text.matchAll(/^(\d+(?:\.\d+)?|<not counted>|<not supported>),[^,\n]*,([^,\n]+),/gm);
  return [...lines].map(([, value = '', event = '']) => ({
    event,
    count: value.startsWith('<') ? undefined : Number(value),
    supported: value !== '<not supported>',
  }));
}

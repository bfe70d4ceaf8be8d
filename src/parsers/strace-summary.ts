// `strace -c`, which lists only the calls that were made:
//   % time     seconds  usecs/call     calls    errors syscall
//   ------ ----------- ----------- --------- --------- ----------------
//    99.91    0.912231          45     20016           clock_gettime

export function parseStraceSummary(text: string): Map<string, number> {
  const rows = text.matchAll(/^ *[\d.]+ +[\d.]+ +\d+ +(\d+) +(?:\d+ +)?(\w+)$/gm);
  return new Map([...rows].map(([, calls, name = '']) => [name, Number(calls)]));
}

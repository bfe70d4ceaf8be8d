// The CPUs that a process may run on, from /proc/PID/status.
//
//   Cpus_allowed_list:	0-3,8,10-11

export function parseAllowedCpus(status: string): number[] | undefined {
  const list = /^Cpus_allowed_list:\s*([\d,-]+)$/m.exec(status)?.[1];
  return list?.split(',').flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

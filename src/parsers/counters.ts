// The kernel's many "name value" files: meminfo, vmstat, a process's status, io and sched, a cgroup's *.stat.
//
//   Dirty:              1804 kB
//   workingset_refault_file 101212
//   se.nr_migrations                             :                   19

/** Sizes come back in bytes. A line that holds anything but one number is left out. */
export function parseCounters(text: string): Map<string, number> {
  const lines = text.matchAll(/^([^\s:]+)[ \t:]+(\d+(?:\.\d+)?)( kB)?[ \t]*$/gm);
  return new Map([...lines].map(([, name = '', value, kB]) => [name, Number(value) * (kB ? 1024 : 1)]));
}

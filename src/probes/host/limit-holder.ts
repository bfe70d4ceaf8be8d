// A limit is raised where it was set: in the container's engine, on a unit, or in a bare cgroup.
import { holderOfLimit, type LimitHolder } from '../../parsers/cgroup-owner';
import type { Controller } from '../../parsers/proc-cgroup';
import { levelsOf, type Process } from '../../sampling/process';

export const HOLDERS = "container (the process's own, or its pod), node (all pods together), unit or cgroup";

export function holderOf(folder: string, process: Process | undefined, controller: Controller): LimitHolder {
  return holderOfLimit(folder, levelsOf(process, controller)[0]?.folder ?? folder);
}

// Targets as people write them in settings: a bad entry costs only itself, and says what is wrong.
import { isObject } from '../objects';
import { describeEngineContext, targetConfigSchema, type TargetConfig } from '../target/config';

export interface TargetList {
  targets: TargetConfig[];
  problems: string[];
}

const KEYS = Object.keys(targetConfigSchema.shape);

function readEntry(entry: unknown): TargetConfig | string {
  if (!isObject(entry)) {
    return 'must be an object, such as { "name": "dev", "db": "postgres://localhost/app" }';
  }
  // A misspelt "production" must not pass for a target that needs no care.
  const stranger = Object.keys(entry).find((key) => !KEYS.includes(key));
  if (stranger !== undefined) return `has the unknown key "${stranger}". The keys are ${KEYS.join(', ')}`;

  const parsed = targetConfigSchema.safeParse(entry);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `"${path.join('.')}" (${message})`);
  return `has a bad ${faults.join(' and ')}`;
}

function nameOf(entry: unknown, index: number): string {
  const name = (entry as { name?: unknown } | null)?.name;
  return typeof name === 'string' && name ? `"${name}"` : String(index + 1);
}

/** Joins the values of `pgplumb.targets`, keyed by where each was written. The first use of a name holds. */
export function readTargets(settings: Record<string, unknown>): TargetList {
  const list: TargetList = { targets: [], problems: [] };
  for (const [place, value] of Object.entries(settings)) {
    if (value === undefined) continue;
    if (!Array.isArray(value)) {
      list.problems.push(`pgplumb.targets in ${place} settings must be a list.`);
      continue;
    }
    value.forEach((entry: unknown, index) => {
      let read = readEntry(entry);
      const name = typeof read === 'string' ? undefined : read.name;
      if (list.targets.some((target) => target.name === name)) read = 'has the name of an earlier target';
      if (typeof read !== 'string') list.targets.push(read);
      else list.problems.push(`Target ${nameOf(entry, index)} in ${place} settings ${read}.`);
    });
  }
  return list;
}

/** How the target is reached, in a few words. It leaves out `db`, which a user may have put a password in. */
export function describeRoute(target: TargetConfig): string {
  const { ssh, local, docker, kubectl, exec, production } = target;
  const hops = [ssh && `ssh ${ssh}`, docker && `docker ${docker}`, kubectl && `kubectl ${kubectl}`, exec];
  const route = hops.filter(Boolean).join(' → ') || (local ? 'this machine' : 'SQL alone');
  return [route, describeEngineContext(target), production && 'production'].filter(Boolean).join(' · ');
}

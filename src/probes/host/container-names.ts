// A cgroup's path holds its container's id. The engine knows the name.
import type { Evidence } from '../../record/investigation';
import { sh, type Script } from '../../target/quote';
import { keepCommand } from '../../sampling/evidence';
import type { Context } from '../probe';

const NAME = 'container-names';
const SHORT_ID_LENGTH = 12;

/** As in `/docker/ID`, `/system.slice/docker-ID.scope`, `…/libpod-ID.scope/container` and `/kubepods/…/ID`. */
export function containerIdIn(cgroup: string): string | undefined {
  return cgroup.match(/(?<!conmon-)\b[0-9a-f]{64}\b/g)?.at(-1);
}

/** The kubelet links each container's log as `POD_NAMESPACE_CONTAINER-ID.log`. */
function lookUp(engine: string, ids: string[]): Script {
  if (engine === 'kubelet') return sh`ls /var/log/containers | grep ${ids.flatMap((id) => ['-e', id])}`;
  return sh`${engine} ps --no-trunc --format '{{.ID}} {{.Names}}' ${ids.map((id) => `--filter=id=${id}`)}`;
}

function engineOf(cgroup: string): string {
  return cgroup.includes('kubepods') ? 'kubelet' : cgroup.includes('libpod') ? 'podman' : 'docker';
}

/** Asks only the engines that these cgroups belong to, and never through sudo. */
export async function keepContainerNames(context: Context, cgroups: readonly string[]): Promise<void> {
  for (const engine of new Set(cgroups.map(engineOf))) {
    const ids = cgroups.flatMap((cgroup) => (engineOf(cgroup) === engine && containerIdIn(cgroup)) || []);
    if (ids.length > 0) await keepCommand(context, NAME, { script: lookUp(engine, [...new Set(ids)]) });
  }
}

/** "the container `batch`" or "the pod `jobs/batch-0`". By its id where the engine would not say. */
export function describeContainer(evidence: readonly Evidence[], cgroup: string): string | undefined {
  const id = containerIdIn(cgroup);
  if (!id) return undefined;
  const listing = evidence.flatMap(({ name, output }) => (name === NAME ? output : [])).join('\n');
  const [, pod, namespace] = new RegExp(`^([^_\\s]+)_([^_\\s]+)_\\S+-${id}\\.log$`, 'm').exec(listing) ?? [];
  if (pod) return `the pod \`${namespace}/${pod}\``;
  const name = new RegExp(`^${id} ([\\w.-]+)`, 'm').exec(listing)?.[1];
  return `the container \`${name ?? id.slice(0, SHORT_ID_LENGTH)}\``;
}

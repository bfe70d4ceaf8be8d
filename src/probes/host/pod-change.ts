// How a pod can be changed with no loss of data: in place, through its owner, or by making it again.
import * as z from 'zod';
import { parseQuantity } from '../../parsers/kubectl-node';
import type { Evidence } from '../../record/investigation';
import { quote } from '../../target/quote';
import { mountHolding } from './inspection';
import { podOf, type Pod, type Workload } from './pod';

export const podFacts = z.object({
  podName: z.string().describe("The server's pod"),
  podNamespace: z.string().describe('Its namespace'),
  podNode: z.string().describe('The node that it runs on'),
  podOwner: z
    .string()
    .describe('What makes that pod, such as statefulset/db; the pod itself if nothing does'),
  podIsGuaranteed: z.boolean().describe('Its requests equal its limits'),
  podCpuRequest: z.number().describe("The CPUs that the server's container requests"),
  podCpuLimit: z.number().describe('Its limit; 0 when there is none'),
  podMemoryRequest: z.string().describe('The memory that it requests, as Kubernetes spells it'),
  podResizeCommand: z.string().describe('The command that takes a patch of its limits, from Kubernetes 1.33'),
  podResourcesCommand: z
    .string()
    .describe('The command that takes `--limits` for it. Absent unless the pod can safely be replaced'),
  podPatchCommand: z.string().describe('The same for a patch'),
  podCommandEnd: z.string().describe('What must follow either of those two'),
  podReplacementRisk: z
    .string()
    .describe('What replacing the pod loses, or why no command is given, in words'),
  nodeAllocatableBytes: z.number().describe('The memory that its node gives to pods'),
  nodeUnrequestedCpus: z.number().describe("The node's allocatable CPUs that no pod has requested"),
});
type PodFacts = Partial<z.infer<typeof podFacts>>;

const FIRST_WITH_RESIZE = 33;
const RECREATE = quote('{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}');
const DROPS = 'drops its connections, and loses its `emptyDir` volumes and any files outside a volume';
export const UNKNOWN_RISK = `Replacing the pod ${DROPS}, so first check that the data is on a persistent volume.`;

function replacementOf(kubectl: string, pod: Pod, container: string, workload?: Workload): PodFacts {
  const name = quote(pod.metadata.name);
  const kept = 'The data is on a persistent volume, and stays.';
  if (!workload) {
    // The file keeps the pod's description, should the cluster refuse the new one.
    const file = quote(`${pod.metadata.name}.changed.yaml`);
    const edit = (verb: string): string =>
      `${kubectl} get pod ${name} -o yaml |\n  ${kubectl} ${verb} --local -f - -o yaml`;
    return {
      podResourcesCommand: `${edit('set resources')} -c ${quote(container)}`,
      podPatchCommand: edit('patch'),
      podCommandEnd: ` >${file} &&\n  ${kubectl} delete pod ${name} && ${kubectl} create -f ${file}`,
      podReplacementRisk: `This deletes the pod and makes it again, which ${DROPS}. ${kept}`,
    };
  }
  const owner = quote(`${workload.kind.toLowerCase()}/${workload.metadata.name}`);
  const overlaps = workload.spec.strategy?.type === 'RollingUpdate';
  const start = overlaps ? `${kubectl} patch ${owner} -p ${RECREATE} &&\n  ${kubectl}` : kubectl;
  const why = overlaps
    ? ' It first sets the strategy `Recreate`, since a rolling update would run two servers on the same files.'
    : '';
  return {
    podResourcesCommand: `${start} set resources ${owner} -c ${quote(container)}`,
    podPatchCommand: `${start} patch ${owner}`,
    podCommandEnd:
      workload.spec.updateStrategy?.type === 'OnDelete' ? ` &&\n  ${kubectl} delete pod ${name}` : '',
    podReplacementRisk: `This replaces each pod of \`${owner}\`, which ${DROPS}. ${kept}${why}`,
  };
}

interface Whereabouts {
  /** kubectl, with the options that choose the cluster. */
  command: string;
  container?: string;
  dataFolder?: string;
}

export function podFactsOf(evidence: readonly Evidence[], known: Whereabouts): PodFacts | undefined {
  const { pod, workload, node = {} } = podOf(evidence) ?? {};
  if (!pod) return undefined;
  const { containers, volumes = [] } = pod.spec;
  const container = containers.find(({ name }) => name === known.container || containers.length === 1);
  if (!container) return undefined;
  const kubectl = `${known.command} -n ${quote(pod.metadata.namespace)}`;

  const mount = mountHolding(known.dataFolder ?? '', container.volumeMounts ?? [], (each) => each.mountPath);
  const volume = volumes.find(({ name }) => name === mount?.name);
  const persists = Boolean(volume?.persistentVolumeClaim ?? volume?.hostPath ?? volume?.nfs);
  // An operator undoes a change to what it owns.
  const [operator] = (workload ?? pod).metadata.ownerReferences ?? [];
  const { kind, name } = operator ?? { kind: (workload ?? pod).kind, name: (workload ?? pod).metadata.name };
  const lossy = known.dataFolder
    ? 'The data is on no persistent volume, so replacing the pod loses the whole database. Take a dump with `pg_dumpall` first.'
    : UNKNOWN_RISK;
  const replacement: PodFacts = !persists
    ? { podReplacementRisk: lossy }
    : operator
      ? { podReplacementRisk: `The change replaces the pod, which ${DROPS}.` }
      : replacementOf(kubectl, pod, container.name, workload);
  return {
    podName: pod.metadata.name,
    podNamespace: pod.metadata.namespace,
    podNode: pod.spec.nodeName,
    podOwner: `${kind.toLowerCase()}/${name}`,
    podIsGuaranteed: pod.status.qosClass === 'Guaranteed',
    podCpuRequest: parseQuantity(container.resources.requests?.cpu) ?? 0,
    podCpuLimit: parseQuantity(container.resources.limits?.cpu) ?? 0,
    podMemoryRequest: container.resources.requests?.memory ?? '0',
    ...(Number(node.minorVersion) >= FIRST_WITH_RESIZE && {
      podResizeCommand: `${kubectl} patch pod ${quote(pod.metadata.name)} --subresource resize -p`,
    }),
    ...replacement,
    nodeAllocatableBytes: node.memoryBytes,
    nodeUnrequestedCpus: node.freeCpus,
  };
}

// The database's pod, its owner and its node, as the API server describes them.
import * as z from 'zod';
import type { ExecPrefix } from '../../parsers/exec-prefix';
import { parseNodeRoom, roomLinesOf, type NodeRoom } from '../../parsers/kubectl-node';
import type { Evidence } from '../../record/investigation';
import { Script, sh } from '../../target/quote';
import { findEvidence } from '../../sampling/evidence';
import type { Context } from '../probe';
import { fieldsOf, keepAnswer, keepFields } from './inspection';

const metadata = z.object({
  name: z.string(),
  namespace: z.string(),
  ownerReferences: z.array(z.object({ kind: z.string(), name: z.string() })).optional(),
});
const quantities = z.record(z.string(), z.string()).optional();
const present = z.object({}).optional();
const strategy = z.object({ type: z.string() }).optional();

const podSchema = z.object({
  kind: z.literal('Pod'),
  metadata,
  spec: z.object({
    nodeName: z.string(),
    containers: z.array(
      z.object({
        name: z.string(),
        resources: z.object({ requests: quantities, limits: quantities }),
        volumeMounts: z.array(z.object({ name: z.string(), mountPath: z.string() })).optional(),
      }),
    ),
    volumes: z
      .array(z.object({ name: z.string(), persistentVolumeClaim: present, hostPath: present, nfs: present }))
      .optional(),
  }),
  status: z.object({ qosClass: z.string() }),
});

const workloadSchema = z.object({
  kind: z.string(),
  metadata,
  spec: z.object({ strategy, updateStrategy: strategy }),
});

export type Pod = z.infer<typeof podSchema>;
export type Workload = z.infer<typeof workloadSchema>;

/** A Deployment names each ReplicaSet after itself and a hash. */
function workloadNameOf({ metadata: { ownerReferences = [] } }: Pod): string | undefined {
  const [owner] = ownerReferences;
  if (owner?.kind === 'ReplicaSet') return `deployment/${owner.name.replace(/-[^-]+$/, '')}`;
  return owner?.kind === 'StatefulSet' ? `statefulset/${owner.name}` : undefined;
}

/** kubectl for the prefix's cluster and namespace, and the pod's name unless it enters `deploy/db` or a service. */
export function podCommandOf(prefix: ExecPrefix): { kubectl: Script; name?: Script } {
  const namespace = prefix.namespace ? ` -n ${prefix.namespace}` : '';
  const named = prefix.name.replace(/^(?:pods?|po)\//, '');
  return {
    kubectl: new Script(`${prefix.command}${namespace} --request-timeout=10s`),
    name: named.includes('/') ? undefined : new Script(named),
  };
}

/** `hostname` is the pod's name, for a prefix that enters `deploy/db` or a service. */
export async function keepPod(context: Context, prefix: ExecPrefix, hostname: string): Promise<void> {
  const { kubectl, name = hostname } = podCommandOf(prefix);
  const pod = await keepFields(context, 'pod', sh`${kubectl} get pod ${name} -o json`, podSchema);
  if (!pod) return;
  const workload = workloadNameOf(pod);
  if (workload) await keepFields(context, 'workload', sh`${kubectl} get ${workload} -o json`, workloadSchema);
  const node = sh`${kubectl} describe node ${pod.spec.nodeName} --show-events=false`;
  await keepAnswer(context, 'node', node, roomLinesOf);
}

export function podOf(
  evidence: readonly Evidence[],
): { pod: Pod; workload?: Workload; node: NodeRoom } | undefined {
  const pod = fieldsOf(evidence, 'pod', podSchema);
  const node = parseNodeRoom(findEvidence(evidence, 'node')?.output ?? '');
  return pod && { pod, workload: fieldsOf(evidence, 'workload', workloadSchema), node };
}

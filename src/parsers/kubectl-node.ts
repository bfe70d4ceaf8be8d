// `kubectl describe node`, of which these lines matter:
//
//   Allocatable:
//     cpu:                1930m
//     memory:             1911240Ki
//     Kubelet Version:            v1.30.14
//   Allocated resources:
//     cpu                400m (20%)  400m (20%)

export interface NodeRoom {
  memoryBytes?: number;
  /** CPUs that no pod has requested. Absent for a user who may not list the node's pods. */
  freeCpus?: number;
  /** 30, for Kubernetes 1.30. */
  minorVersion?: number;
}

const NODE_LINE = /^(?:Capacity:|Allocatable:|Allocated resources:| {2}(?:cpu|memory|Kubelet Version)[: ])/;

/** Leaves out the node's addresses, labels and other pods. */
export function roomLinesOf(description: string): string {
  return description
    .split('\n')
    .filter((line) => NODE_LINE.test(line))
    .join('\n');
}

/** Kubernetes' notation: `400m`, `2`, `512Mi`, `1G`, `1e9`. */
export function parseQuantity(text: string | undefined): number | undefined {
  const [, digits, prefix, binary] = /^([\d.]+(?:e\d+)?)([mkKMGTP])?(i)?$/.exec(text ?? '') ?? [];
  if (digits === undefined) return undefined;
  if (prefix === 'm') return Number(digits) / 1000;
  return Number(digits) * (binary ? 1024 : 1000) ** (prefix ? 'KMGTP'.indexOf(prefix.toUpperCase()) + 1 : 0);
}

export function parseNodeRoom(text: string): NodeRoom {
  const under = (heading: string, resource: string): number | undefined =>
    parseQuantity(new RegExp(`^${heading}:\\n(?: .*\\n)*? {2}${resource}:? +(\\S+)`, 'm').exec(text)?.[1]);
  const [cpus, requested] = [under('Allocatable', 'cpu'), under('Allocated resources', 'cpu')];
  const minor = /Kubelet Version: +v1\.(\d+)/.exec(text)?.[1];
  return {
    memoryBytes: under('Allocatable', 'memory'),
    freeCpus: cpus === undefined || requested === undefined ? undefined : Math.max(0, cpus - requested),
    minorVersion: minor === undefined ? undefined : Number(minor),
  };
}

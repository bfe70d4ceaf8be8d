// Evidence of the step `platform`, constructed in the formats of the kernel, Docker and kubectl.
import type { Evidence } from '../../../src/record/investigation';
import { evidence, files } from '../profile/steps';

export const ID = '5f1c2a9b7d30'.padEnd(64, 'e');
export const UID = '0b9e6c1a-4f2d-4e7b-9a53-1c8d2e6f7a41';
export const UNIT = 'system.slice/system-postgresql.slice/postgresql@15\\x2dmain.service';

const STAT = `70 (postgres) S 1 ${'0 '.repeat(48).trim()}`;
const json = (name: string, value: object) => evidence(name, JSON.stringify(value));
const entered = (prefix: string, mount: string) => [
  evidence('prefix', '', { command: prefix }),
  evidence('mounts', `${mount}\nPGDATA=/var/lib/postgresql/data\ndb-0`),
];

export const inCgroup = (path: string): Evidence[] => [
  files('process', { '/proc/70/stat': STAT, '/proc/70/cgroup': `0::/${path}` }),
];

export function inContainer(prefix: string, HostConfig = {}, volume = '/var/lib/postgresql/data') {
  const mount = prefix.includes('podman')
    ? `containers/${ID}/userdata/.containerenv /run/.containerenv `
    : `containers/${ID}/hostname /etc/hostname `;
  return [
    ...entered(prefix, mount),
    json('container', {
      Name: '/shop-db',
      HostConfig: { AutoRemove: false, CpuQuota: 0, NanoCpus: 2e8, ...HostConfig },
      Mounts: [{ Type: 'volume', Destination: volume }],
    }),
  ];
}

export const STATEFUL_SET = { kind: 'StatefulSet', spec: { updateStrategy: { type: 'RollingUpdate' } } };

export function inPod({
  workload = STATEFUL_SET as { kind: string; spec: object } | null,
  operator = undefined as object | undefined,
  volume = { persistentVolumeClaim: {} } as object,
  qosClass = 'Burstable',
  cpuLimit = '500m' as string | null,
  version = 30,
  requested = '400m',
} = {}) {
  const metadata = (name: string, owner?: object) => ({
    name,
    namespace: 'shop',
    ownerReferences: owner && [owner],
  });
  const postgres = {
    name: 'postgres',
    resources: { requests: { cpu: '200m', memory: '64Mi' }, limits: cpuLimit ? { cpu: cpuLimit } : {} },
    volumeMounts: [{ name: 'data', mountPath: '/var/lib/postgresql' }],
  };
  return [
    ...entered(
      "kubectl --context 'eu prod' exec -i db-0 --",
      `pods/${UID}/containers/postgres/9f3a /dev/termination-log `,
    ),
    json('pod', {
      kind: 'Pod',
      metadata: metadata('db-0', workload ? { kind: workload.kind, name: 'db' } : operator),
      spec: {
        nodeName: 'node-1',
        containers: [{ name: 'exporter', resources: {} }, postgres],
        volumes: [{ name: 'data', ...volume }],
      },
      status: { qosClass },
    }),
    ...(workload ? [json('workload', { ...workload, metadata: metadata('db', operator) })] : []),
    evidence(
      'node',
      `Capacity:\n  cpu:  2\n  memory:  2013640Ki\nAllocatable:\n  cpu:  1930m\n  memory:  1911240Ki
  Kubelet Version:  v1.${version}.4\nAllocated resources:\n  cpu  ${requested} (20%)  0 (0%)\n  memory  64Mi (3%)  0 (0%)`,
    ),
  ];
}

/** A capture as a shell in the container would see it: its own cgroup at the top, and none above. */
export const fromInside = (output: string) =>
  output
    .replace(/^\/sys\/fs\/cgroup\/(?!(?:\w+\/)?pods\/shop\/db\/).*\n?/gm, '')
    .replaceAll('pods/shop/db/', '')
    .replaceAll('/pods/shop/db', '/');

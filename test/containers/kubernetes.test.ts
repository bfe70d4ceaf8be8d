// A pod on a real kubelet, measured from inside as a pod on another machine would be.
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { factsIn, investigate, STORY_QUERY } from '../investigate';
import { endsHarmlessly } from './endings';
import { findsAndCuresLimits, type Limits } from './limits';
import { Server, SETTINGS, sharedGuest } from './server';

const guest = sharedGuest();
beforeAll(() => guest.run('lab-kubernetes').then(() => undefined));

/** The node has no pod network, so only one server can listen at a time. */
async function startPod(name: string, { cpus, memoryMb, shmMb }: Limits = {}) {
  const data = { name: 'data', mountPath: '/var/lib/postgresql/data' };
  const shm = { name: 'shm', mountPath: '/dev/shm' };
  const container = {
    name: 'postgres',
    image: 'pg:busybox',
    imagePullPolicy: 'Never',
    args: ['postgres', '-h', '127.0.0.1', ...SETTINGS],
    resources: { requests: { cpu: '100m' }, limits: { cpu: cpus, memory: memoryMb && `${memoryMb}Mi` } },
    volumeMounts: shmMb ? [data, shm] : [data],
  };
  const volumes = [
    { name: 'data', hostPath: { path: `/srv/${name}`, type: 'DirectoryOrCreate' } },
    ...(shmMb ? [{ name: 'shm', emptyDir: { medium: 'Memory', sizeLimit: `${shmMb}Mi` } }] : []),
  ];
  const spec = { nodeName: 'lab', hostNetwork: true, dnsPolicy: 'Default', containers: [container], volumes };
  await guest.run(
    'kubectl create -f -',
    JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec }),
  );
  return new Server(guest, 'kubectl', name).ready();
}

findsAndCuresLimits(async (name, limits) => (await startPod(name, limits)).makeDistant());

test('on its own node, a pod is measured from the host, and a busy one is named', async () => {
  const server = await startPod('shop-0');
  onTestFinished(() => server.remove());
  const story = await investigate('explain-overhead', STORY_QUERY, server.target());
  expect(story.steps.filter(({ status }) => status !== 'done')).toEqual([]);

  await guest.background(`kubectl exec shop-0 -- sh -c 'while :; do :; done'`);
  const busiest = async () =>
    factsIn(await investigate('cpu-scheduling', { kind: 'host', seconds: 5 }, server.target()))
      .busiestProcesses;
  expect(await busiest()).toContainEqual(expect.stringContaining('`sh` in the pod `default/shop-0`'));
});

describe('no restart follows', () => {
  let server: Server;
  beforeAll(async () => {
    server = await (await startPod('distant')).makeDistant();
  });
  endsHarmlessly(() => server);
});

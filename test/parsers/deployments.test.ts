// Names as each engine spells them, constructed from its documentation.
import { expect, test } from 'vitest';
import { holderOfLimit, ownerOfCgroup } from '../../src/parsers/cgroup-owner';
import { parseExecPrefix } from '../../src/parsers/exec-prefix';
import { parseQuantity } from '../../src/parsers/kubectl-node';
import { capCommandOf } from '../../src/probes/profile/cap';
import { ID, UID } from '../probes/host/deployments';

const SHORT = ID.slice(0, 12);
const SLICE = `kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod${UID.replaceAll('-', '_')}.slice`;
const folder = (path: string) => `/sys/fs/cgroup/${path}`;

test.each([
  [`system.slice/docker-${ID}.scope`, 'docker', SHORT],
  [`cpu/docker/${ID}`, 'docker', SHORT],
  [`libpod_parent/libpod-${ID}`, 'podman', SHORT],
  [`user.slice/user-1000.slice/user@1000.service/user.slice/libpod-${ID}.scope/container`, 'podman', SHORT],
  [`${SLICE}/crio-${ID}.scope`, 'kubernetes', UID],
  [`docker/${ID}/kubepods/pod${UID}/${ID}`, 'kubernetes', UID],
  [`ecs/task/${ID}`, 'container', SHORT],
  [`machine.slice/libpod-conmon-${ID}.scope`, 'systemd', `libpod-conmon-${ID}.scope`],
  ['system.slice/patroni.service/workers', 'systemd', 'patroni.service'],
])("%s is %s's", (path, manager, name) => {
  expect(ownerOfCgroup(folder(path))).toEqual({ manager, name });
});

test.each([
  [SLICE, `${SLICE}/crio-${ID}.scope`, { kind: 'container' }],
  ['kubepods.slice', `${SLICE}/crio-${ID}.scope`, { kind: 'node' }],
  ['system.slice', `system.slice/docker-${ID}.scope`, { kind: 'unit', unit: 'system.slice' }],
  ['docker', `docker/${ID}`, { kind: 'cgroup' }],
  ['system.slice/a.service/db', 'system.slice/a.service/db', { kind: 'cgroup' }],
  ['memory', 'memory', { kind: 'container' }],
])('a limit on %s, above %s', (path, own, holder) => {
  expect(holderOfLimit(folder(path), folder(own))).toEqual(holder);
});

test.each([
  ['DOCKER_HOST=ssh://db1 docker exec -i db', { command: 'DOCKER_HOST=ssh://db1 docker', name: 'db' }],
  ['sudo /usr/bin/podman exec -i -u postgres db', { command: 'sudo /usr/bin/podman', name: 'db' }],
  ['docker exec -ie A=1 --user=999 -w /tmp db gosu postgres', { command: 'docker', name: 'db' }],
  ['kubectl exec -i db-0 -- env -u A', { command: 'kubectl', name: 'db-0' }],
  ['kubectl exec -it -n shop db-0 -c postgres --', { command: 'kubectl', name: 'db-0', namespace: 'shop' }],
  [
    'kubectl --kubeconfig "/my files/k" exec --stdin --namespace=shop --context=eu sts/db --',
    { command: 'kubectl --kubeconfig "/my files/k" --context=eu', name: 'sts/db', namespace: 'shop' },
  ],
])('%s keeps its engine', (prefix, parts) => {
  expect(parseExecPrefix(prefix)).toMatchObject(parts);
});

test.each(['docker compose exec -T db', 'ssh db1 docker exec -i db', 'nsenter -t 7 -a', 'docker run -i pg'])(
  '%s names no container that its program could be asked about',
  (prefix) => expect(parseExecPrefix(prefix)).toBeUndefined(),
);

test('quantities', () => {
  expect(['250m', '2', '64Mi', '1G', '1e3', 'lots'].map(parseQuantity)).toEqual([
    0.25,
    2,
    67_108_864,
    1e9,
    1000,
    undefined,
  ]);
});

test.each([
  ['ffmpeg', `docker/${ID}`, `docker update --cpus 0.4 ${SHORT}`],
  [
    'ffmpeg',
    'system.slice/video.service',
    'sudo systemctl set-property --runtime video.service CPUQuota=40%',
  ],
  ['postgres', `docker/${ID}`, undefined],
  ['ffmpeg', 'system.slice/ssh.service', undefined],
  ['ffmpeg', 'system.slice/postgresql@15-main.service', undefined],
])('a noisy %s in %s is capped by %s', (command, path, code) => {
  expect(capCommandOf({ command, pid: 9, cgroup: folder(path) }, 0.42)).toBe(code);
});

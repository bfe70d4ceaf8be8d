// Constructed, in the spellings of each engine's cgroups.
import { expect, test } from 'vitest';
import { describeContainer } from '../../../src/probes/host/container-names';

const [A, B, C] = ['a', 'b', 'c'].map((digit) => `5f1${digit}`.repeat(16));
const output = `${A} reports-db\nbatch-0_jobs_worker-${B}.log\n`;
const evidence = [{ name: 'container-names', kind: 'command' as const, command: '', output, durationMs: 0 }];

test.each([
  [`/docker/${A}`, 'the container `reports-db`'],
  [`/system.slice/docker-${A}.scope`, 'the container `reports-db`'],
  [`/machine.slice/libpod-${A}.scope/container`, 'the container `reports-db`'],
  [`/kubepods.slice/kubepods-pod0b9e_41.slice/cri-containerd-${B}.scope`, 'the pod `jobs/batch-0`'],
  [`/docker/${A}/kubepods/burstable/pod0b9e-41/${B}`, 'the pod `jobs/batch-0`'],
  [`/docker/${C}`, 'the container `5f1c5f1c5f1c`'],
  [`/machine.slice/libpod-conmon-${A}.scope`, undefined],
  ['/system.slice/cron.service', undefined],
])('%s is %s', (cgroup, words) => expect(describeContainer(evidence, cgroup)).toBe(words));

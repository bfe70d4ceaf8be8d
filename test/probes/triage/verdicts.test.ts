// Today's probes and rules, on evidence from real faults.
import { expect, test } from 'vitest';
import { factsIn, findingIn, problemsIn, stepIn } from '../../investigate';
import { replay } from '../../playbook/replay';
import { captured } from './captured';

test.each([
  [
    'cpu-quota',
    'cpu-throttled',
    'Waiting for a CPU: quota',
    'echo 100000 100000 | sudo tee /sys/fs/cgroup/pods/shop/db/cpu.max',
  ],
  [
    'cpu-quota-v1',
    'cpu-throttled',
    'Waiting for a CPU: quota',
    'echo 100000 | sudo tee /sys/fs/cgroup/cpu/pods/shop/cpu.cfs_quota_us',
  ],
  ['io-cap-v1', 'slow-storage', 'Disk', "echo '254:0 0' | sudo tee"],
  ['busy-neighbour', 'cpu-contention', 'Waiting for a CPU: neighbours', 'Move the other work'],
  [
    'memory-limit',
    'memory-reclaim',
    'Memory reclaim',
    'echo 256M | sudo tee /sys/fs/cgroup/pods/shop/db/memory.max',
  ],
  [
    'writeback',
    'writeback-throttled',
    'Paused for writeback',
    "echo '254:0 wbps=max' | sudo tee /sys/fs/cgroup/pods/shop/db/io.max",
  ],
  ['io-cap', 'slow-storage', 'Disk', "echo '254:0 rbps=max' | sudo tee /sys/fs/cgroup/pods/shop/db/io.max"],
])('%s gives %s alone, as the widest part of a whole bar', async (name, finding, part, remedy) => {
  const record = await replay('triage', captured(name));
  expect(problemsIn(record)).toEqual([finding]);
  expect(
    findingIn(record, finding)
      .remedies.map(({ code, text }) => code ?? text)
      .join('\n'),
  ).toContain(remedy);

  const { parts } = stepIn(record, 'time').blocks.find((block) => block.kind === 'stack')!;
  expect(parts.toSorted((a, b) => b.value - a.value)[0]?.label).toBe(part);
  expect(parts.reduce((total, { value }) => total + value, 0)).toBeCloseTo(Number(factsIn(record).wallMs));
  expect(findingIn(record, 'own-work').verdict).toBe('ruled-out');
});

test('three processes that queue for two CPUs, under a quota never reached, raise no warning', async () => {
  const record = await replay('triage', captured('parallel-healthy'));
  const { runQueueMs, wallMs, ...facts } = factsIn(record);
  expect(Number(runQueueMs) / Number(wallMs)).toBeGreaterThan(0.5);
  expect(facts).toMatchObject({ parallelWorkers: 2, cpuQuota: 3 });
  expect(problemsIn(record)).toEqual([]);
});

test('a kill stands above the failure that it causes', async () => {
  const record = await replay('triage', captured('oom-kill'));
  expect(problemsIn(record).slice(0, 2)).toEqual(['oom-kill', 'statement-failed']);
  expect(findingIn(record, 'oom-kill').message).toContain('96 MB');
});

test('a small /dev/shm is traced to its call, and gets a size that fits', async () => {
  const record = await replay('shared-memory', captured('small-shm'));
  expect(factsIn(record)).toMatchObject({
    shmSizeBytes: 64 * 1024 * 1024,
    shmNeededMegabytes: 256,
    shmFailedCall: expect.stringMatching(/^fallocate.*ENOSPC/),
  });
  const { lines } = stepIn(record, 'trace').blocks.find((block) => block.kind === 'listing')!;
  expect(lines.filter(({ marked }) => marked)[1]?.text).toContain('dsm_create');
  expect(problemsIn(record)).toEqual(['shm-too-small']);
});

test('threads held by mmap_lock are not taken for a slow disk, and lead to off-cpu', async () => {
  const record = await replay('triage', captured('mmap-lock'));
  expect(findingIn(record, 'kernel-lock-wait')).toMatchObject({ verdict: 'found', playbook: 'off-cpu' });
  expect(findingIn(record, 'slow-storage').verdict).toBe('ruled-out');
});

// Triage and the playbooks that it leads to, against real faults. The scorecard covers every variant's twin too.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Investigation } from '../../src/record/investigation';
import { factsIn, findingIn, problemsIn, stepIn } from '../investigate';
import type { Fault } from '../lab/faults/fault';
import { hideParentCgroups, podLimit } from '../lab/faults/memory';
import { cgroupFile, prepareServer, STATEMENTS } from '../lab/faults/server';
import { during, faultNamed, investigateFault } from '../lab/faults/triage';
import { startGuest, type Guest, type GuestUser } from '../lab/guest';
import type { BootOptions } from '../lab/qemu';

const MB = 1024 * 1024;
const above = (least: number) => expect.toSatisfy((value) => value > least, `above ${least}`);

let guest: Guest;

function useGuest(boot?: BootOptions) {
  beforeAll(async () => {
    guest = await startGuest(boot);
    await prepareServer(guest);
    await guest.run('ln -s /bin/busybox /usr/local/bin/mount');
  });
  afterAll(() => guest?.stop());
}

async function run(playbook: string, fault: Fault, user: GuestUser | 'sql') {
  await fault.settle?.(guest);
  const target = user === 'sql' ? { name: 'sql', db: guest.url } : guest.target(user);
  const record = await investigateFault(playbook, fault, target);
  expect(record.failure).toBeUndefined();
  expect(record.steps.filter(({ status }) => status === 'failed')).toEqual([]);
  return record;
}

function expectFirst(record: Investigation, fault: Fault, facts: object) {
  expect(problemsIn(record)[0], findingIn(record, fault.finding).message).toBe(fault.finding);
  expect(factsIn(record)).toMatchObject(facts);
}

const remedyCodeIn = (record: Investigation, fault: Fault) =>
  findingIn(record, fault.finding).remedies.find(({ code }) => code)?.code ?? '';

/** Pastes the first command, and runs the statement once to fill the cache that the fault emptied. */
async function expectCure(record: Investigation, fault: Fault) {
  await guest.run(remedyCodeIn(record, fault));
  await fault.settle?.(guest);
  if (fault.finding === 'memory-reclaim') await guest.sql(fault.statement);
  const cured = await run('triage', fault, 'plain');
  expect(problemsIn(cured)).not.toContain(fault.finding);
  expect(factsIn(cured).sqlState).toBe('');
}

function testPodLimit(version: 'v1' | 'v2') {
  const fault = podLimit(version);
  test("a pod's memory limit is found from inside its container, and an ample one is ruled out", () =>
    during(hideParentCgroups(guest, version), async () => {
      const found = await during(fault.setUp(guest), () => run('triage', fault, 'sql'));
      expectFirst(found, fault, { memoryShortage: 'limit', memoryLimitBytes: 64 * MB });
      expect(factsIn(found)).not.toHaveProperty('memoryLimitHits');
      const ample = await during(fault.setUpHarmless!(guest), () => run('triage', fault, 'sql'));
      expect(findingIn(ample, fault.finding).verdict).toBe('ruled-out');
    }));
}

async function expectTriageNames(name: string, user: GuestUser | 'sql', facts: object) {
  const fault = faultNamed(name);
  const record = await during(fault.setUp(guest), () => run('triage', fault, user));
  expectFirst(record, fault, facts);
  expect(findingIn(record, fault.finding).playbook).toBe(fault.playbook);
}

describe('cgroup v2', () => {
  useGuest();

  describe.each([
    {
      name: 'cpu-quota',
      facts: { cpuQuota: 0.2, cpuQuotaCgroup: '/sys/fs/cgroup/pods/shop/db' },
      remedy: 'echo 100000 100000 | sudo tee /sys/fs/cgroup/pods/shop/db/cpu.max',
    },
    {
      name: 'busy-neighbour',
      facts: {
        cpuQuota: 0,
        busiestProcesses: expect.arrayContaining([expect.stringContaining('transcode')]),
      },
      remedy: 'echo 1000 | sudo tee /sys/fs/cgroup/pods/cpu.weight /sys/fs/cgroup/pods/shop/cpu.weight',
    },
    {
      name: 'memory-limit',
      facts: { memoryLimitBytes: 64 * MB, refaultBytes: above(20 * MB) },
      remedy: 'M | sudo tee /sys/fs/cgroup/pods/shop/db/memory.max',
    },
    {
      name: 'writeback',
      facts: { dirtyLimitBytes: 8 * MB },
      deeperFacts: { writebackPauses: above(0) },
      remedy: "wbps=max' | sudo tee /sys/fs/cgroup/pods/shop/db/io.max",
    },
    {
      name: 'io-cap',
      facts: { ioCapKey: 'rbps' },
      remedy: "rbps=max' | sudo tee /sys/fs/cgroup/pods/shop/db/io.max",
    },
    {
      name: 'small-shm',
      facts: { sqlState: '53100', shmSizeBytes: 64 * MB },
      deeperFacts: { shmFailedCall: expect.stringMatching(/^fallocate\(.*\/dev\/shm\/PostgreSQL.*ENOSPC/) },
      remedy: 'sudo mount -o remount,size=256M /dev/shm',
    },
    {
      name: 'oom-kill',
      facts: { oomKills: above(0), memoryLimitBytes: 96 * MB },
      deeperFacts: { loggedPostgresKills: above(0) },
      remedy: 'echo 384M | sudo tee /sys/fs/cgroup/pods/shop/db/memory.max',
    },
    { name: 'needless-jit', facts: { jitFunctions: above(0) }, remedy: 'jit' },
  ])('$name', ({ name, facts, deeperFacts = {}, remedy }) => {
    const fault = faultNamed(name);
    const isSql = fault.playbook === 'query-plan';

    test('its harmless twin raises no warning', () =>
      during(fault.setUpHarmless!(guest), async () => {
        expect(problemsIn(await run('triage', fault, 'plain'))).toEqual([]);
        const deeper = await run(fault.playbook, fault, 'root');
        expect(problemsIn(deeper)).toEqual([]);
        expect(findingIn(deeper, fault.finding).verdict).not.toBe('unknown');
      }));

    test(`triage without root names it first, and so does ${fault.playbook}${isSql ? '' : ', and its remedy cures it'}`, () =>
      during(fault.setUp(guest), async () => {
        const triage = await run('triage', fault, 'plain');
        expectFirst(triage, fault, facts);
        expect(findingIn(triage, fault.finding).playbook).toBe(fault.playbook);
        expect(remedyCodeIn(triage, fault)).toContain(remedy);

        const deeper = await run(fault.playbook, fault, 'root');
        expectFirst(deeper, fault, { ...facts, ...deeperFacts });
        if (name === 'small-shm')
          expect(JSON.stringify(stepIn(deeper, 'trace').blocks)).toContain('dsm_create');
        if (!isSql) await expectCure(triage, fault);
      }));
  });

  test.each([
    ['cpu-quota-pod', 'sql', { cpuQuota: 0.5, cpuQuotaCgroup: '/sys/fs/cgroup/pods/shop' }],
    ['held-row-lock', 'plain', { blockerApplication: 'migration', sqlState: '55P03' }],
    ['slow-clock', 'plain', { clocksource: 'hpet' }],
  ] as const)('triage names %s first, as %s', expectTriageNames);

  // The scorecard's parallel scan stands near the threshold, since an emulated page costs more than any real one.
  test("triage names a pod's memory.high first", async () => {
    const fault = { ...faultNamed('memory-limit-pod'), statement: STATEMENTS.scan };
    const record = await during(fault.setUp(guest), () => run('triage', fault, 'plain'));
    expectFirst(record, fault, { memoryLimitFile: '/sys/fs/cgroup/pods/shop/memory.high' });
    expect(findingIn(record, fault.finding).playbook).toBe(fault.playbook);
  });

  testPodLimit('v2');

  test("a lock on another row is in nobody's way", () => {
    const fault = faultNamed('held-row-lock');
    return during(fault.setUpHarmless!(guest), async () => {
      expect(findingIn(await run(fault.playbook, fault, 'plain'), fault.finding).verdict).toBe('ruled-out');
    });
  });
});

describe('cgroup v1', () => {
  useGuest({ cgroup: 'v1' });

  test.each([
    ['cpu-quota-v1', 'plain', { cgroupVersion: 1, cpuQuota: 0.25 }],
    ['memory-limit-v1', 'plain', { memoryLimitBytes: 56 * MB }],
    ['io-cap-v1', 'plain', { ioCapFile: expect.stringContaining('blkio.throttle.read_bps_device') }],
  ] as const)('triage names %s first, as %s', expectTriageNames);

  test('a memory limit with equal swap is found, and its remedy cures it', () => {
    const fault = podLimit('v1');
    return during(fault.setUp(guest), async () => {
      const record = await run('triage', fault, 'plain');
      expectFirst(record, fault, { memoryLimitBytes: 64 * MB, memoryLimitHits: above(0) });
      // The container's own limit would bind next, and the remedy names the pod's.
      await guest.run(`cd ${cgroupFile('v1', 'container', 'memory.stat').replace('memory.stat', '')}
echo -1 >memory.memsw.limit_in_bytes; echo -1 >memory.limit_in_bytes`);
      await expectCure(record, fault);
    });
  });

  testPodLimit('v1');
});

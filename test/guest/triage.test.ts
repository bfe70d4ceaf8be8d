// Triage and the playbooks that it leads to, against real faults. The scorecard covers every variant's twin too.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Investigation } from '../../src/record/investigation';
import { factsIn, findingIn, problemsIn, stepIn } from '../investigate';
import type { Fault } from '../lab/faults/fault';
import { prepareServer, STATEMENTS } from '../lab/faults/server';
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
  expect(problemsIn(record)[0]).toBe(fault.finding);
  expect(factsIn(record)).toMatchObject(facts);
}

const remedyCodeIn = (record: Investigation, fault: Fault) =>
  findingIn(record, fault.finding)
    .remedies.map(({ code }) => code)
    .join('\n');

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
      remedy: 'vm.dirty_bytes=',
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

    test('its harmless twin raises no warning', () =>
      during(fault.setUpHarmless!(guest), async () => {
        expect(problemsIn(await run('triage', fault, 'plain'))).toEqual([]);
        const deeper = await run(fault.playbook, fault, 'root');
        expect(problemsIn(deeper)).toEqual([]);
        expect(findingIn(deeper, fault.finding).verdict).not.toBe('unknown');
      }));

    test(`triage without root names it first, and so does ${fault.playbook}`, () =>
      during(fault.setUp(guest), async () => {
        const triage = await run('triage', fault, 'plain');
        expectFirst(triage, fault, facts);
        expect(findingIn(triage, fault.finding).playbook).toBe(fault.playbook);
        expect(remedyCodeIn(triage, fault)).toContain(remedy);

        const deeper = await run(fault.playbook, fault, 'root');
        expectFirst(deeper, fault, { ...facts, ...deeperFacts });
        if (name === 'small-shm')
          expect(JSON.stringify(stepIn(deeper, 'trace').blocks)).toContain('dsm_create');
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
});

// Kernels, loads and accidents that the lab does not have. Every sample here is constructed in perf's format.
import { describe, expect, test } from 'vitest';
import { parseFoldedStacks } from '../../../src/parsers/folded-stacks';
import { framesThatTellHotspot, signaturesOf } from '../../../src/probes/profile/hotspots';
import { MAX_FOLDED_CHARACTERS } from '../../../src/probes/profile/recording';
import { SampleSummary } from '../../../src/probes/profile/samples';
import { weightOf } from '../../../src/probes/profile/shares';
import { SwitchSummary } from '../../../src/probes/profile/switches';
import { waitOf } from '../../../src/probes/profile/waits';
import { factsIn, findingIn, problemsIn, stepIn } from '../../investigate';
import { clocks, evidence, judge, summarise } from './steps';

/** Kernel functions from the root to the leaf, as perf prints them. */
const framesOf = (stack: string) =>
  stack
    .split(' ')
    .reverse()
    .map((symbol) => `\tffffffff81004271 ${symbol} ([kernel.kallsyms])\n`)
    .join('');
const samples = (count: number, stack: string, process = 'neighbour 90/90') =>
  `${process} 1000 cycles:P: \n${framesOf(stack)}\n`.repeat(count);
const fold = (text: string) => summarise(new SampleSummary({ telling: framesThatTellHotspot }), text);

describe("a host's profile", () => {
  const WORK = 'postgres 70/70 1000 cycles:P: \n\t3d4217 ExecScan+0x7 (/usr/bin/postgres)\n\n'.repeat(400);
  const read = (profile: string, idleSeconds = 0, ...more) =>
    judge('kernel-contention', {
      profile: [
        evidence('cpu-stacks', fold(`# cpus 72\n${clocks(2, idleSeconds)}${WORK}${profile}`)),
        ...more,
      ],
    });

  test('spinning on a lock is a hot spot, even beneath ordinary I/O', async () => {
    const record = await read(
      samples(600, '__x64_sys_pread64 filemap_read native_queued_spin_lock_slowpath'),
    );
    expect(problemsIn(record)).toEqual(['kernel-hotspot']);
    expect(factsIn(record)).toMatchObject({ hotspot: 'pread64', spinlockPercent: 60 });
  });

  test.each([
    'ksys_read vfs_read filemap_read copy_page_to_iter',
    '__x64_sys_sendto tcp_sendmsg _raw_spin_lock',
    '__x64_sys_fadvise64 generic_fadvise force_page_cache_ra xa_load',
  ])('60%% in "%s" is ordinary work', async (stack) => {
    const record = await read(samples(600, stack));
    expect(record.findings.map(({ verdict }) => verdict)).toEqual(Array(3).fill('ruled-out'));
  });

  test('dentry lookups stand above the hot spot that they cause', async () => {
    const record = await read(samples(600, 'SyS_access path_lookupat lookup_fast __d_lookup'));
    expect(problemsIn(record)).toEqual(['dentry-contention', 'kernel-hotspot']);
  });

  test('a large share of almost no work raises nothing', async () => {
    expect(problemsIn(await read(samples(600, '__x64_sys_execve __d_lookup'), 143.9))).toEqual([]);
  });

  test('idle CPUs and the tracer itself are left out', async () => {
    const others = samples(900, 'do_idle intel_idle', 'swapper 0/0') + samples(50, 'ksys_write', 'perf 7/7');
    const record = await read(`# own_pids 8 9\n${others}${samples(50, 'ksys_read', 'sh 9/9')}`);
    expect(factsIn(record).kernelPercent).toBe(0);
  });

  test("with the kernel's names hidden, nothing is ruled out", async () => {
    const record = await read(samples(600, '[unknown]'));
    expect(record.findings.map(({ verdict }) => verdict)).toEqual(Array(3).fill('unknown'));
    expect(findingIn(record, 'kernel-hotspot').message).toContain('kptr_restrict');
  });

  test.each([
    ['57014', 'canceling statement due to statement timeout', 'done'],
    ['22012', 'division by zero', 'unavailable'],
  ])('a statement that ends in %s, %s, leaves the step %s', async (sqlState, message, status) => {
    const record = await read('', 0, evidence('workload', '', { serverError: { sqlState, message } }));
    expect(stepIn(record, 'profile').status).toBe(status);
  });

  test('too many stacks are shortened, and keep their weights and signatures', () => {
    const storm = Array.from({ length: 20_000 }, (_, serial) =>
      samples(1, `__x64_sys_fadvise64 generic_fadvise callee_${serial}`),
    );
    const folded = fold(WORK + storm.join(''));
    const stacks = parseFoldedStacks(folded);
    expect(folded.length).toBeLessThan(MAX_FOLDED_CHARACTERS + 200);
    expect(weightOf(stacks)).toBe(20_400_000);
    expect(weightOf(signaturesOf(stacks).fadvise)).toBe(20_000_000);
  });
});

test.each([
  ['sys_mmap_pgoff vm_mmap_pgoff call_rwsem_down_write_failed rwsem_down_write_failed', 'mmapLock'],
  ['__do_page_fault down_read call_rwsem_down_read_failed rwsem_down_read_failed', 'mmapLock'],
  ['__vm_munmap down_write_killable rwsem_down_write_slowpath', 'mmapLock'],
  ['ext4_buffered_write_iter down_write rwsem_down_write_slowpath', 'kernelLock'],
  ['do_user_addr_fault handle_mm_fault filemap_fault down_read rwsem_down_read_slowpath', 'kernelLock'],
  ['do_user_addr_fault filemap_fault folio_wait_bit_common io_schedule', 'io'],
  ['do_futex futex_wait', 'futex'],
])('a sleep in "%s" is %s', (stack, wait) => {
  expect(waitOf(stack.split(' ').map((symbol) => `${symbol}_[k]`))).toBe(wait);
});

describe('time off the CPU', () => {
  const leaves = (at: number, state: string, stack: string) =>
    `app 70/71 ${at.toFixed(6)}: sched:sched_switch: prev_comm=app prev_pid=71 prev_prio=120 prev_state=${state} ==> next_comm=x\n${framesOf(stack)}\n`;
  const arrives = (at: number) => `app 70/71 ${at.toFixed(6)}: PERF_RECORD_SWITCH IN\n`;
  const weights = (text: string, scope = { pid: 70 as number | undefined, endsIdle: false }) =>
    Object.fromEntries(
      parseFoldedStacks(summarise(new SwitchSummary(scope), clocks(1) + text)).map(({ frames, weight }) => [
        frames.slice(1).join(' '),
        weight,
      ]),
    );
  const TRACE =
    leaves(100, 'D', 'io_schedule schedule __schedule') + arrives(100.6) + leaves(100.7, 'S', 'ep_poll');
  const AWAKE = { '[uninterruptible] io_schedule_[k]': 600_000, '[running]': 100_000 };

  test('a stack weighs the time until its thread ran again, or until the end', () => {
    expect(weights(TRACE)).toEqual({ ...AWAKE, '[sleeping] ep_poll_[k]': 300_000 });
  });

  test("a statement's backend going idle, and a host's sleepers, are left out", () => {
    expect(weights(TRACE, { pid: 70, endsIdle: true })).toEqual(AWAKE);
    expect(weights(TRACE, { pid: undefined, endsIdle: false })).toEqual(AWAKE);
  });

  test('a thread that slept throughout is taken from /proc', () => {
    const notes =
      '# 72/status:Name:\tapp\n# 72/status:State:\tD (disk sleep)\n# 72/stack:[<0>] nfs_wait+0x1/0x9\n';
    expect(weights(notes)).toEqual({ '[uninterruptible] nfs_wait_[k]': 1_000_000 });
  });

  test('lost events do not pass for a long wait', () => {
    const lost = 'app 70/71 100.500000: PERF_RECORD_LOST lost 4096\n';
    expect(weights(leaves(100, 'D', 'io_schedule') + lost + arrives(100.9))).toEqual({
      '[running]': 100_000,
    });
  });
});

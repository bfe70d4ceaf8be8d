// Tells the kernel's ordinary service to a database from work that is a problem in itself.
import type { WeightedStack } from '../../parsers/folded-stacks';
import { isKernelFrame, kernelFrames, symbolOf } from './frames';
import { groupStacks, inKernel, passingThrough } from './shares';

const FADVISE = kernelFrames(String.raw`\w*fadvise\w*`);
/** What WILLNEED does, which a bitmap scan asks for thousands of times. */
const READ_AHEAD = kernelFrames(String.raw`force_page_cache_\w+ page_cache_ra_\w+ __do_page_cache_readahead`);
/** Walking the hash chains and the lists of dentries, and not path lookup as a whole. */
const DENTRY = kernelFrames(String.raw`
  _*d_lookup\w* d_alloc_parallel d_walk lockref_\w+ shrink_dentry_list
  _*fsnotify_(?:update_child|set_children)_dentry_flags`);
/** Only the slow paths: taking a lock that nobody holds is no contention. */
const SPINLOCK = kernelFrames(String.raw`
  \w*queued_(?:spin|read|write)_lock_slowpath osq_lock \w+_spin_on_owner \w+_optimistic_spin __ticket_spin_lock`);
const MEMORY_TROUBLE = kernelFrames(String.raw`
  compact_zone shrink_node shrink_zone shrink_slab migrate_misplaced_\w+ task_numa_work`);
/** Moving data through files and sockets, touching new memory, sleeping and waking. */
const ORDINARY = kernelFrames(String.raw`
  filemap_\w+ generic_file_\w+ generic_perform_write iomap_\w+ _*(?:ext4|xfs|btrfs|zpl|zfs|nfs|jbd2|shmem|ovl)_\w+
  force_page_cache_\w+ page_cache_ra_\w+ vfs_fsync\w* do_writepages wb_workfn _*blk_\w+ submit_bio\w*
  _*sock_\w+ _*(?:tcp|unix|inet)_\w+ net_rx_action _*sys_(?:sendto|recvfrom) pipe_(?:read|write)
  \w*exc_page_fault \w*do_page_fault page_fault do_mem_abort handle_mm_fault
  do_epoll_\w+ ep_poll do_futex _*schedule try_to_wake_up \w*apic_timer_interrupt`);

const SYSTEM_CALL = /^(?:__(?:x64|arm64|ia32|do|se)_|do_|k)?[sS]y[sS]_(\w+)_\[k\]$/;
const PAGE_FAULT = kernelFrames(String.raw`\w*page_fault do_mem_abort`);
/** What every kernel thread and interrupt passes through on the way to its real work. */
const PLUMBING = kernelFrames(String.raw`
  ret_from_fork\w* kthread worker_thread process_(?:one|scheduled)_works? smpboot_thread_fn run_ksoftirqd
  entry_SYS\w+ do_syscall_64 x64_sys_call \w*syscall_(?:enter|exit|return)\w* \w*exit_to_user\w* el0\w+ do_el0_svc invoke_syscall
  \w*start_kernel x86_64_start_\w+ \w*rest_init
  secondary_startup\w* common_startup_64 start_secondary cpu_startup_entry do_idle \w*cpuidle\w* default_idle\w* \w+_safe_halt
  asm_\w+ \w*sysvec_\w+ common_interrupt _*irq_exit\w* __do_softirq handle_softirqs \w+_thunk\w* \[\w+\]`);

const SIGNS = [FADVISE, READ_AHEAD, DENTRY, SPINLOCK, MEMORY_TROUBLE];

function workFrame(frames: readonly string[]): string | undefined {
  return (
    frames.find((frame) => SYSTEM_CALL.test(frame) || PAGE_FAULT.test(frame)) ??
    frames.find((frame) => isKernelFrame(frame) && !PLUMBING.test(frame))
  );
}

/** Why the kernel was running: a system call, a page fault, or a kernel thread's job. */
export function kernelWorkOf(frames: readonly string[]): string | undefined {
  const frame = workFrame(frames);
  if (frame === undefined) return undefined;
  return PAGE_FAULT.test(frame) ? 'page faults' : (SYSTEM_CALL.exec(frame)?.[1] ?? symbolOf(frame));
}

export function framesThatTellHotspot(frames: readonly string[]): string[] {
  const telling = [
    workFrame(frames),
    ...[...SIGNS, ORDINARY].map((sign) => frames.find((frame) => sign.test(frame))),
  ];
  return frames.filter((frame) => telling.includes(frame));
}

export interface Signatures {
  fadvise: WeightedStack[];
  dentry: WeightedStack[];
  spinlock: WeightedStack[];
  /** The costliest kind of kernel work that is not ordinary. */
  hotspot: WeightedStack[];
}

export function signaturesOf(stacks: readonly WeightedStack[]): Signatures {
  const kernel = inKernel(stacks);
  const readingAhead = new Set(passingThrough(kernel, READ_AHEAD));
  const fadvise = passingThrough(kernel, FADVISE).filter((stack) => !readingAhead.has(stack));
  const dentry = passingThrough(kernel, DENTRY);
  const spinlock = passingThrough(kernel, SPINLOCK);
  const suspect = new Set([...fadvise, ...dentry, ...spinlock, ...passingThrough(kernel, MEMORY_TROUBLE)]);
  const ordinary = new Set(passingThrough(kernel, ORDINARY));
  const unusual = kernel.filter((stack) => suspect.has(stack) || !ordinary.has(stack));
  return { fadvise, dentry, spinlock, hotspot: groupStacks(unusual, kernelWorkOf)[0]?.stacks ?? [] };
}

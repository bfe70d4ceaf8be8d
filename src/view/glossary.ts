// Words that an application developer may be meeting for the first time.

/** A pattern of whole words, in any case, and what they mean. */
const ENTRIES: [pattern: string, meaning: string][] = [
  [
    'vDSO',
    'A little kernel code mapped into every process, so that it can read the clock without a system call.',
  ],
  [
    'clock ?sources?',
    'The hardware counter that the kernel has chosen for telling the time. Some take nanoseconds to read, others microseconds.',
  ],
  ['TSC', 'The time stamp counter: a clock inside an x86 CPU, and the cheapest one to read.'],
  [
    'HPET',
    'The high precision event timer: a clock outside the CPU. Each read needs a system call and a slow trip to the device.',
  ],
  ['acpi_pm', "The motherboard's power management timer: the kernel's slow clock of last resort."],
  ['kvm-clock', 'The clock that KVM offers its guests. It is fast when the host vouches for a stable TSC.'],
  [
    'arch_timer',
    'The clock inside an arm64 CPU, which is cheap to read unless the kernel works around a flaw in it.',
  ],
  [
    'clock_gettime',
    'The function that tells the time. EXPLAIN ANALYZE calls it twice for each row of each node.',
  ],
  [
    'pg_test_timing',
    'A program that comes with PostgreSQL. It reads the clock in a loop, to show what one read costs.',
  ],
  ['watchdog', 'A kernel check that compares two clocks, and stops using one that seems to drift.'],
  [
    'system calls?|syscalls?',
    'A request from a program to the kernel. Crossing into the kernel and back costs far more than a function call.',
  ],
  ['PLT', 'The procedure linkage table: stubs through which a program calls functions in shared libraries.'],
  ['g?libc', 'The C library, through which programs reach most services of the kernel.'],
  [
    'uprobes?',
    'A breakpoint that the kernel puts in a program or library, to count or trace a function while it runs.',
  ],
  ['tracepoints?', 'A named place in the kernel where a tracer can count or record events.'],
  ['perf', "Linux's profiler. It counts events, or samples stacks, in one process or the whole machine."],
  [
    'strace',
    'A tool that stops a process at each system call to log it. The process runs much slower meanwhile.',
  ],
  [
    'gdb',
    'The GNU debugger. It can also show the machine instructions in a program file, without running it.',
  ],
  ['disassembl(?:y|es?|ed)', "A program's machine instructions, written out so that a person can read them."],
  ['seccomp', 'A filter on the system calls that a process may make. Containers have one by default.'],
  ['dmesg', "The kernel's log of recent messages."],
  ['sysctl', 'A kernel setting, or the command that reads and changes one.'],
  ['backends?', 'The PostgreSQL server process that serves one connection.'],
  ['postmaster', "PostgreSQL's first process, which starts all the others."],
  [
    'wait events?',
    'The name that PostgreSQL gives to whatever a backend is waiting for, such as a lock or a read.',
  ],
  ['LWLocks?', 'A short-lived lock with which PostgreSQL guards its shared memory.'],
  [
    'JIT',
    'Just-in-time compilation: PostgreSQL turns parts of a query into machine code first, which pays off only in long queries.',
  ],
  ['WAL', 'The write-ahead log, where PostgreSQL records each change before it writes the data files.'],
  ['checkpoints?', 'The moment at which PostgreSQL has written all its changed pages to disk.'],
  ['work_mem', 'The memory that one sort or hash may use before it spills to temporary files.'],
  ['shared_buffers', "PostgreSQL's own cache of table and index pages, shared by all backends."],
  ['parallel workers?', 'Extra processes that PostgreSQL starts to share the work of one query.'],
  ['sequential scans?', 'Reading a whole table from start to end, without an index.'],
  ['nested loops?', 'A join that runs its inner side once for each row of its outer side.'],
  [
    'heap fetch(?:es)?',
    'A visit to the table during an index-only scan, needed where a page has changed since the last vacuum.',
  ],
  [
    'lossy bitmaps?',
    'A bitmap that outgrew work_mem and remembers only pages, so that every row on them is checked again.',
  ],
  ['subplans?', 'The plan of a subquery, which may run once for each row of the query around it.'],
  ['SQLSTATE', 'The five-character code of a PostgreSQL error, which is the same in every language.'],
  [
    'idle in transaction',
    'A session that began a transaction and now waits for its client, holding its locks meanwhile.',
  ],
  [
    'prepared transactions?',
    'A transaction that waits for the second phase of its commit. It keeps its locks with no session behind it.',
  ],
  ['tmpfs', 'A file system that keeps its files in memory, up to a set size.'],
  ['self times?', 'The time spent in a plan node or function itself, without what it calls.'],
  [
    '/dev/shm',
    'A file system held in memory, through which parallel workers share data. Containers often get only 64 MB of it.',
  ],
  [
    'ENOSPC',
    'The error for "no space left on device". It also means that a memory file system such as /dev/shm is full.',
  ],
  [
    'cgroups?|control groups?',
    "A group of processes whose CPU, memory and I/O the kernel counts and limits together. A container's limits are those of its cgroup.",
  ],
  [
    'CPU quota',
    'The CPU time that a cgroup may use in each period. Once it is spent, its processes wait, even if CPUs are idle.',
  ],
  ['throttl(?:ed|ing)', 'Made to wait by the kernel, for having reached a limit on CPU time or on writing.'],
  ['schedulers?', 'The part of the kernel that decides which process runs on which CPU, and when.'],
  ['wall(?:-clock)? time', 'Time as a clock on the wall shows it: working and waiting together.'],
  [
    'kernel (?:CPU|time)',
    "CPU time that the kernel spends on a process's behalf, in system calls and page faults.",
  ],
  ['user (?:CPU|time)', "CPU time spent in the program's own code and its libraries."],
  [
    'hardware counters?',
    'Registers in which the CPU counts events such as cache misses. Most virtual machines hide them.',
  ],
  ['KVM', 'The hypervisor built into Linux, on which most clouds run.'],
  ['burstable', 'A cloud instance that runs at full speed only while it has CPU credits left.'],
  ['kubelet', 'The Kubernetes agent on each node, which starts pods and sets their limits.'],
  ['run[- ]queues?', 'Where a process that is ready to run waits for its turn on a CPU.'],
  ['context switch(?:es)?', 'A CPU setting one process aside to run another.'],
  ['CPU migrations?', 'The scheduler moving a process to another CPU, whose caches do not hold its data.'],
  ['hypervisors?', 'The software that runs virtual machines and shares the real CPUs among them.'],
  [
    'steal(?: time)?',
    'Time in which a virtual machine was ready to run, but the hypervisor gave the real CPU to something else.',
  ],
  [
    'vCPUs?',
    "A virtual machine's CPU. To the host it is a thread, which can be made to wait like any other.",
  ],
  ['VM exits?|kvm_exit', 'The CPU leaving a virtual machine so that the hypervisor can deal with something.'],
  [
    'pause[- ]loop exit(?:s|ing)?|ple_gap',
    'A CPU feature that hands control to the hypervisor when a guest seems to be spinning on a lock.',
  ],
  [
    'mitigations?',
    'Extra work that the kernel does, mostly at system calls, to guard against flaws in the CPU.',
  ],
  [
    'MDS',
    'Microarchitectural data sampling: CPU flaws that are mitigated by clearing internal buffers on leaving the kernel.',
  ],
  [
    'K?PTI',
    'Page table isolation: the mitigation for Meltdown, which swaps page tables at every system call.',
  ],
  [
    'IBRS',
    "Indirect branch restricted speculation: a mitigation for Spectre that limits the CPU's guessing in the kernel.",
  ],
  ['microcode', "The CPU's own firmware. An update can add mitigations, or make them cheaper."],
  ['verw', "The x86 instruction that the kernel uses to clear the CPU's internal buffers."],
  [
    'd?TLBs?',
    "The CPU's small cache of translations from virtual to physical addresses. A miss means a walk through the page tables.",
  ],
  [
    'page tables?',
    "The kernel's map from a process's addresses to physical memory. Each backend needs its own for shared memory.",
  ],
  [
    'transparent huge pages?|THP',
    'Huge pages that the kernel assembles by itself. A process can stall while it finds the room.',
  ],
  [
    'huge pages?',
    'Memory pages of 2 MB or more instead of 4 kB, which need fewer TLB entries and smaller page tables.',
  ],
  [
    'last-level cache|LLC',
    "The CPU's largest cache, shared by its cores. A miss there goes out to main memory.",
  ],
  [
    'page faults?',
    'A process touching memory that is not mapped yet. A major fault must also wait for the disk.',
  ],
  ['mmap|munmap', "The system calls that map memory or a file into a process's addresses, and unmap it."],
  [
    'swap(?:ping)?',
    'Disk space to which the kernel moves memory that does not fit. Touching that memory again waits for the disk.',
  ],
  ['fsync', 'The system call that waits until the changes to a file are safely on disk.'],
  [
    'balance_dirty_pages',
    'The kernel function that pauses a writing process while too many pages wait for the disk.',
  ],
  ['page cache', 'File contents that the kernel keeps in memory.'],
  ['dirty pages?', 'Changed file contents that are still only in memory.'],
  [
    'writeback',
    'The kernel writing dirty pages to disk. When it falls behind, it pauses the processes that write.',
  ],
  [
    'reclaim',
    'The kernel freeing memory by dropping cached files or swapping. A process that needs memory may have to do this work itself.',
  ],
  [
    'refaults?',
    'Reading back a page that was evicted a short while ago: a sign that memory is too small for the work.',
  ],
  [
    'PSI|pressure stall information',
    "The kernel's account of the time that processes spent stalled on CPU, memory or I/O.",
  ],
  ['OOM(?: kill(?:er|s)?)?', 'Out of memory: when reclaim fails, the kernel kills a process to make room.'],
  ['NUMA', 'A design in which each CPU socket has memory of its own, and reaches the rest more slowly.'],
  [
    '(?:posix_)?fadvise',
    'A system call that tells the kernel how a file will be used. With DONTNEED, it evicts the file from the page cache.',
  ],
  ['dentry|dentries', "An entry in the kernel's cache of file names, which all containers on a host share."],
  ['spinlocks?', 'A lock whose waiters keep a CPU busy instead of sleeping.'],
  ['futex(?:es)?', 'The system call with which a thread sleeps until a lock in its program is free.'],
  [
    'mmap_lock|mmap_sem',
    "The lock on a process's memory map. All its threads share it, so one that maps memory can hold up the rest.",
  ],
  [
    'off-CPU',
    'Time that a thread spends not running: blocked on a lock, on I/O, or asleep. A CPU profile cannot see it.',
  ],
  [
    'state D|uninterruptible sleep',
    'The state of a thread that is waiting inside the kernel, usually for a disk or a kernel lock.',
  ],
  [
    'flame graphs?',
    'Call stacks drawn as a pile: each function sits on its caller, and is as wide as its share of the total.',
  ],
];

const TERMS = new RegExp(
  `(?<![\\w/.-])(?:${ENTRIES.map(([pattern]) => `(${pattern})`).join('|')})(?![\\w/]|\\.\\w)`,
  'gi',
);

interface Term {
  start: number;
  end: number;
  meaning: string;
}

export function termsIn(text: string): Term[] {
  return [...text.matchAll(TERMS)].flatMap(({ 0: words, index, ...groups }) => {
    const entry = ENTRIES.find((_, position) => groups[position + 1] !== undefined);
    return entry ? { start: index, end: index + words.length, meaning: entry[1] } : [];
  });
}

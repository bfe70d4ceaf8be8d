number: 10
title: More threads, and no faster
symptom: >-
  A service scans a file that is wholly in memory, with eight threads. Adding threads did not make it faster, and the CPUs
  are not full. An older build, the twin, keeps them busy.

stages:
  - ask: Eight threads have work, and two CPUs are not full. What state will you find the threads in?
    choices:
      - text: R, running or waiting for a CPU
        because: That is what eight busy threads on two CPUs should show, and the twin does. But then no CPU would be idle.
      - text: S, asleep
        because: A thread that waits for one of the program's own locks sleeps like this, so it is a good guess.
      - text: D, in uninterruptible sleep
        right: mmapLockPercent > 30
        because: They are blocked inside the kernel.
    step: states
    show: [States of its]

  - ask: State D is often called "disk wait", but the file is in memory. How do you learn what they wait for?
    choices:
      - text: A CPU profile
        because: It is the first tool for any slow program. But it samples only running threads, and these are not running.
      - text: '`iostat`'
        because: D does mostly mean I/O. It would show an idle disk, and leave you where you are.
      - text: Record each thread's stack as it leaves the CPU
        right: true
        because: The scheduler's `sched_switch` event gives the place and the length of every wait. It is costly, so keep it short.
    step: stacks
    show: [Time off the CPU]
    takeaway: In this flame graph, width is time spent blocked. The widest tower ends in `rwsem_down`, a wait for a read-write lock in the kernel.

  - ask: The waits stand on page faults, `mmap` and `munmap`. What do the threads all share?
    choices:
      - text: A lock on the file
        because: They do read one file. But readers of cached pages do not exclude each other.
      - text: The lock on their address space
        right: longestWait == 'mmap_lock'
        because: A process has one, `mmap_lock`. Mapping and unmapping take it alone, and other threads' page faults wait.
    step: stacks
    heading: How much does it cost?
    show: [Blocked on mmap_lock, Time of all threads]
    takeaway: On average ${count(mmapLockWaiters)} threads were waiting for it. The twin reads the file with `pread`, which needs no such lock.

moral: >-
  A profile of the CPU cannot see waiting. When CPUs are idle and work is slow, record the time off them. This follows an
  investigation by Alex Reece at MemSQL, where going back to `read` nearly doubled throughput.

number: 9
title: Every benchmark passes
symptom: >-
  Queries on one Kubernetes node have become sluggish. The database's limits are generous, and benchmarks of CPU, disk and
  memory all pass. A twin node runs the same pods, with one flag set differently in one of them.

stages:
  - ask: Each resource passes its benchmark. What do containers share that no limit divides?
    choices:
      - text: The network
        because: It is shared, and often blamed. But this query sends one row.
      - text: The kernel
        right: true
        because: Limits divide CPU time and memory. The kernel's locks, lists and caches belong to everyone.
      - text: Nothing. That is the point of containers
        because: They look like small machines from inside. They are only processes with a restricted view.

  - ask: How do you see what the kernel is doing, for everyone?
    choices:
      - text: '`strace` on the backend'
        because: It shows that process's own calls. The culprit may be a process that you have never heard of.
      - text: '`perf record -a -g` on both nodes, and compare'
        right: true
        because: It samples every CPU's stack. What is wide on one node and absent on the other is your lead.
      - text: '`top`'
        because: It can show that kernel time is high, but not what that time is spent on.
    step: profile
    show: [What the kernel was asked, CPU time of the whole host]
    takeaway: >-
      Follow the widest tower down to the system call at its foot. `fadvise` and all that it calls take
      ${percent(fadvisePercent)} of the busy time, though no single function in it stands out.

  - ask: PostgreSQL calls `posix_fadvise` too, to read ahead. Is the database doing this to itself?
    choices:
      - text: Yes. Lower `effective_io_concurrency`
        because: A bitmap scan does make thousands of such calls. They ask for pages to be loaded, and are harmless.
      - text: Look at who makes the calls, and with which advice
        right: true
        because: The same call can ask the kernel to load pages or to drop them. Only `DONTNEED` drops them.
    step: fadvise
    takeaway: There are ${count(dontneedCallsPerSecond)} `DONTNEED` calls a second here, and ${count(healthyDontneedCallsPerSecond)} on the twin.

  - ask: What kind of program would tell the kernel to drop a file's pages thousands of times a second?
    choices:
      - text: A backup
        because: Backups do, to spare the cache. But once for each large block, and not all day.
      - text: A logging library, after each line
        right: fadviseProcess.contains('log-writer')
        because: It means well, since nobody will read the log soon. But each call starts a write and takes shared locks.
    step: profile
    heading: Who is it?
    show: [Who used the busy time]
    takeaway: It is ${fadviseProcess}, in `${fadviseCgroup}`.

moral: >-
  When every resource is healthy and everything is slow, profile the whole machine beside a healthy one. This follows a
  case at ThoughtSpot, where the library was glog, and the cure was `--drop_log_memory=false`.

# yaml-language-server: $schema=playbook.schema.json
id: off-cpu
title: Time off the CPU
summary: Finds out what a query or a process waits for while it is not running, down to the kernel function it sleeps in.
subjects: [statement, backend, process, host]

steps:
  - id: states
    question: Is it working, or waiting?
    why: >-
      A CPU profile shows only the time spent running. When something is slow and the CPUs are half idle, the
      answer lies in the rest. Thread states are free to read, so they come before any tracing.
    probe: wall-time
    with: { show: threads }
    howToRead: >-
      A thread in state R runs or is ready to. In S it sleeps until an event, such as a lock being released. In D
      the kernel holds it, for a disk or for one of its own locks. Much D with an idle disk points to a kernel lock.

  - id: stacks
    question: Where does it sleep, and for how long?
    why: >-
      Each time a thread leaves its CPU, the scheduler can note its stack, and later when it came back. That
      costs something on every switch, so the trace lasts 3 seconds at most.
    probe: off-cpu-profile
    howToRead: >-
      Width is time off the CPU, summed over threads, and includes queueing for a CPU after the wake-up. The last
      functions of a wide tower name the wait. `rwsem_down` after `mmap`, `munmap` or a page fault is mmap_lock,
      `io_schedule` is the disk, and `ProcSleep` is a PostgreSQL lock. Idle threads make wide towers too, and do no
      harm. Tracing slows the subject, and a statement runs without parallel workers, so trust shares and not times.

rules:
  - id: mmap-lock-contention
    title: Queueing for mmap_lock
    when: mmapLockPercent >= 10 && mmapLockWaiters >= 0.1
    costMs: wallMs * mmapLockPercent / 100
    headline: Threads are blocked on mmap_lock ${percent(mmapLockPercent)} of the time
    message:
      - 'While they had work to do, threads spent ${percent(mmapLockPercent)} of their time blocked on `mmap_lock` (healthy: under 1%).'
      - On average ${count(mmapLockWaiters)} were waiting at once, most of all in ${mmapLockProcess}.
      - Its cgroup is `${mmapLockCgroup}`.
      - >-
        A process has one such lock, called `mmap_sem` before Linux 5.8. Every `mmap` and `munmap` takes it alone,
        and holds up the other threads' page faults, so more threads or CPUs do not help.
    ruledOut:
      - Threads spent ${percent(mmapLockPercent)} of their waking time blocked on `mmap_lock`.
      - when: offCpuPercent >= 10
        text: 'They were off the CPU for ${percent(offCpuPercent)} of the trace. The longest wait: ${longestWait}.'
    remedies:
      - label: In the program
        text: >-
          Read files with `pread`, or map each file once and keep the mapping. Failing that, use several
          processes in place of threads: each has a lock of its own.
      - label: In its environment
        text: >-
          If the flame graph shows `malloc` or `free` calling `mmap`, have glibc keep blocks of up to 32 MB instead of
          mapping each afresh, at the price of memory that is returned later. Restart that program with these variables;
          in a container or a pod, add them to its definition. From Linux 6.4, most page faults no longer need the lock.
        code: export MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456
      - label: Under a CPU limit
        text: Check its CPU quota too, with the playbook `cpu-scheduling`. A thread that is throttled keeps the lock meanwhile.

  - id: lock-wait
    title: Waiting for a lock
    when: sqlState in ['55P03', '40P01'] || (lockWaitMs >= 50 && lockWaitMs >= 0.2 * wallMs)
    costMs: lockWaitMs
    explains: [statement-failed]
    headline:
      - Blocked for ${ms(lockWaitMs)} by PID ${blockerPid} (${blockerState})
      - Blocked by a lock for ${ms(lockWaitMs)}
    message:
      - Of ${ms(wallMs)}, ${subjectName} spent ${ms(lockWaitMs)} waiting for a lock.
      - It asked for ${lockName}.
      - PID ${blockerPid} is in the way, and is ${blockerState}.
      - Its application is `${blockerApplication}`.
      - Its transaction began ${ms(blockerAgeMs)} ago.
      - when: sqlState != ''
        text: 'The statement gave up: ${errorMessage}.'
    ruledOut: Waiting for PostgreSQL's locks took ${ms(lockWaitMs)} of ${ms(wallMs)}.
    remedies:
      - when: measured(blockerTransactionStart) && measured(blockerRole)
        label: Now
        text: >-
          Ending the session of PID ${blockerPid} loses all that its open transaction has written, and its
          application gets an error. So first ask its owner to commit or roll back. Failing that, the statement below
          ends it, and does nothing once that transaction is over.
        code: |-
          SELECT pid, pg_terminate_backend(pid) FROM pg_stat_activity
          WHERE pid = ${blockerPid} AND xact_start = '${blockerTransactionStart}';
      - when: measured(blockerIdleSince)
        label: Now
        text: >-
          Ending the session of PID ${blockerPid} loses its advisory locks, which may guard work that its application
          is still doing. So first ask its owner to unlock. Failing that, the statement below ends it, and does nothing
          if the session has been used since.
        code: |-
          SELECT pid, pg_terminate_backend(pid) FROM pg_stat_activity
          WHERE pid = ${blockerPid} AND state_change = '${blockerIdleSince}';
      - when: blockerState == 'hidden from this role'
        label: Now
        text: >-
          Have the owner of PID ${blockerPid} commit or roll back. To see its transaction, and a safe way to end it,
          run again as a role that has `pg_read_all_stats`.
      - when: blockerPid == 0
        label: Now
        text: A prepared transaction holds the lock. Find it, then end it with `COMMIT PREPARED` or `ROLLBACK PREPARED`.
        code: SELECT gid, prepared, owner FROM pg_prepared_xacts;
      - when: blockerState.startsWith('idle in transaction') && measured(blockerRole)
        label: For good
        text: >-
          The blocker does nothing while it holds its locks. Commit sooner in the application. The
          setting below ends this role's new sessions when they idle in a transaction for a minute, which loses that
          transaction's work.
        code: ALTER ROLE ${blockerRole} SET idle_in_transaction_session_timeout = '1min';
      - label: In migrations
        text: Keep transactions short. A schema change that waits for a lock makes everyone queue behind it, so start it with this, and retry when it gives up.
        code: SET lock_timeout = '2s';

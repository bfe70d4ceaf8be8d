number: 1
title: The query that slows down when you watch
symptom: >-
  A colleague wants to know why this query is slow. In the application it seems fine, but EXPLAIN ANALYZE says
  ${ms(timingOnMs)}, where an identical server says ${ms(healthyTimingOnMs)}. Both are virtual machines, and the plans
  are the same.

stages:
  - ask: The plans are the same, and only EXPLAIN ANALYZE seems slow. What would you try first?
    choices:
      - text: Run ANALYZE, in case the statistics are stale
        because: That is the usual cure for a bad plan. But the plans are the same, and this query reads no table.
      - text: Compare EXPLAIN ANALYZE with `TIMING ON` and with `TIMING OFF`
        right: true
        because: The two differ only in whether each row is timed. If they disagree, measuring is itself the cost.
      - text: Raise `work_mem`
        because: Memory helps a sort or a hash that spills to disk. Nothing says so far that anything spills.
    step: overhead
    show: [TIMING ON, Median]
    takeaway: >-
      Timing makes this query ${times(overheadRatio)} slower here, and ${times(healthyOverheadRatio)} on the twin. So
      the stopwatch is never free, but here it costs far more. A ratio alone convicts nothing: next, make a guess that
      predicts a number.

  - ask: To time 10,000 rows, about how often does PostgreSQL read the clock?
    choices:
      - text: Twice, at the start and at the end
        because: That is how `TIMING OFF` gets the total. A time for each node needs more, since nodes take turns row by row.
      - text: 10,000 times
        because: Once a row is close. But a duration needs two readings.
      - text: 20,000 times
        right: predictedClockReads > 19000 && predictedClockReads < 21000
        because: A node reads the clock on the way in and on the way out, for every row that it returns.
    step: predict
    takeaway: If the clock is to blame, ${count(predictedClockReads)} times the cost of one read must come near the ${ms(overheadMs)} that timing adds.

  - ask: '"Clocks are just slow in a virtual machine," says your colleague. Both servers are VMs. What will `pg_test_timing` show?'
    choices:
      - text: Both are slow. It is the VM
        because: >-
          It is tempting because it is often half true, and it ends the search. But a cause that both servers share
          cannot explain a difference between them.
      - text: This server is slow, and its twin is not
        right: clockIsSlow && !healthyClockIsSlow
        because: A healthy VM reads the clock about as fast as bare metal. Something else is different here.
      - text: Both are fast
        because: Then the guess would be dead, which would be worth knowing too. That is why you measure.
    step: clock-cost
    show: ['One read, by']
    excerpts:
      - evidence: pg_test_timing
        mark: { loop time: The cost of one read }
    takeaway: >-
      One read takes ${ns(clockReadNs)} here, and ${ns(healthyClockReadNs)} on the twin. That comes to
      ${ms(clockCostMs)} for the query, so the clock is the cause, and "it is the VM" is not.

  - ask: >-
      The kernel keeps the time, and a program asks the kernel through system calls. How many clock system calls will
      `perf` count for this query on the healthy twin?
    choices:
      - text: About 20,000, each of them quick
        because: Nearly everyone expects this, as the expert in the real story did. It follows from all that you know so far.
      - text: About 10,000
        because: You might hope that two reads share a call. They do not.
      - text: None
        right: healthyClockSyscalls == 0
        because: None at all, while this server makes ${count(clockSyscalls)}. The twin reads the clock without entering the kernel.
    step: syscalls
    show: [Clock system calls]
    excerpts:
      - evidence: perf
        context: 0
        mark:
          sys_enter_clock_gettime: The count comes first
          sys_enter_sendto: A control, which shows that perf watched the right process
    takeaway: A zero that surprises you is the best clue there is. Either the count is wrong, or something that you believe is.

  - ask: The twin makes no clock system calls. How do you check that its PostgreSQL really asks for the time?
    choices:
      - text: Run `strace`
        because: A second tool feels like a second opinion. But strace sees only system calls too, so it would show the same zero.
      - text: Read PostgreSQL's source
        because: The source offers several ways to read a clock. It does not say which one this build was compiled with.
      - text: Disassemble the function that starts a node's timer
        right: true
        because: The machine code is what runs. gdb reads it from the file, without touching the server.
    step: disassembly
    takeaway: >-
      Both servers run the same code, and it does ask: it calls `clock_gettime` in libc, through the PLT. A call to libc
      need not be a system call.

  - ask: Now count the calls to libc's `clock_gettime`. What will the two servers show?
    choices:
      - text: About 20,000 on both
        right: libcClockCalls > 19000 && healthyLibcClockCalls > 19000
        because: The same code makes the same calls. The servers differ in what happens below libc.
      - text: About 20,000 here, and none on the twin
        because: That would repeat the last count. But you have just seen the call in the twin's code.
      - text: None on either
        because: The compiler could have inlined it, but the disassembly showed a real call.
    step: libc-calls
    takeaway: >-
      There is the missing piece. The kernel lends every process a little code, the vDSO, that tells the time without a
      system call. On the twin it answers every read. Here it hands each one to the kernel.

  - ask: Why would the vDSO give up on this server?
    choices:
      - text: The kernel uses a clock that only the kernel may read
        right: clocksource != healthyClocksource
        because: The vDSO runs inside the process, so it can read only a clock that a process can reach.
      - text: PostgreSQL was built without vDSO support
        because: It sounds like a build option. But the vDSO belongs to the kernel and libc, and the binaries are the same.
      - text: The server is too busy
        because: Load can make each call slower. It cannot turn a function call into a system call.
    step: clocksource
    takeaway: >-
      The twin uses `${healthyClocksource}`, a counter inside the CPU. This server uses `${clocksource}`, a chip that a VM
      has to emulate.

  - ask: Nobody chose that clocksource. Where would you learn why it is in use?
    choices:
      - text: In PostgreSQL's log
        because: It is the first log that a database's user reads. But PostgreSQL never learns that the clock changed.
      - text: In `/sys`
        because: That has just told you which clock is in use. It keeps no history.
      - text: In the kernel's log, with `dmesg`
        right: true
        because: The kernel made the change, and it says why when it does.
    step: kernel-log
    takeaway: >-
      The kernel's watchdog saw `${demotedClocksource}` drift against another clock, and dropped it until the next boot. On a
      laptop, waking from sleep can be enough.

moral: >-
  The query was never slow: its stopwatch was. "It is the VM" fitted the symptom and was wrong, and the zero that
  fitted nothing led to the answer. Test each guess with a number. This follows an investigation by Felix Geisendörfer
  on Docker for Mac, where the factor was about sixty.

# yaml-language-server: $schema=playbook.schema.json
id: explain-overhead
title: EXPLAIN overhead and the clock
summary: Finds out whether EXPLAIN ANALYZE is slower than the query itself, and whether the kernel's clock is to blame.

steps:
  - id: overhead
    question: Does measuring slow the query?
    why: >-
      EXPLAIN ANALYZE times every row of every plan node. If that costs more than the work, its figures
      describe the stopwatch and not the query.
    probe: explain-overhead
    howToRead: >-
      Compare `TIMING ON` with `TIMING OFF`: they differ only in reading the clock. The ratio alone convicts
      nothing, since a healthy host nearly doubles a query of many cheap rows. The next steps test the guess.

  - id: predict
    question: How often should the clock be read?
    why: A guess that predicts a number can be proved wrong. Later steps count the real reads against this one.
    probe: predicted-clock-reads
    howToRead: >-
      A node is called once for each row, and once more to learn that none is left. Each call reads the clock
      on the way in and on the way out. So the overhead follows rows, not work.

  - id: clock-cost
    question: What does one read of the clock cost?
    why: The number of reads times the cost of one should come close to the overhead. If it does, the clock is the cause.
    probe: clock-cost
    with: { method: sql-first }
    howToRead: >-
      Tens of nanoseconds is healthy, in a virtual machine too. From 400 ns the clock is slow. What the reads
      do not explain is PostgreSQL's own bookkeeping, and noise.

  - id: syscalls
    question: Does each read enter the kernel?
    why: A system call costs many times an ordinary one, so it is the first suspect for a slow read.
    probe: clock-syscalls
    howToRead: >-
      A count near the prediction means that every read is a system call. Zero is healthy, and should surprise
      you: where did the reads go? The traced run is slower, so its time is not used.

  - id: disassembly
    question: What does PostgreSQL's code really call?
    why: When a count surprises you, check the assumption behind it. The machine code shows what was compiled.
    probe: clock-disassembly
    howToRead: >-
      The marked line is no `syscall` instruction. It calls libc, through the PLT or a pointer that the loader
      fills in, and libc decides whether the kernel is needed.

  - id: libc-calls
    question: How often does it call libc?
    why: Counting the same reads one layer up shows where they are answered.
    probe: libc-clock-calls
    howToRead: >-
      The vDSO is a little code that the kernel lends to every process, to tell the time without a system call.
      The gap between the two counts is its work. Planning and setting up add a few reads to the prediction.

  - id: clocksource
    question: Which clock does the kernel use?
    why: The vDSO works only with a clocksource that a process may read by itself.
    probe: clocksource
    howToRead: >-
      `tsc` is a counter inside the CPU. `hpet` and `acpi_pm` are chips that only the kernel can read, and in a
      virtual machine each read leaves the guest as well. `kvm-clock` and `xen` can be fast or slow: trust the
      measurement over the name.

  - id: kernel-log
    question: When and why did the clock change?
    why: >-
      A watchdog in the kernel compares its clocks, and drops one that drifts. A laptop's sleep or a paused
      virtual machine can be enough.
    probe: clocksource-log
    howToRead: >-
      Look for "unstable", and for the switch that follows it. A switch with no complaint before it is the normal
      choice at boot, or somebody's own.

  - id: platform
    question: What does this host run on?
    why: The cure for a slow clock differs from one platform to the next. The verdict gives the one that fits.
    probe: platform
    with: { deployment: false }
    howToRead: A container has no clock of its own. It uses its host's kernel, so any cure belongs there.

rules:
  - id: slow-clock
    title: Slow clock
    when: clockIsSlow
    mattersWhen: clockCostPercent >= 10 && clockCostMs >= 1
    costMs: overheadMs
    explains: [explain-overhead, clock-syscalls]
    headline:
      - 'Slow clock (${clocksource}): ${ns(clockReadNs)} a read'
      - 'Slow clock: ${ns(clockReadNs)} a read'
    message:
      - when: overheadRatio >= 1.2
        text: EXPLAIN ANALYZE overstates this query ${times(overheadRatio)}.
      - 'Reading the clock takes ${ns(clockReadNs)} here (healthy: under 100 ns).'
      - The kernel uses `${clocksource}`.
      - when: clockSyscalls >= predictedClockReads / 2
        text: That makes each of the ${count(clockSyscalls)} reads a system call.
      - The reads add about ${ms(clockCostMs)} to every timed run, and nothing to a plain one.
    ruledOut: Reading the clock takes ${ns(clockReadNs)}. A slow clock takes 400 ns or more.
    remedies:
      - label: For now
        text: Trust the corrected plan, or count rows without timing them, with `EXPLAIN (ANALYZE, BUFFERS, TIMING OFF)`.
      - when: >-
          betterClocksource != '' && (!measured(demotedClocksource) || betterClocksource != demotedClocksource)
          && !(measured(platform) && platform == 'docker-desktop')
        label: Switch clocks
        text: >-
          The kernel offers `${betterClocksource}`. This switches to it until the next boot, on the host if
          PostgreSQL is in a container. Measure again afterwards.
        code: echo ${shell(betterClocksource)} | sudo tee /sys/devices/system/clocksource/clocksource0/current_clocksource
      - when: platform == 'docker-desktop'
        label: Docker Desktop
        text: >-
          This stops every container, and one that was run with `--rm` loses its database, so dump that first. Restart
          Docker Desktop, which boots its virtual machine afresh (before 4.37, from its menu). The clock can drift again
          when the computer sleeps, so take timings that matter on a native server.
        code: docker desktop restart
      - when: platform == 'wsl'
        label: WSL
        text: >-
          This stops every distribution and container, and one that was run with `--rm` loses its database, so dump that
          first. Update and restart WSL from Windows.
        code: |-
          wsl --update
          wsl --shutdown
      - &before-restart
        when: inContainer && !(platform in ['docker-desktop', 'wsl'])
        label: Before a restart
        text: A restart of the host stops every container, and one that was run with `--rm` loses its database, so dump that first.
      - when: platform == 'hyper-v'
        label: Hyper-V
        text: >-
          Restart the guest on a current kernel, with no `clocksource=` on its command line, so that it picks
          Hyper-V's fast clock.
      - when: platform == 'xen'
        label: Xen
        text: >-
          Xen's own clock is fast only where the host vouches for the TSC. Move to a newer host, or on EC2 to a
          Nitro instance type.
      - when: platform == 'kvm' && architecture != 'arm64'
        label: KVM
        text: >-
          Check that the host itself runs on a stable TSC, pass that to the guest (`-cpu host,+invtsc`, which
          limits live migration), and restart the guest.
      - when: platform in ['vmware', 'virtualbox', 'other-vm']
        label: Virtual machine
        text: Restart the virtual machine. If the clock slows again, check the hypervisor's timer settings.
      - when: platform == 'bare-metal'
        label: Bare metal
        text: >-
          If the kernel dropped its fast clock, only a reboot brings it back. If that recurs, update the firmware
          and the kernel. Remove any `clocksource=` or `notsc` from the kernel's command line.
      - when: architecture == 'arm64'
        label: arm64
        text: >-
          The architected timer is normally fast. A slow one points to a kernel workaround for a CPU erratum, or
          to emulation: look for "arch_timer" in dmesg, and check that the image is built for arm64.
      - when: "!measured(platform) || platform == 'unknown'"
        label: To cure it
        text: >-
          A restart of the machine or virtual machine usually brings the fast clock back. On a managed server,
          send this figure to the provider.

  - id: clock-syscalls
    title: Clock reads enter the kernel
    when: clockSyscalls >= predictedClockReads / 2
    mattersWhen: &costly clockIsSlow && clockCostPercent >= 10 && clockCostMs >= 1
    costMs: overheadMs
    explains: [explain-overhead]
    headline: ${count(clockSyscalls)} system calls to read the clock
    message:
      - One timed run made ${count(clockSyscalls)} `clock_gettime` system calls, where a healthy host makes none.
      - The vDSO, which would answer them inside the process, cannot use `${clocksource}` here.
    ruledOut:
      - One timed run made ${count(clockSyscalls)} clock system calls.
      - when: libcClockCalls > 0
        text: The vDSO answered its ${count(libcClockCalls)} calls to libc.

  - id: clocksource-demoted
    title: Clocksource demoted
    when: clocksource != 'tsc' && demotedClocksource != '' && demotedClocksource != clocksource
    mattersWhen: *costly
    costMs: overheadMs
    explains: [explain-overhead, clock-syscalls]
    headline: The kernel dropped ${demotedClocksource} for ${clocksource}
    message:
      - The kernel stopped trusting `${demotedClocksource}`, and now uses `${clocksource}`.
      - That was ${demotionTime}.
      - 'It said: "${demotionMessage}".'
    ruledOut: The kernel uses `${clocksource}`, and has not given up a faster clock.
    remedies:
      - *before-restart
      - text: >-
          Restart the machine or virtual machine. Until then, writing `${demotedClocksource}` to
          `current_clocksource` is accepted and changes nothing.

  - id: explain-overhead
    title: EXPLAIN ANALYZE overhead
    when: timingOnMs >= 1.2 * timingOffMs && overheadMs >= 0.1
    mattersWhen: *costly
    costMs: overheadMs
    headline: EXPLAIN ANALYZE overstates this query ${times(overheadRatio)}
    message:
      - With timing the query takes ${ms(timingOnMs)}, and without it ${ms(timingOffMs)}.
      - when: '!clockIsSlow'
        text: The clock is healthy, so that is the ordinary price of ${count(predictedClockReads)} reads, with some noise.
      - when: clockIsSlow
        text: Nodes that return many rows look slower than they are.
    ruledOut: With timing the query takes ${ms(timingOnMs)}, and without it ${ms(timingOffMs)}.
    remedies:
      - text: Read node times from the corrected plan, and take the total from a run with `TIMING OFF`.

# yaml-language-server: $schema=playbook.schema.json
id: cpu-mitigations
title: CPU mitigations
summary: Finds out what the kernel's defences against flaws of the CPU add to each system call, and whether that matters.
subjects: [statement, backend, process, host]

steps:
  - id: platform
    question: What runs the database?
    why: Mitigations belong to the host's kernel, which containers and pods share.
    probe: platform
    howToRead: The remedies name this container, pod or unit, and no other.

  - id: mitigations
    question: Which flaws of the CPU does the kernel work around?
    why: >-
      Some defences run on every crossing between a process and the kernel. A kernel or microcode update can switch
      one on, and a query gets slower though nothing in the database changed.
    probe: mitigations
    howToRead: >-
      The marked lines are paid on every system call: clearing the CPU's buffers, switching page tables (PTI), or
      restricting branch prediction (IBRS). "Attempted, no microcode" means that the kernel runs the instruction
      without knowing whether it works, which is common in a virtual machine.

  - id: verw
    question: Is the clearing really in the kernel's code?
    why: The kernel rewrites its own code at boot to suit the CPU, so only the running copy shows what is executed.
    probe: verw-code
    howToRead: >-
      `verw` is an old instruction to which microcode gave a second job, emptying buffers that could leak. Where
      the CPU has no such flaw, the kernel replaces it with a no-op, or jumps past it.

  - id: profile
    question: How much time goes on entering and leaving the kernel?
    why: A mitigation costs in proportion to the system calls made. A scan of cached rows pays next to nothing.
    probe: syscall-entry
    howToRead: >-
      The share counts the entry and exit code itself, not the reading or sending that it leads to. That code does
      very little, so a large share is either a mitigation or a very great number of calls.

rules:
  - id: mitigation-overhead
    title: The cost of CPU mitigations
    when: entryMitigations != '' || (size(activeMitigations) > 0 && syscallEntryPercent >= 10)
    mattersWhen: entryMitigations != '' && syscallEntryPercent >= 10
    headline:
      - >-
        ${syscallEntryPercent >= 10 ? 'Entering and leaving the kernel takes ' + percent(syscallEntryPercent) + ' of the CPU time'
        : 'Mitigations add work to every system call'}
      - Mitigations add work to every system call
    message:
      - when: entryMitigations != ''
        text: The kernel's defence against ${entryMitigations} adds work to every system call.
      - when: entryMitigations == ''
        text: None of the mitigations in force is a costly one, so the number of system calls is the likelier cause.
      - when: clearsCpuBuffers && size(verwSites) > 0
        text: The running kernel clears the CPU's buffers with `verw`, at `${verwSites}`.
      - 'Entry and exit take ${percent(syscallEntryPercent)} of the CPU time (healthy: under 5%).'
      - Of that, ${percent(verwPercent)} falls on `verw`.
      - when: syscallEntryPercent < 10 && !sampledByTimer
        text: That is too little to be worth a change.
      - when: syscallEntryPercent < 10 && sampledByTimer
        text: That shows no harm, though a profile without a cycle counter misses part of the cost.
      - when: '!measured(syscallEntryPercent)'
        text: What that costs here was not measured.
    ruledOut: No mitigation in force clears buffers or switches page tables. Entry and exit take ${percent(syscallEntryPercent)} of the CPU time.
    remedies:
      - label: Fewer system calls
        text: >-
          Each block read from the operating system's cache is a system call, and so is each round trip. Raise
          `shared_buffers` towards a quarter of the memory that the server may use, and send statements in batches.
      - when: entryMitigations != ''
        label: Hardware
        text: Recent CPUs need few of these defences. In a cloud, move to the current generation of the instance type.
      - when: entryMitigations != '' && syscallEntryPercent >= 10 && serverManager in ['systemd', 'none']
        label: The host
        text: >-
          With `mitigations=off` on the kernel's command line, any process could read the others' memory. Consider it only
          on a machine that runs no code but your own, and with the consent of whoever answers for its security.
      - when: entryMitigations != '' && serverManager in ['docker', 'podman', 'container']
        label: Containers
        text: >-
          A container shares its host's mitigations, and cannot turn them off. Before Linux 5.16 its seccomp filter
          brings in two more, which a newer kernel on the host drops.
      - when: entryMitigations != '' && serverManager == 'kubernetes'
        label: Kubernetes
        text: Leave them on where pods share a node. Move the database to a node pool with a recent CPU.

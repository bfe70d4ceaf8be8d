# yaml-language-server: $schema=playbook.schema.json
id: memory-pressure
title: Memory pressure
summary: Finds out whether a memory limit makes the kernel evict what a query needs, or kill its backend.
subjects: [statement, backend, process, host]

steps:
  - id: limits
    question: How much memory may it use?
    why: >-
      A container's limit covers the page cache too, on which PostgreSQL relies for whatever does not fit in
      `shared_buffers`. So the database can be short of memory while `free` shows plenty.
    probe: memory-limits
    howToRead: >-
      A cgroup at its limit is normal, since the cache fills whatever room it has. It hurts only when the kernel
      evicts pages that are needed again, which the next step measures.

  - id: time
    question: What does reclaim cost it?
    why: >-
      To stay under a limit, the process that asks for a page must first free one. When an evicted page is read
      again, the kernel counts a refault.
    probe: wall-time
    with: { show: memory }
    howToRead: >-
      Refaults near the size of the data mean that the cache is too small to keep any of it between runs. That
      looks like a slow disk, but a faster disk would only hide it.

  - id: kills
    question: Has the kernel killed PostgreSQL for memory?
    why: >-
      When nothing is left to evict, the kernel kills a process, and PostgreSQL then drops every connection to
      recover. A restarted container has fresh counters, so only the kernel's log remembers.
    probe: oom-log
    howToRead: >-
      `CONSTRAINT_MEMCG` means that a cgroup reached its limit, and `CONSTRAINT_NONE` that the host ran out.
      `anon-rss` is the victim's own memory: its sorts, hashes and other working space.

rules:
  - id: memory-reclaim
    title: Memory reclaim
    when: reclaimMs >= 20 && reclaimMs >= 0.05 * wallMs
    mattersWhen: reclaimMs >= 50 && reclaimMs >= 0.15 * wallMs
    costMs: reclaimMs
    explains: [slow-storage, internal-wait, result-transfer, statement-failed]
    headline:
      - "${memoryLimitHits > 0 ? 'A memory limit of ' + bytes(memoryLimitBytes) : 'Shortage of memory'} cost ${ms(reclaimMs)}"
      - Shortage of memory cost ${ms(reclaimMs)}
    message:
      - Of ${ms(wallMs)}, ${subjectName} lost about ${ms(reclaimMs)} to freeing memory and reading back what had been evicted.
      - when: memoryLimitHits > 0
        text: The limit of ${bytes(memoryLimitBytes)} in `${memoryLimitFile}` was reached ${count(memoryLimitHits)} times.
      - when: memoryLimitHits == 0
        text: No cgroup reached a limit, so the host itself is short of memory.
      - when: refaultBytes > 0
        text: ${bytes(refaultBytes)} had been in memory before, and had to be read again.
      - when: swapInBytes > 0
        text: The host read ${bytes(swapInBytes)} back from swap.
    ruledOut:
      - Freeing memory and reading it back took ${ms(reclaimMs)} of ${ms(wallMs)}.
      - when: memoryLimitBytes > 0 && memoryLimitHits == 0
        text: The limit of ${bytes(memoryLimitBytes)} was not reached.
    remedies:
      - &raise-cgroup
        when: memoryLimitHits > 0
        label: Bare metal
        text: Raise the limit to ${memoryNeededMegabytes} MB, and measure again. To make that last under systemd, set `MemoryMax` or `MemoryHigh` on the unit.
        code: echo ${memoryNeededMegabytes}M | sudo tee ${memoryLimitFile}
      - &raise-docker
        when: memoryLimitHits > 0
        label: Docker
        text: Raise the container's limit. It needs no restart.
        code: docker update --memory ${memoryNeededMegabytes}m --memory-swap ${memoryNeededMegabytes}m CONTAINER
      - &raise-kubernetes
        when: memoryLimitHits > 0
        label: Kubernetes
        text: Raise the limit, and request as much, so that the node keeps it free.
        code: |-
          resources:
            requests: { memory: ${memoryNeededMegabytes}Mi }
            limits: { memory: ${memoryNeededMegabytes}Mi }
      - when: '!measured(memoryLimitHits) || memoryLimitHits == 0'
        label: The host
        text: Add memory, or find what holds it. Give other containers limits, so that they cannot evict the database's cache.
        code: ps -eo rss,pid,comm --sort -rss | head
      - when: swapInBytes > 0
        label: Swap
        text: Have the kernel drop cache before it swaps out PostgreSQL's own memory.
        code: sudo sysctl vm.swappiness=1
      - when: zoneReclaim
        label: Zone reclaim
        text: The kernel evicts cache sooner than use another NUMA node's memory, which suits no database. Turn that off.
        code: sudo sysctl vm.zone_reclaim_mode=0

  - id: oom-kill
    title: Killed for memory
    when: oomKills > 0 || pastOomKills > 0 || (measured(loggedPostgresKills) && loggedPostgresKills > 0)
    severity: error
    mattersWhen: oomKills > 0
    costMs: 'oomKills > 0 ? wallMs : 0'
    explains: [memory-reclaim, slow-storage, writeback-throttled, cpu-contention, statement-failed]
    headline:
      - "${oomKills == 0 ? 'The kernel has killed for memory before' : sqlState == '08006' ? 'The kernel killed a PostgreSQL process for memory' : 'The kernel killed a process for memory'}"
      - The kernel has killed for memory before
    message:
      - when: oomKills > 0
        text: Memory ran out while ${subjectName} was watched, and the kernel killed a process to free some.
      - when: oomKills > 0 && memoryLimitHits > 0
        text: The limit is ${bytes(memoryLimitBytes)}, in `${memoryLimitFile}`.
      - when: oomKills == 0
        text: Nothing was killed this time.
      - when: pastOomKills > 0
        text: "Earlier kills, by the kernel's counter: ${count(pastOomKills)}."
      - when: loggedPostgresKills > 0
        text: 'PostgreSQL processes among the kills in its log: ${count(loggedPostgresKills)}.'
      - When a backend is killed, PostgreSQL drops every connection and recovers as from a crash.
      - when: sqlState == '08006'
        text: Do not run the statement again until that is cured.
    ruledOut: The kernel has counted no kill for memory.
    remedies:
      - label: First
        text: >-
          Each sort and hash of each worker may take `work_mem`, and aggregates such as `array_agg` heed no limit.
          Let the statement spill to disk, or handle fewer rows at once.
        code: SET work_mem = '4MB'; SET max_parallel_workers_per_gather = 0;
      - *raise-cgroup
      - *raise-docker
      - *raise-kubernetes
      - when: oomKills > 0 && memoryLimitHits == 0
        label: The host
        text: On a host that runs only PostgreSQL, refuse memory that is not there. One statement then fails, and the server stays up.
        code: sudo sysctl vm.overcommit_memory=2 vm.overcommit_ratio=80

# yaml-language-server: $schema=playbook.schema.json
id: memory-pressure
title: Memory pressure
summary: Finds out whether a memory limit makes the kernel evict what a query needs, or kill its backend.
subjects: [statement, backend, process, host]

steps:
  - id: platform
    question: What runs the database?
    why: A memory limit is raised where it was set, in Docker, Podman, Kubernetes or systemd.
    probe: platform
    howToRead: The remedies name this container, pod or unit, and no other.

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
      - "${memoryShortage == 'limit' ? 'A memory limit of ' + bytes(memoryLimitBytes) : 'Shortage of memory'} cost ${ms(reclaimMs)}"
      - Shortage of memory cost ${ms(reclaimMs)}
    message:
      - Of ${ms(wallMs)}, ${subjectName} lost about ${ms(reclaimMs)} to freeing memory and reading back what had been evicted.
      - when: memoryLimitHits > 0
        text: The limit of ${bytes(memoryLimitBytes)} in `${memoryLimitFile}` was reached ${count(memoryLimitHits)} times.
      - when: memoryShortage == 'limit' && !measured(memoryLimitHits)
        text: The container is at its limit of ${bytes(memoryLimitBytes)}, and its pages were evicted to stay under it.
      - when: memoryShortage == 'above'
        text: Its pages were evicted to stay under a limit above this container, such as its pod's.
      - when: memoryShortage == 'host'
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
      - &raise-docker
        when: memoryShortage == 'limit' && memoryLimitHolder == 'container' && serverManager == 'docker'
        label: Docker
        text: &update-memory >-
          Raise the memory limit of `${serverContainer}` to ${memoryNeededMegabytes} MB, and measure again. It needs no
          restart, and leaves it the swap that it has. Set the same where the container is defined, such as `mem_limit` in Compose.
        code: &update-memory-code >-
          ${serverEngineCommand} update --memory ${memoryNeededMegabytes}m
          --memory-swap ${memoryWithSwapMegabytes}${memoryWithSwapMegabytes < 0 ? '' : 'm'} ${shell(serverContainer)}
      - &raise-podman
        when: memoryShortage == 'limit' && memoryLimitHolder == 'container' && serverManager == 'podman'
        label: Podman
        text: *update-memory
        code: *update-memory-code
      - &resize-pod
        when: >-
          memoryShortage == 'limit' && memoryLimitHolder == 'container' && measured(podResizeCommand)
          && memoryNeededMegabytes * 1048576 <= nodeAllocatableBytes
        label: Kubernetes, in place
        text: >-
          Raise the memory limit of the pod `${podName}` to ${memoryNeededMegabytes} MB, and measure again. That lasts until
          the pod is replaced, and needs no restart unless its `resizePolicy` asks for one.
        code: >-
          ${podResizeCommand} '{"spec":{"containers":[{"name":"${serverContainer}","resources":{"requests":{"memory":"${podIsGuaranteed
          ? string(memoryNeededMegabytes) + 'Mi' : podMemoryRequest}"},"limits":{"memory":"${memoryNeededMegabytes}Mi"}}}]}}'
      - &raise-pod
        when: memoryShortage == 'limit' && memoryLimitHolder == 'container' && serverManager == 'kubernetes'
        label: Kubernetes
        text: >-
          ${podReplacementRisk} Raise the memory limit to ${memoryNeededMegabytes} MB in ${measured(podOwner) ? '`' + podOwner + '`' :
          "the pod's StatefulSet or other owner"}, and measure again. Leave the request as it is, so that the pod still fits
          its node. A pod that uses more than it requests is evicted sooner, so raise that too once a node has the room.
        code: ${podResourcesCommand} --requests memory=${podMemoryRequest} --limits memory=${memoryNeededMegabytes}Mi${podCommandEnd}
      - &raise-container
        when: >-
          memoryShortage == 'limit' && memoryLimitHolder == 'container'
          && !(measured(serverManager) && serverManager in ['docker', 'podman', 'kubernetes'])
        label: The container
        text: >-
          Raise the container's memory limit to ${memoryNeededMegabytes} MB, in whatever started it. pgplumb could not tell
          what did; name the container in the target to get the command.
      - &raise-unit
        when: memoryShortage == 'limit' && memoryLimitHolder == 'unit'
        label: systemd
        text: Raise the limit of `${memoryLimitUnit}` to ${memoryNeededMegabytes} MB, and measure again. It needs no restart, and lasts.
        code: >-
          sudo systemctl set-property ${shell(memoryLimitUnit)} ${memoryLimitFile.endsWith('.high') ? 'MemoryHigh' :
          'MemoryMax'}=${memoryNeededMegabytes}M${memoryHardLimitIsLow ? ' MemoryMax=' + string(memoryNeededMegabytes) + 'M' : ''}
      - &raise-cgroup
        when: memoryShortage == 'limit' && memoryLimitHolder == 'cgroup'
        label: The cgroup
        text: Raise the limit to ${memoryNeededMegabytes} MB, and measure again. To make that last, change whatever sets up this cgroup.
        # Version 1 refuses a limit above that on memory with swap.
        code: >-
          ${memoryLimitFile.endsWith('_bytes') && memoryWithSwapMegabytes > 0 ? 'echo ' + string(memoryWithSwapMegabytes) + 'M | sudo tee '
          + shell(memoryLimitCgroup + '/memory.memsw.limit_in_bytes') + ' &&\n' : ''}echo ${memoryNeededMegabytes}M | sudo tee
          ${shell(memoryLimitFile)}${memoryHardLimitIsLow ? ' ' + shell(memoryLimitCgroup + '/memory.max') : ''}
      - &raise-above
        when: memoryShortage == 'above'
        label: Above the container
        text: Raise the limit of the pod or slice that holds this container. Connect to the container's host to see which that is.
      - &add-memory
        when: memoryShortage == 'limit' && (!measured(memoryNeededMegabytes) || memoryLimitHolder == 'node')
        label: The host
        text: The host has ${bytes(hostMemoryTotalBytes)}, and none to spare for a higher limit. Add memory, or move other work away.
      - when: memoryShortage == 'host'
        label: The host
        text: >-
          Add memory, or find what holds it, by running this on the host. Give other containers and services limits, so
          that they cannot evict the database's cache.
        code: ps -eo rss,pid,comm --sort -rss | head
      - when: swapInBytes > 0 && memoryShortage == 'host'
        label: Swap
        text: Until the next boot, have the host drop cached files before it swaps out PostgreSQL's own memory. More is then read from disk.
        code: sudo sysctl vm.swappiness=1
      - when: zoneReclaim
        label: Zone reclaim
        text: The kernel evicts cache sooner than use another NUMA node's memory, which suits no database. Turn that off on the host.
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
      - when: oomKills > 0 && memoryShortage == 'limit'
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
      - *raise-docker
      - *raise-podman
      - *resize-pod
      - *raise-pod
      - *raise-container
      - *raise-unit
      - *raise-cgroup
      - *raise-above
      - *add-memory
      - label: The statement
        text: >-
          Each sort and hash of each worker may take `work_mem`. With this in its session, the statement spills to disk
          instead. Aggregates such as `array_agg` heed no limit, so give those fewer rows at once.
        code: SET work_mem = '4MB'; SET max_parallel_workers_per_gather = 0;
      # The kubelet and containers count on overcommit, and above the ratio no program could start.
      - when: oomKills > 0 && memoryShortage == 'host' && serverManager in ['systemd', 'none'] && hostMemoryCommittedPercent < 60
        label: The host
        text: >-
          Only on a host that runs nothing but PostgreSQL: refuse memory that is not there. One statement then fails and the
          server stays up, but any other program can be refused too.
        code: sudo sysctl vm.overcommit_ratio=80 vm.overcommit_memory=2

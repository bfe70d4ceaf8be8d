number: 5
title: The second run is no faster
symptom: >-
  The first scan of a table is slow, and the next is fast. Everyone knows that. But here every run of this scan takes about
  ${ms(wallMs)}, where a twin settles at ${ms(healthyWallMs)}. The table takes 90 MB, and `free` shows
  ${bytes(hostAvailableBytes)} available.

stages:
  - ask: PostgreSQL says that it waits for `DataFileRead`. Is the disk slow?
    choices:
      - text: Yes. That is what the wait event says
        because: The name suggests it. But it covers the whole `read` call, whether the kernel went to the disk or not.
      - text: The better question is why it reads the disk at all
        right: true
        because: With that much memory free, a second run should find the whole table in the kernel's page cache.
    step: time
    heading: Where does the time go?
    show: [Where the time went, What PostgreSQL said]
    takeaway: One request takes the disk ${ms(diskLatencyMs)}. The twin runs the same scan without waiting for the disk.

  - ask: Is the kernel reading these pages for the first time, or again?
    choices:
      - text: Nobody can know. The cache keeps no history
        because: It seems so, since the pages are gone. But the kernel leaves a small note in the place of each one that it evicts.
      - text: Again, and a counter says so
        right: refaultBytes > 10000000
        because: Reading back a page that was evicted is a refault, and `memory.stat` counts them.
      - text: For the first time, since `shared_buffers` is small
        because: A small `shared_buffers` makes PostgreSQL ask the kernel. The kernel's own cache should then answer.
    step: time
    heading: Were the pages in memory before?
    show: [Evicted and read again]
    excerpts:
      - evidence: counters
        context: 0
        mark: { 'db/memory.stat:workingset_refault_file': 'Pages of 4 kB: before, then after' }
    takeaway: ${bytes(refaultBytes)} was read again in this one run. The scan pushes out its own beginning before it reaches its end.

  - ask: Why would the kernel evict pages, with so much memory free?
    choices:
      - text: It is swapping
        because: That is the best-known memory trouble. It too would need memory to be short, and this host has no swap.
      - text: '`work_mem` is too high'
        because: It can crowd out the cache, but a plain count uses none of it.
      - text: The container has a memory limit, and its page cache counts towards it
        right: memoryLimitHits > 0
        because: '`free` describes the host, even inside a container. The cgroup is full long before the host is.'
    step: limits
    show: [Available, The process's cgroup]
    excerpts:
      - evidence: files
        context: 0
        mark:
          MemAvailable: What `free` reports
          'db/memory.max': What the container may use
    takeaway: The limit is ${bytes(memoryLimitBytes)}, and this run reached it ${count(memoryLimitHits)} times. Nothing was killed, so nothing was logged.

moral: >-
  A memory limit that fits PostgreSQL's processes can still be too small for its data. Reclaim looks like a slow disk, and a
  faster disk would only hide it.

number: 4
title: Fast on Monday, slow on Tuesday
symptom: >-
  On some days this query takes ${ms(healthyWallMs)}, and on others ${ms(wallMs)}. Its plan never changes, and nobody else is
  connected to the database. The twin is a recording from a good day.

stages:
  - ask: On a bad day, EXPLAIN ANALYZE shows every node slower by about the same factor. What does that suggest?
    choices:
      - text: The statistics have gone stale
        because: They often explain a query that changes speed. But they do it by changing the plan.
      - text: Something slows the whole process
        right: true
        because: EXPLAIN charges each pause to whichever node was at work, so time lost outside spreads evenly.
      - text: The cache is cold
        because: That also comes and goes. It would slow only the nodes that read, and this query reads nothing.
    step: time
    heading: Did it run all that time?
    show: [In the run queue]
    takeaway: For ${ms(runQueueMs)} of ${ms(wallMs)} it was ready to run, and had no CPU.

  - ask: A long run queue has two usual causes, a quota and a neighbour. Which is it?
    choices:
      - text: A quota, as in the last case
        because: The symptom is the same, and so is the run queue. The last answer is always the most tempting.
      - text: The run queue cannot tell. Look at the cgroup and at the CPUs
        right: cpuThrottledMs == 0
        because: A quota leaves throttled periods and idle CPUs. A neighbour leaves neither.
    step: time
    heading: Was it throttled, or were the CPUs full?
    show: [CPUs used by others, Where the time went]
    takeaway: No period was throttled, and other work took ${percent(otherCpuPercent)} of the CPUs.

  - ask: "`top` inside the database's container shows nothing busy. Where next?"
    choices:
      - text: '`top` on the host'
        right: true
        because: A container sees only its own processes, and shares the CPUs with all the others.
      - text: '`pg_stat_activity`'
        because: Other queries are the commonest neighbours, so it is a fair guess. But nobody else is connected.
      - text: Raise the container's CPU limit
        because: It was the cure last time. This container has no limit to raise.
    step: users
    takeaway: >-
      The cgroup column names the container. When CPUs are full they are shared out by weight, which Kubernetes sets from
      the CPU request.

moral: >-
  Two causes can share a symptom. Find the measurement on which they disagree before you apply the last cure that worked.

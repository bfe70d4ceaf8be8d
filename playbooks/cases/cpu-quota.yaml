number: 3
title: Slow on an idle machine
symptom: >-
  This report took ${ms(healthyWallMs)} before the database moved to a new cluster, and takes ${ms(wallMs)} now. It reads
  no table, and the dashboard shows the machine's CPUs mostly idle.

stages:
  - ask: The query only computes, and is ${times(wallMs / healthyWallMs)} slower. How much CPU time does it use, against its twin?
    choices:
      - text: Many times more. The new CPUs are slower
        because: New hardware is the obvious change. But CPUs differ by some tens of percent, not by this much.
      - text: About the same
        right: ownWorkMs < 2 * healthyOwnWorkMs
        because: The same work takes about the same CPU time. The rest of the time, it was not running.
    step: time
    heading: Did it run all that time?
    show: [In the run queue, CPUs used by others]
    takeaway: >-
      For ${ms(runQueueMs)} it was in the run queue: ready to run, and not running. PostgreSQL has no wait event for that,
      and calls the backend "active" throughout.

  - ask: It waits for a CPU, while CPUs stand idle. Who is taking them?
    choices:
      - text: Another container on the node
        because: A long run queue usually does mean a busy neighbour. But then the CPUs would be full.
      - text: Nobody
        right: otherCpuPercent < 50
        because: Other work took only ${percent(otherCpuPercent)} of the CPUs. Something keeps the backend off a free one.
      - text: PostgreSQL's own background workers
        because: Autovacuum and the checkpointer can be busy, and they too would show as used CPU.
    step: users

  - ask: What keeps a process off an idle CPU?
    choices:
      - text: A low priority, from `nice`
        because: Priority decides who goes first when two want a CPU. With one free, it changes nothing.
      - text: A CPU limit on its container
        right: cpuQuota > 0 && cpuQuota < 1
        because: A limit is a quota of CPU time for each period. Once that is spent, the whole cgroup stops until the next.
      - text: Power saving
        because: It lowers a CPU's speed, which would show as more CPU time, not as waiting.
    step: limits
    show: [Lowest quota]
    excerpts:
      - evidence: cgroups
        context: 0
        mark:
          'db/cpu.max': Microseconds allowed, and the period
          'db/cpu.stat:nr_throttled': Periods in which it ran out
    takeaway: It may run for ${ms(cpuQuota * cpuQuotaPeriodMs)} in every ${ms(cpuQuotaPeriodMs)}. The twin has a limit too, so a limit alone proves nothing.

  - ask: How do you prove that the quota is what slows this query?
    choices:
      - text: '`nr_throttled` is above zero'
        because: It looks like proof. But it counts since the container started, and may all be from last week.
      - text: Read `cpu.stat` before and after the query
        right: true
        because: The difference belongs to those seconds. Read it in every parent cgroup too, since a quota can stand at any level.
    step: time
    heading: Was it throttled while it ran?
    show: [Quota periods throttled, Where the time went]
    excerpts:
      - evidence: counters
        context: 0
        mark: { 'db/cpu.stat:nr_throttled': 'Before, then after' }
    takeaway: The quota ran out in ${percent(cpuQuotaHitPercent)} of the periods, which cost ${ms(cpuThrottledMs)}.

moral: >-
  A container's limits act long before the machine is full, and the machine's dashboard does not show them. A counter
  tells you about a query only as a difference.

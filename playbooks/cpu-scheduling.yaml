# yaml-language-server: $schema=playbook.schema.json
id: cpu-scheduling
title: Waiting for a CPU
summary: Finds out whether a query waits for a CPU, and whether a container's quota or a busy neighbour makes it wait.
subjects: [statement, backend, process, host]

steps:
  - id: limits
    question: How much CPU may it use?
    why: >-
      Docker's `--cpus` and a Kubernetes CPU limit are a quota: so much CPU time in each period of 100 ms. Once it
      is spent, every process in the cgroup stands still until the next period, even on an idle machine.
    probe: cpu-limits
    howToRead: >-
      The lowest quota on the way up binds, and a parent's throttling does not show in its child's counters. These
      totals reach back to the cgroup's start, so they say nothing yet about this query.

  - id: time
    question: Does it wait for a CPU?
    why: >-
      The scheduler counts how long each process was ready to run but not running. PostgreSQL cannot see that
      time: it has no wait event, and EXPLAIN charges it to whichever node was at work.
    probe: wall-time
    with: { show: cpu }
    howToRead: >-
      A quota and a neighbour both show as time in the run queue. Throttled periods point to the quota, and CPUs
      full of other work to a neighbour. With neither, the query has more parallel workers than CPUs.

  - id: users
    question: Who else is using the CPUs?
    why: Containers share the host's CPUs, and only their weights decide who goes first.
    probe: cpu-users
    howToRead: >-
      The cgroup names the container or service. Busy `postgres` processes are other queries: look their PIDs up
      in `pg_stat_activity`.

  - id: cache
    question: Does moving between CPUs cost it its cache?
    why: A process that is moved to another CPU leaves its cached data behind, and must fetch it again.
    probe: cache-counters
    when: &restless cpuMigrations >= 20 && cpuMigrationsPerSecond >= 100
    otherwise: It was seldom moved between CPUs.
    howToRead: >-
      Compare with a run on a quiet host. The last-level cache is shared between CPUs, so its hit rate may hold
      while each CPU's own caches still go cold.

rules:
  - id: cpu-throttled
    title: CPU quota
    when: cpuThrottledMs >= 20 && cpuThrottledMs >= 0.05 * wallMs
    mattersWhen: cpuThrottledMs >= 50 && cpuThrottledMs >= 0.15 * wallMs
    costMs: cpuThrottledMs
    explains: [cpu-migrations, internal-wait, result-transfer, statement-failed]
    headline: A CPU quota of ${percent(100 * cpuQuota)} cost ${ms(cpuThrottledMs)}
    message:
      - Of ${ms(wallMs)}, ${subjectName} stood still for ${ms(cpuThrottledMs)} because its cgroup had used up its CPU quota.
      - '`${cpuQuotaCgroup}` may use ${ms(cpuQuota * cpuQuotaPeriodMs)} of CPU time in every ${ms(cpuQuotaPeriodMs)}, and ran out in ${percent(cpuQuotaHitPercent)} of those periods.'
      - when: parallelWorkers > 0
        text: Parallel workers draw on the same quota, and spend it sooner.
    ruledOut:
      - when: cpuQuota == 0
        text: No cgroup sets a CPU quota.
      - when: cpuQuota > 0
        text: The quota, ${percent(100 * cpuQuota)} of one CPU, cost ${ms(cpuThrottledMs)} of ${ms(wallMs)}.
    remedies:
      - when: cgroupVersion == 2
        label: Bare metal
        text: Raise the quota to ${cpuQuotaNeeded * 100}% of one CPU. To make that last under systemd, set `CPUQuota=${cpuQuotaNeeded * 100}%` on the unit.
        code: echo ${cpuQuotaNeeded * cpuQuotaPeriodMs * 1000} ${cpuQuotaPeriodMs * 1000} | sudo tee ${cpuQuotaCgroup}/cpu.max
      - when: cgroupVersion == 1
        label: Bare metal
        text: Raise the quota to ${cpuQuotaNeeded * 100}% of one CPU. To make that last under systemd, set `CPUQuota=${cpuQuotaNeeded * 100}%` on the unit.
        code: echo ${cpuQuotaNeeded * cpuQuotaPeriodMs * 1000} | sudo tee ${cpuQuotaCgroup}/cpu.cfs_quota_us
      - label: Docker
        text: Raise the container's limit. It needs no restart.
        code: docker update --cpus ${cpuQuotaNeeded} CONTAINER
      - label: Kubernetes
        text: Request what the database needs, and raise the CPU limit to match or remove it.
        code: |-
          resources:
            requests: { cpu: '${cpuQuotaNeeded}' }
            limits: { cpu: '${cpuQuotaNeeded}' }
      - when: parallelWorkers + 1 > ceil(cpuQuota) && parallelWorkers > 0
        label: If the quota stays
        text: Plan no more workers than it can feed.
        code: SET max_parallel_workers_per_gather = ${ceil(cpuQuota) - 1};

  - id: cpu-contention
    title: Busy neighbours
    when: cpuContentionMs >= 20 && cpuContentionMs >= 0.15 * wallMs
    mattersWhen: cpuContentionMs >= 50 && cpuContentionMs >= 0.3 * wallMs
    costMs: cpuContentionMs
    explains: [cpu-migrations, internal-wait, result-transfer, statement-failed]
    headline: Waited ${ms(cpuContentionMs)} for CPUs that others were using
    message:
      - when: subjectName != 'the host'
        text: Of ${ms(wallMs)}, ${subjectName} spent ${ms(cpuContentionMs)} ready to run, while other processes took ${percent(otherCpuPercent)} of the CPUs that it may use.
      - when: subjectName == 'the host'
        text: For ${ms(cpuContentionMs)} of ${ms(wallMs)}, some process was waiting for a CPU, and the CPUs were ${percent(otherCpuPercent)} busy.
      - when: size(busiestProcesses) > 0
        text: "The busiest just afterwards: ${busiestProcesses.join(', ')}."
    ruledOut: Waiting behind other processes took ${ms(cpuContentionMs)} of ${ms(wallMs)}.
    remedies:
      - when: busiestIsPostgres
        label: Other queries
        text: The busiest neighbour is PostgreSQL itself. See what runs, and keep the pool near ${count(2 * cpuCount)} active connections.
        code: SELECT pid, now() - query_start AS running_for, query FROM pg_stat_activity WHERE state = 'active' ORDER BY 2 DESC;
      - label: Bare metal
        text: Move the other work away, or give PostgreSQL ten times the default share of busy CPUs.
        code: sudo systemctl set-property POSTGRES_UNIT CPUWeight=1000
      - label: Docker
        text: Give the database's container several times the default share, or cap the neighbour with `--cpus`.
        code: docker update --cpu-shares 10240 CONTAINER
      - label: Kubernetes
        text: Busy CPUs are shared out by request, so raise the pod's. This is the least that one such query needs; count it for each that runs at once.
        code: |-
          resources:
            requests: { cpu: '${min(cpuCount, parallelWorkers + 1)}' } # for each query, and never less than now

  - id: cpu-migrations
    title: Moves between CPUs
    when: *restless
    # No counter tells what a move costs.
    severity: info
    headline: Moved between CPUs ${count(cpuMigrations)} times
    message:
      - In ${ms(wallMs)} the scheduler moved ${subjectName} to another CPU ${count(cpuMigrations)} times, in ${count(contextSwitches)} context switches.
      - Each move starts with cold caches, which can cost a long query some percent.
      - The last-level cache answered ${percent(cacheHitPercent)} of its requests.
    ruledOut: Only ${count(cpuMigrations)} in ${ms(wallMs)}.
    remedies:
      - label: Bare metal
        text: Keep PostgreSQL and other busy services on separate CPUs, and long queries apart from floods of short ones. Under systemd, that is `AllowedCPUs` on each unit.
      - label: Docker
        text: Keep the other containers off the database's CPUs, with `docker update --cpuset-cpus`.
      - label: Kubernetes
        text: A pod whose requests equal its limits, in whole CPUs, gets CPUs of its own with this in the kubelet's configuration.
        code: 'cpuManagerPolicy: static'

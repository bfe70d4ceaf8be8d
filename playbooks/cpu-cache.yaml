# yaml-language-server: $schema=playbook.schema.json
id: cpu-cache
title: The CPU's cache
summary: Finds out how often a query finds its data in the CPU's last-level cache, and how often it waits for memory.
subjects: [statement, backend, process, host]

steps:
  - id: platform
    question: What runs the database?
    why: How to keep neighbours out of the cache depends on what runs them.
    probe: platform
    howToRead: The remedies name this container, pod or unit, and no other.

  - id: size
    question: How large is the last-level cache, and who shares it?
    why: >-
      What is not in this cache comes from memory, which takes several times as long. Every process on the CPUs
      that share it competes for the room, in whatever container or virtual machine.
    probe: cache-size
    howToRead: A hash table or a sort that is larger than the cache will miss it, however idle the host.

  - id: counters
    question: How often does the cache have what is asked for?
    why: Waiting for memory counts as CPU time, so no profile or plan shows it. Only the CPU's own counters do.
    probe: cache-counters
    howToRead: >-
      A low hit rate matters only when misses are frequent too, so read both figures. If the same statement misses
      more on a busy host than on a quiet one, its neighbours are pushing its data out. A statement's counts are for
      one run, without parallel workers.

rules:
  - id: cache-misses
    title: Many cache misses
    when: cacheHitPercent < 70 && cacheMissesPerThousand >= 5
    mattersWhen: cacheMissesPerThousand >= 10
    headline: The last-level cache answers only ${percent(cacheHitPercent)} of requests
    message:
      - 'Of ${count(cacheReferences)} requests to the last-level cache, ${count(cacheMisses)} went on to memory: a hit rate of ${percent(cacheHitPercent)} (healthy: over 70%).'
      - 'That is ${count(cacheMissesPerThousand)} misses per 1,000 instructions (healthy: under 5).'
      - The cache holds ${bytes(cacheBytes)}.
    ruledOut: The hit rate is ${percent(cacheHitPercent)}, with ${count(cacheMissesPerThousand)} misses per 1,000 instructions.
    remedies:
      - label: The query
        text: Touch less memory. Filter before joining, select fewer columns, or let an index supply the order.
      - when: "!(measured(serverManager) && serverManager == 'kubernetes')"
        label: Neighbours
        text: >-
          CPUs ${cacheCpus} share one cache. If the machine has several such groups and a busy neighbour, confine the
          neighbour to this one with `${measured(serverEngineCommand) ? serverManager + ' update --cpuset-cpus ' :
          'AllowedCPUs='}${cacheCpus}`, and PostgreSQL has the other caches to itself. The playbook `cpu-scheduling` names busy neighbours.
      - when: serverManager == 'kubernetes'
        label: Kubernetes
        text: Give the database a node of its own. CPUs of its own are not enough, since the other CPUs share the same cache.

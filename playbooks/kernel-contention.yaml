# yaml-language-server: $schema=playbook.schema.json
id: kernel-contention
title: Contention in the kernel
summary: Profiles every CPU of the host, to find kernel work that slows everyone down, and the process and container behind it.
subjects: [statement, backend, process, host]

steps:
  - id: profile
    question: What do the host's CPUs spend their time on?
    why: >-
      Containers have separate limits but one kernel. A neighbour that keeps the kernel busy, or holds its locks,
      slows the database while staying inside every limit. Only a profile of the whole host shows that.
    probe: host-cpu-profile
    howToRead: >-
      Width is CPU time, with everything that a function called. Judge by width and not by the tips: a costly
      system call spreads over many small functions, none of which stands out. Reading, writing and sending are
      the kernel's ordinary work for a database. Profile a healthy host too, and compare the two investigations.

  - id: fadvise
    question: Is something telling the kernel to drop its cached files?
    why: >-
      `fadvise` has two faces. PostgreSQL uses it to read ahead, thousands of times in one bitmap scan, and that
      helps. With DONTNEED it starts writes and evicts pages. A profile shows the call; only a count shows the advice.
    probe: fadvise-calls
    howToRead: >-
      A backup or a finished WAL segment makes a few DONTNEED calls a second. Thousands mean that a program calls
      it after every write.

  - id: dentries
    question: How many file names does the kernel remember?
    why: >-
      Every path that any container looks up goes through one hash table, which also remembers the names that
      were not found. Its chains grow with the entries, and everyone walks them.
    probe: dentry-cache
    howToRead: A large cache is harmless by itself. It matters when the profile also shows time in `__d_lookup`.

rules:
  - id: fadvise-storm
    title: A storm of fadvise calls
    when: fadvisePercent >= 5 && fadvisePercent * busyCpus >= 5 && dontneedCallsPerSecond >= 100
    mattersWhen: fadvisePercent * busyCpuPercent / 100 >= 2
    explains: [kernel-hotspot]
    headline: fadvise takes ${percent(fadvisePercent)} of the busy CPU time
    message:
      - 'The host makes ${count(dontneedCallsPerSecond)} `fadvise` calls with DONTNEED a second (healthy: under 100).'
      - They take ${percent(fadvisePercent)} of the busy CPU time, most of it in ${fadviseProcess}.
      - Its cgroup is `${fadviseCgroup}`.
      - Each call starts writing the file out, and takes locks that all containers share.
    ruledOut:
      - '`fadvise`, apart from reading ahead, takes ${percent(fadvisePercent)} of the busy CPU time.'
      - The host makes ${count(dontneedCallsPerSecond)} calls with DONTNEED a second.
    remedies:
      - label: The program
        text: >-
          Stop ${fadviseProcess} from dropping pages after each write. The usual source is the logging library glog: start
          the program with `--drop_log_memory=false`, or with `GLOG_drop_log_memory=false` in its environment.
      - label: If it cannot be changed
        text: Move it off the database's machine. No limit on its container or unit protects the kernel's locks.

  - id: dentry-contention
    title: Slow lookups of file names
    when: dentryPercent >= 20 && dentryPercent * busyCpus >= 10
    mattersWhen: dentryPercent * busyCpuPercent / 100 >= 2
    explains: [kernel-hotspot]
    headline: Looking up file names takes ${percent(dentryPercent)} of the busy CPU time
    message:
      - 'Searching the dentry cache takes ${percent(dentryPercent)} of the busy CPU time (healthy: under 5%).'
      - The cache holds ${count(dentries)} names.
      - Of those, ${count(negativeDentries)} are of files that do not exist.
      - Most of the searching is done by ${dentryProcess}, which may be the cause or its worst victim.
      - Its cgroup is `${dentryCgroup}`.
    ruledOut: Searching the dentry cache takes ${percent(dentryPercent)} of the busy CPU time.
    remedies:
      - label: For now
        text: >-
          Empty the cache of unused names, on the host. It may pause meanwhile, and older kernels also drop the cached
          contents of files that are not open, so queries can be slow until those are read again. Choose a quiet hour.
        code: echo 2 | sudo tee /proc/sys/vm/drop_caches
      - label: For good
        text: >-
          Fix the program that asks for ever new names, which may be ${dentryProcess}. Until then give its container or unit,
          and never the database's, a memory limit a little above what it needs: its names count against that, and are
          pruned when it is reached.

  - id: kernel-hotspot
    title: A hot spot in the kernel
    when: (hotspotPercent >= 25 && hotspotPercent * busyCpus >= 20) || (spinlockPercent >= 10 && spinlockPercent * busyCpus >= 20)
    mattersWhen: hotspotPercent * busyCpuPercent / 100 >= 20 || spinlockPercent * busyCpuPercent / 100 >= 5 || subjectHotspotPercent >= 25
    headline: The kernel spends ${percent(hotspotPercent)} of the busy CPU time on ${hotspot}
    message:
      - The CPUs are ${percent(busyCpuPercent)} busy, and the kernel takes ${percent(kernelPercent)} of that.
      - '`${hotspot}` alone takes ${percent(hotspotPercent)}, most of it in ${hotspotProcess}.'
      - Its cgroup is `${hotspotCgroup}`.
      - when: spinlockPercent >= 2
        text: 'Spinning on locks wastes ${percent(spinlockPercent)} (healthy: under 2%), above all in ${spinlockProcess}.'
      - when: subjectHotspotPercent >= 5
        text: The same work takes ${percent(subjectHotspotPercent)} of the CPU time of the process under investigation.
    ruledOut:
      - The CPUs are ${percent(busyCpuPercent)} busy.
      - when: busyCpus >= 0.2 && hotspotPercent < 25
        text: >-
          The kernel takes ${percent(kernelPercent)} of that. Beyond ordinary I/O, paging and scheduling, its
          costliest job takes ${percent(hotspotPercent)} (a hot spot takes 25% or more).
    remedies:
      - label: First
        text: >-
          Search the flame graph for `${hotspot}`. Its callers show what ${hotspotProcess} asks for so often, and
          asking less is the real cure.
      - when: measured(hotspotCapCommand)
        label: Cap it
        text: Hold ${hotspotProcess} to half the CPU time that it spends on this. Everything in its container or service slows down.
        code: ${hotspotCapCommand}
      - when: hotspotCgroup.contains('kubepods')
        label: Kubernetes
        text: Limits do not divide the kernel's locks. If that pod is not the database's, move it to another node.

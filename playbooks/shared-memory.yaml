# yaml-language-server: $schema=playbook.schema.json
id: shared-memory
title: Shared memory for parallel queries
summary: Finds out whether /dev/shm is too small for a parallel query, and shows the call that fails.

steps:
  - id: size
    question: How large is /dev/shm?
    why: >-
      Parallel workers share their hash tables through files in `/dev/shm`. A container has one of its own, whose
      size has nothing to do with its memory limit.
    probe: shm-size
    howToRead: >-
      This is the backend's own mount, which need not be the shell's. It is nearly empty between queries, even
      just after a failure, so free space proves nothing.

  - id: need
    question: How much does the plan need?
    why: A parallel hash join may take `work_mem` times `hash_mem_multiplier` for each process, all of it in shared memory.
    probe: shm-need
    howToRead: This rests on the planner's estimates, and is for one run. Queries that run together share the same `/dev/shm`.

  - id: run
    question: Does it run out?
    why: The error says "No space left on device", which sends most people to look at their disks.
    probe: wall-time
    howToRead: >-
      SQLSTATE 53100 is the code for a full disk too. "Could not resize shared memory segment" tells them apart.
      Its size is only the last piece that was asked for.

  - id: trace
    question: Which call fails, and who makes it?
    why: '`strace -k` prints the stack behind each system call, which leads from the error back to the plan node.'
    probe: shm-trace
    when: sharedMemoryRanOut
    otherwise: No call failed, so there is none to trace.
    howToRead: >-
      Read from the top: `fallocate` on a file in `/dev/shm` gets ENOSPC, under `dsm_create`, which makes a segment
      of dynamic shared memory. PostgreSQL reserves the space at once, since touching a missing page later would
      crash it. A stripped binary keeps only some names and strace prints the nearest, so ignore one that makes no sense.

rules:
  - id: shm-too-small
    title: /dev/shm too small
    when: sharedMemoryRanOut || (measured(shmExpectedBytes) && measured(shmSizeBytes) && shmExpectedBytes > shmSizeBytes)
    severity: error
    mattersWhen: sharedMemoryRanOut
    costMs: 'sharedMemoryRanOut ? wallMs : 0'
    explains: [statement-failed]
    headline:
      - "/dev/shm (${bytes(shmSizeBytes)}) ${sharedMemoryRanOut ? 'is' : 'may be'} too small for this query"
      - /dev/shm is too small for this query
    message:
      - when: sharedMemoryRanOut
        text: The statement failed because shared memory ran out, and not a disk.
      - when: '!sharedMemoryRanOut'
        text: Shared memory did not run out this time.
      - The backend's `/dev/shm` holds ${bytes(shmSizeBytes)}.
      - The plan needs about ${bytes(shmExpectedBytes)}, and the settings let it take ${bytes(shmMostBytes)}.
      - It had no room for a further segment of ${bytes(sharedMemoryRequestBytes)}.
    ruledOut:
      - Shared memory did not run out.
      - The plan needs about ${bytes(shmExpectedBytes)} of the ${bytes(shmSizeBytes)} in `/dev/shm`.
    remedies:
      - label: For now
        text: Let each process build a hash table of its own, which needs no shared memory.
        code: SET enable_parallel_hash = off;
      - label: Bare metal
        text: Make room for two such queries at once. Only what is used takes memory. To make it last, put the size in `/etc/fstab`.
        code: sudo mount -o remount,size=${shmNeededMegabytes}M /dev/shm
      - label: Docker
        text: 'Create the container again with a larger one. In Compose, that is `shm_size: ${shmNeededMegabytes}mb`.'
        code: docker run --shm-size ${shmNeededMegabytes}m IMAGE
      - label: Kubernetes
        text: Mount a volume in memory over it. What is used counts towards the pod's memory limit.
        code: |-
          volumes: # of the pod
            - { name: shm, emptyDir: { medium: Memory, sizeLimit: ${shmNeededMegabytes}Mi } }
          volumeMounts: # of the container
            - { name: shm, mountPath: /dev/shm }

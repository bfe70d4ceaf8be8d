number: 7
title: No space left, on an empty disk
symptom: >-
  This join works on a colleague's server. In a fresh container with the same data and settings it fails:
  "${errorMessage}". The data volume is nearly empty.

stages:
  - ask: '"No space left on device". Which device?'
    choices:
      - text: The disk that holds the data
        because: It is what the words seem to say, and SQLSTATE 53100 is even named `disk_full`. But that disk has room.
      - text: The disk for temporary files
        because: A big join can fill it and free it again, which would fit. That error speaks of a temporary file, though.
      - text: The message does not say. Find the call that failed
        right: true
        because: Those words are the kernel's, for any file system. The failing call names the file.
    step: run
    heading: Does it fail again?
    show: [The statement failed]

  - ask: Which tool shows a failing system call, with its file and the code that made it?
    choices:
      - text: '`df`'
        because: It is the reflex for this error. But the space is freed as the query fails, so afterwards all looks empty.
      - text: '`strace -k`'
        right: true
        because: It prints each call with its result, and `-k` adds the stack.
      - text: '`dmesg`'
        because: The kernel logs faults of its own. A full file system is an ordinary answer, and is not logged.
    step: trace
    takeaway: The file is in `/dev/shm`, which is memory that poses as a disk. Parallel workers share their hash table there.

  - ask: How large is `/dev/shm` in a Docker container?
    choices:
      - text: Half the host's memory
        because: That is the default on a plain Linux host, which is why the query works elsewhere.
      - text: As large as the container's memory limit
        because: It would be logical. But the two are set apart from each other.
      - text: 64 MB
        right: shmSizeBytes == 64 * 1024 * 1024
        because: That is Docker's default, however much memory the container has.
    step: size

  - ask: What decides how much of it a parallel hash join may take?
    choices:
      - text: '`shared_buffers`'
        because: It is shared memory too, but is mapped once at start, and not through `/dev/shm`.
      - text: '`work_mem`, for each process'
        right: true
        because: The processes pool their allowances, each `work_mem` times `hash_mem_multiplier`. So raising `work_mem` can break a query.
    step: need
    takeaway: The plan expects to need ${bytes(shmExpectedBytes)}, and there is room for ${bytes(shmSizeBytes)}.

moral: >-
  An error's words tell you what the kernel answered, and not what was asked. The system call has the question.

# yaml-language-server: $schema=playbook.schema.json
id: writeback
title: Writeback and storage
summary: Finds out whether a query waits for storage, and whether dirty pages, a cap on I/O or the device is to blame.
subjects: [statement, backend, process, host]

steps:
  - id: platform
    question: What runs the database?
    why: A cap on I/O is lifted where it was set, in Docker, Podman or systemd.
    probe: platform
    howToRead: The remedies name this container, pod or unit, and no other.

  - id: settings
    question: When does the kernel write, and how fast may it?
    why: >-
      A write only dirties a page of the cache, and the kernel writes it out later. If dirty pages pile up faster
      than the disk takes them, the kernel pauses whoever writes.
    probe: writeback-settings
    howToRead: >-
      Pauses begin halfway between the two thresholds, and a cgroup with a memory limit gets a share of them. The
      `*_flush_after` settings make PostgreSQL start writing early, so that less piles up.

  - id: time
    question: Does it wait for storage?
    why: PostgreSQL reports an IO wait event for every read and write, even one that the cache answers. The kernel knows which of them slept.
    probe: wall-time
    with: { show: storage }
    howToRead: >-
      Sleeping in `DataFileWrite` or `DataFileExtend` is a pause for writeback, and in `DataFileRead` or `WALSync`
      a wait for the device. A long wait beside quick requests means a cap, or simply a great deal of data.

  - id: trace
    question: Why does the kernel write, and whom does it pause?
    why: The kernel reports each pass of writeback with its reason, and each pause with its length.
    probe: writeback-trace
    when: sqlState != '08006' && (writebackPauseMs > 0 || dirtiedBytes >= dirtyLimitBytes / 10)
    otherwise: Too little was written for writeback to matter, or the backend was lost.
    howToRead: >-
      `periodic` is old data, `background` is the first threshold, `sync` is somebody's request, and `vmscan` is
      a shortage of memory. Passes alone are healthy. Only pauses hold a query up.

rules:
  - id: writeback-throttled
    title: Paused for writeback
    when: writebackPauseMs >= 20 && writebackPauseMs >= 0.05 * wallMs
    mattersWhen: writebackPauseMs >= 50 && writebackPauseMs >= 0.15 * wallMs
    costMs: writebackPauseMs
    explains: [slow-storage, internal-wait, statement-failed]
    headline: Paused for ${ms(writebackPauseMs)} while dirty pages were written
    message:
      - Of ${ms(wallMs)}, the kernel paused ${subjectName} for ${ms(writebackPauseMs)}, because pages were dirtied faster than they could be written.
      - Meanwhile ${bytes(dirtiedBytes)} was dirtied, and the host lets ${bytes(dirtyLimitBytes)} be dirty at once.
      - when: ioCapReached
        text: A cgroup allows only ${ioCap}.
      - when: writebackPauses > 0
        text: A traced run met ${count(writebackPauses)} pauses in `balance_dirty_pages`.
    ruledOut: Pauses to let dirty pages drain took ${ms(writebackPauseMs)} of ${ms(wallMs)}.
    remedies:
      - &lift-unit-cap
        when: ioCapHolder == 'unit'
        label: systemd
        text: Lift the cap of `${ioCapUnit}`. It needs no restart, and lasts. Whatever else uses the device may slow down.
        code: >-
          sudo systemctl set-property ${shell(ioCapUnit)} ${shell('IO' + (ioCapKey.startsWith('r') ? 'Read' : 'Write')
          + (ioCapKey.endsWith('bps') ? 'Bandwidth' : 'IOPS') + 'Max=/dev/' + ioCapDevice + ' infinity')}
      - &lift-cap
        when: ioCapHolder in ['cgroup', 'node']
        label: The cgroup
        text: Lift the cap. Whatever else uses the device may slow down. To make that last, change whatever sets up this cgroup.
        code: echo ${shell(ioCapLifted)} | sudo tee ${shell(ioCapFile)}
      - &lift-container-cap
        when: ioCapHolder == 'container'
        label: The container
        text: >-
          On the container's host, lift its cap while it runs. Whatever else uses the device may slow down. The cap returns
          at a restart, until the container is defined without `--device-${ioCapKey.startsWith('r') ? 'read' :
          'write'}-${ioCapKey.endsWith('bps') ? 'bps' : 'iops'}`. A new container starts with an empty database unless it gets this one's volumes.
        # Seen from inside, the cgroup is at the top, so the host must look its folder up.
        code: >-
          echo ${shell(ioCapLifted)} | sudo tee ${ioCapFile == '/sys/fs/cgroup/io.max'
          ? '"/sys/fs/cgroup$(cut -d: -f3 "/proc/' + serverPidLookup + '/cgroup")/io.max"'
          : ioCapFile.startsWith('/sys/fs/cgroup/blkio/blkio.')
          ? '"/sys/fs/cgroup/blkio$(grep blkio "/proc/' + serverPidLookup + '/cgroup" | cut -d: -f3)/' + ioCapFileName + '"'
          : shell(ioCapFile)}
      - when: dirtyLimitBytes < 256 * 1048576 && hostMemoryTotalBytes / 8 >= 2 * dirtyLimitBytes
        label: The host
        text: >-
          Leave room for a burst, and start writing early. More is then left for each checkpoint to flush. Run this on the
          host, since a container cannot; it lasts until the next boot.
        code: >-
          sudo sysctl vm.dirty_background_bytes=${min(64, floor(hostMemoryTotalBytes / 32 / 1048576)) * 1048576}
          vm.dirty_bytes=${min(512, floor(hostMemoryTotalBytes / 8 / 1048576)) * 1048576}
      - when: dirtyLimitBytes >= 256 * 1048576
        label: The host
        text: Start writing early, so that less piles up. Run this on the host, since a container cannot; it lasts until the next boot.
        code: sudo sysctl vm.dirty_background_bytes=67108864
      - when: memoryLimitBytes > 0
        label: Memory limit
        text: A cgroup may keep only a share of its memory dirty, so raising its limit of ${bytes(memoryLimitBytes)} also leaves more room.
      - &faster-volume
        when: serverManager == 'kubernetes' && !ioCapReached
        label: Kubernetes
        text: >-
          The volume sets the pace. Raise its IOPS and throughput at your cloud provider, or with a VolumeAttributesClass.
          Changing the StorageClass does nothing for a volume that exists, and deleting its claim deletes the data.
      - label: PostgreSQL
        text: >-
          Have backends start their own writes early, as `bgwriter_flush_after` and `checkpoint_flush_after` do by default.
          That spares other sessions the pauses, and can slow a bulk load. Send the two statements one at a time, as a superuser.
        code: |-
          ALTER SYSTEM SET backend_flush_after = '512kB';
          SELECT pg_reload_conf();

  - id: slow-storage
    title: Slow storage
    when: diskWaitMs >= 50 && diskWaitMs >= 0.3 * wallMs && (ioCapReached || diskLatencyMs >= 5)
    costMs: diskWaitMs
    explains: [internal-wait, result-transfer, statement-failed]
    headline: "${ioCapReached ? 'A cap on I/O' : 'Slow storage'} cost ${ms(diskWaitMs)}"
    message:
      - Of ${ms(wallMs)}, ${subjectName} spent ${ms(diskWaitMs)} waiting for storage.
      - when: ioCapReached
        text: '`${ioCapFile}` allows only ${ioCap}.'
      - when: '!ioCapReached'
        text: 'A request to ${diskName} took ${ms(diskLatencyMs)} on average (healthy: under 2 ms on an SSD).'
    ruledOut:
      - Waiting for storage took ${ms(diskWaitMs)} of ${ms(wallMs)}.
      - when: diskWaitMs >= 50 && diskWaitMs >= 0.3 * wallMs
        text: A request took only ${ms(diskLatencyMs)}, so that is the amount of data and not the device.
    remedies:
      - *lift-unit-cap
      - *lift-cap
      - *lift-container-cap
      - when: '!ioCapReached'
        label: The host
        text: >-
          See who else uses the device, with `sysstat` installed on the host. A cloud volume slows down at its provisioned
          rate, or when its burst credits run out.
        code: iostat -x ${shell(diskName)} 1 5; sudo pidstat -d 1 5
      - *faster-volume
      - label: The query
        text: Reading less helps on any storage. The playbook `query-plan` shows which node reads most.

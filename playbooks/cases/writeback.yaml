number: 6
title: The import that starts fast
symptom: >-
  A nightly job copies rows into an unlogged table. Small batches fly, but this one takes ${ms(wallMs)}, against
  ${ms(healthyWallMs)} on a twin. It writes no WAL and never calls `fsync`, so it should not be waiting for a disk.

stages:
  - ask: What does a `write` call normally wait for?
    choices:
      - text: The disk
        because: The data does end there, but later. Only `fsync` waits for it.
      - text: Only a copy into the kernel's memory
        right: true
        because: The page is marked dirty, and the kernel writes it out in its own time.
    step: time
    heading: What did PostgreSQL say that it waited for?
    show: [What PostgreSQL said]
    takeaway: Yet here the backend spends seconds inside its writes. Something in the kernel holds it.

  - ask: What can make a write into memory wait?
    choices:
      - text: A checkpoint
        because: Checkpoints are the usual suspect for slow writes. They skip unlogged tables, and would hit small batches too.
      - text: A lock on the table
        because: That would show as a wait for `Lock`, not for `IO`.
      - text: Too much memory being dirty
        right: writebackPauseMs > 0.3 * wallMs
        because: The kernel lets only so much wait for the disk. A small batch fits under that ceiling, and a large one does not.
    step: settings
    show: [Writers are paused from, Hard limit]
    excerpts:
      - evidence: files
        context: 0
        mark:
          'vm/dirty_bytes': How much may be dirty
          'db/io.max': How fast this container may write
    takeaway: Here ${bytes(dirtyLimitBytes)} may be dirty, and the batch dirties ${bytes(dirtiedBytes)}. The rest must go at the disk's pace.

  - ask: Which tracepoint would prove it?
    choices:
      - text: '`writeback_written`, which fires when dirty pages are written out'
        because: It sounds right, and it does fire. But it fires on healthy hosts too. Writing out is normal.
      - text: '`balance_dirty_pages`, where the kernel decides to pause a writer'
        right: writebackPauses > 0
        because: It gives the length of each pause, and who was paused.
    step: trace
    takeaway: The kernel paused a writer ${count(writebackPauses)} times. In the untraced run, pauses took ${ms(writebackPauseMs)}, and on the twin ${ms(healthyWritebackPauseMs)}.

moral: >-
  The page cache hides a slow or capped disk until the dirty limit is reached, and then every writer is slowed to the disk's
  pace. Look for the event that means harm, and not for one that merely goes with it.

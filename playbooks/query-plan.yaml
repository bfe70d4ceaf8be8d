# yaml-language-server: $schema=playbook.schema.json
id: query-plan
title: Query plan
summary: Shows where the statement spends its time, with the cost of measuring taken out, and what would save most.
subjects: [statement, plan]

steps:
  - id: plan
    question: Where does the time go?
    why: >-
      EXPLAIN ANALYZE reads the clock twice for each row of each node, which makes cheap, busy nodes look slow.
      Runs with and without timing show what that costs, so that it can be taken out again.
    probe: query-plan
    howToRead: >-
      A node's self time leaves its children out, so the longest bar is the place to start. Then compare rows with
      the estimate: the lowest node that is far out misled the planner about everything above it.

  - id: clock-cost
    question: What does one read of the clock cost?
    why: The slower the clock, the further every other plan from this server is from the truth.
    probe: clock-cost
    with: { method: sql }
    howToRead: Tens of nanoseconds is healthy. From 400 ns, trust only corrected times.

rules:
  - id: jit-overhead
    title: JIT compilation
    when: jitMs >= 5 && jitMs >= 0.25 * executionMs
    costMs: jitMs
    headline: JIT compilation takes ${ms(jitMs)}
    message:
      - Compiling takes ${ms(jitMs)} of the statement's ${ms(executionMs)}, and is done again on every run.
      - It compiled ${count(jitFunctions)} functions, because the plan's estimated cost is above `jit_above_cost`.
    ruledOut:
      - when: jitMs == 0
        text: Nothing was compiled.
      - when: jitMs > 0
        text: Compiling takes ${ms(jitMs)} of ${ms(executionMs)}.
    remedies:
      - text: >-
          Measure again without it. If that is quicker, turn it off for this role, or raise `jit_above_cost`,
          `jit_inline_above_cost` and `jit_optimize_above_cost`.
        code: SET LOCAL jit = off;

  - id: planning-overhead
    title: Planning outweighs execution
    when: planningMs >= 5 && planningMs > executionMs
    costMs: planningMs
    headline: Planning takes ${ms(planningMs)}, longer than execution
    message: Planning takes ${ms(planningMs)}, and running the plan ${ms(executionMs)}.
    ruledOut: Planning takes ${ms(planningMs)}, and running the plan ${ms(executionMs)}.
    remedies:
      - text: >-
          Prepare the statement once and reuse it, on a connection that stays open. Planning grows with the number
          of joins, partitions and indexes, so filter on the partition key with a constant where you can.

  - id: result-transfer
    title: Sending the result
    # A small result cannot be slow to send, so a gap between its runs is noise.
    when: resultBytes >= 250000 && transferMs >= 10 && transferMs >= 0.5 * executionMs
    costMs: transferMs
    headline: Sending ${bytes(resultBytes)} of results takes ${ms(transferMs)}
    message:
      - The server finds the rows in ${ms(executionMs)}. Converting and sending ${bytes(resultBytes)} adds ${ms(transferMs)}, which no plan node shows.
      - The result has ${count(resultRows)} rows.
    ruledOut: The result is ${bytes(resultBytes)}, and sending it is a small part of the time.
    remedies:
      - text: Select only the columns that you need, above all large text and JSON. Aggregate or page on the server.

  # The probe words the rest, since their figures and remedies depend on the node.
  - id: stale-statistics
    title: Stale statistics
    when: size(staleStatistics) > 0
    mattersWhen: staleStatisticsMs >= max(2, 0.1 * executionMs)
    costMs: staleStatisticsMs
    explains: [misestimate, nested-loop]
    node: staleStatisticsNode
    headline: ${staleStatistics[0]}
    message: ${staleStatistics[1]}
    ruledOut: No bad estimate on a costly node comes from old or missing statistics.
    remedies:
      - text: ${staleStatistics[2]}
        code: ${staleStatistics[3]}

  - id: misestimate
    title: Bad row estimate
    when: size(misestimate) > 0
    mattersWhen: misestimateMs >= max(2, 0.1 * executionMs)
    costMs: misestimateMs
    explains: [nested-loop]
    node: misestimateNode
    headline: ${misestimate[0]}
    message: ${misestimate[1]}
    ruledOut: No costly node has a row estimate that is out by ten times or more.
    remedies:
      - text: ${misestimate[2]}
        code: ${misestimate[3]}

  - id: disk-spill
    title: Sort or hash on disk
    when: size(diskSpill) > 0
    mattersWhen: diskSpillMs >= max(2, 0.1 * executionMs)
    costMs: diskSpillMs
    node: diskSpillNode
    headline: ${diskSpill[0]}
    message: ${diskSpill[1]}
    ruledOut: No costly sort, hash join or grouping spilled to disk.
    remedies:
      - text: ${diskSpill[2]}
        code: ${diskSpill[3]}

  - id: wasteful-scan
    title: Scan that discards most rows
    when: size(wastefulScan) > 0
    mattersWhen: wastefulScanMs >= max(2, 0.1 * executionMs)
    costMs: wastefulScanMs
    explains: [repeated-subplan]
    node: wastefulScanNode
    headline: ${wastefulScan[0]}
    message: ${wastefulScan[1]}
    ruledOut: No costly sequential scan discards nine rows in ten.
    remedies:
      - text: ${wastefulScan[2]}
        code: ${wastefulScan[3]}

  - id: inefficient-index
    title: Inefficient use of an index
    when: size(inefficientIndex) > 0
    mattersWhen: inefficientIndexMs >= max(2, 0.1 * executionMs)
    costMs: inefficientIndexMs
    node: inefficientIndexNode
    headline: ${inefficientIndex[0]}
    message: ${inefficientIndex[1]}
    ruledOut: No costly index scan reads far more than it returns.
    remedies:
      - text: ${inefficientIndex[2]}
        code: ${inefficientIndex[3]}

  - id: lossy-bitmap
    title: Lossy bitmap
    when: size(lossyBitmap) > 0
    mattersWhen: lossyBitmapMs >= max(2, 0.1 * executionMs)
    costMs: lossyBitmapMs
    node: lossyBitmapNode
    headline: ${lossyBitmap[0]}
    message: ${lossyBitmap[1]}
    ruledOut: No costly bitmap scan ran out of memory.
    remedies:
      - text: ${lossyBitmap[2]}
        code: ${lossyBitmap[3]}

  - id: heap-fetches
    title: Heap fetches in an index-only scan
    when: size(heapFetches) > 0
    mattersWhen: heapFetchesMs >= max(2, 0.1 * executionMs)
    costMs: heapFetchesMs
    node: heapFetchesNode
    headline: ${heapFetches[0]}
    message: ${heapFetches[1]}
    ruledOut: No costly index-only scan had to visit its table often.
    remedies:
      - text: ${heapFetches[2]}
        code: ${heapFetches[3]}

  - id: large-offset
    title: Large OFFSET
    when: size(largeOffset) > 0
    mattersWhen: largeOffsetMs >= max(2, 0.1 * executionMs)
    costMs: largeOffsetMs
    node: largeOffsetNode
    headline: ${largeOffset[0]}
    message: ${largeOffset[1]}
    ruledOut: No OFFSET skips a thousand rows or more at a real cost.
    remedies:
      - text: ${largeOffset[2]}
        code: ${largeOffset[3]}

  - id: nested-loop
    title: Nested loop over many rows
    when: size(nestedLoop) > 0
    mattersWhen: nestedLoopMs >= max(2, 0.1 * executionMs)
    costMs: nestedLoopMs
    node: nestedLoopNode
    headline: ${nestedLoop[0]}
    message: ${nestedLoop[1]}
    ruledOut: No costly nested loop runs over very many rows.
    remedies:
      - text: ${nestedLoop[2]}
        code: ${nestedLoop[3]}

  - id: repeated-subplan
    title: Subquery run for each row
    when: size(repeatedSubplan) > 0
    mattersWhen: repeatedSubplanMs >= max(2, 0.1 * executionMs)
    costMs: repeatedSubplanMs
    node: repeatedSubplanNode
    headline: ${repeatedSubplan[0]}
    message: ${repeatedSubplan[1]}
    ruledOut: No costly subquery ran a thousand times or more.
    remedies:
      - text: ${repeatedSubplan[2]}
        code: ${repeatedSubplan[3]}

  - id: slow-trigger
    title: Slow trigger
    when: size(slowTrigger) > 0
    mattersWhen: slowTriggerMs >= max(2, 0.1 * executionMs)
    costMs: slowTriggerMs
    node: slowTriggerNode
    headline: ${slowTrigger[0]}
    message: ${slowTrigger[1]}
    ruledOut: No trigger takes a quarter of the time.
    remedies:
      - text: ${slowTrigger[2]}
        code: ${slowTrigger[3]}

  - id: cold-reads
    title: Cold reads
    when: size(coldReads) > 0
    mattersWhen: coldReadsMs >= max(2, 0.1 * executionMs)
    costMs: coldReadsMs
    node: coldReadsNode
    headline: ${coldReads[0]}
    message: ${coldReads[1]}
    ruledOut: No costly node read much from outside `shared_buffers`.
    remedies:
      - text: ${coldReads[2]}
        code: ${coldReads[3]}

  - id: workers-not-launched
    title: Parallel workers not launched
    when: size(workersNotLaunched) > 0
    mattersWhen: workersNotLaunchedMs >= max(2, 0.1 * executionMs)
    costMs: workersNotLaunchedMs
    node: workersNotLaunchedNode
    headline: ${workersNotLaunched[0]}
    message: ${workersNotLaunched[1]}
    ruledOut: No costly node ran short of the workers planned for it.
    remedies:
      - text: ${workersNotLaunched[2]}
        code: ${workersNotLaunched[3]}

  - use: explain-overhead/slow-clock

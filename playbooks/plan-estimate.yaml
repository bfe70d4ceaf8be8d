# yaml-language-server: $schema=playbook.schema.json
id: plan-estimate
title: Estimate only
summary: Shows the plan that PostgreSQL would use, without running the statement.

steps:
  - id: estimate
    question: What does the planner intend?
    why: An estimate is safe to ask for, however long the statement would take.
    probe: plan-estimate
    howToRead: >-
      The bars are the planner's costs, not times. They are only as good as its row estimates, which nothing here
      can check.

rules:
  - id: stale-statistics
    title: Stale statistics
    when: size(staleStatistics) > 0
    severity: info
    node: staleStatisticsNode
    headline: ${staleStatistics[0]}
    message: ${staleStatistics[1]}
    ruledOut: The tables that carry the cost have fresh statistics.
    remedies:
      - text: ${staleStatistics[2]}
        code: ${staleStatistics[3]}

  - id: wasteful-scan
    title: Scan that discards most rows
    when: size(wastefulScan) > 0
    severity: info
    node: wastefulScanNode
    headline: ${wastefulScan[0]}
    message: ${wastefulScan[1]}
    ruledOut: No costly sequential scan is expected to keep under one row in a hundred.
    remedies:
      - text: ${wastefulScan[2]}
        code: ${wastefulScan[3]}

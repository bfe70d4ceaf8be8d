number: 2
title: A hundred rows, and no answer
symptom: >-
  Since this morning's release, every page that shows a customer times out. The table has a hundred rows. The same
  query takes ${ms(healthyWallMs)} on a twin, where another session is in the middle of updating every one of them.

stages:
  - ask: Before you look for a cause, what is the one thing that halves the search?
    choices:
      - text: Whether the table has an index
        because: A missing index is the classic cause of a slow query. But no way of reading a hundred rows takes seconds.
      - text: Whether the backend is working or waiting
        right: true
        because: A process that works shows in a CPU profile, and one that waits does not. The two need different tools.
      - text: Whether the server's CPUs are busy
        because: It is the first chart on every dashboard. It describes the machine, and not this query.
    step: states
    show: [Where the time went]
    takeaway: Of ${ms(wallMs)}, the backend used a CPU for ${ms(userCpuMs + kernelCpuMs)}. It is waiting.

  - ask: Where does PostgreSQL say what a backend is waiting for?
    choices:
      - text: In `pg_stat_activity`, while the query hangs
        right: true
        because: Its `wait_event` shows the present moment, so ask it again and again from a second connection.
      - text: In EXPLAIN ANALYZE
        because: It is the usual tool for a slow query. But it would wait just the same, and print nothing until the end.
      - text: In `pg_stat_statements`
        because: It lists the slowest queries, but only those that finished, and with no word of why.
    step: states
    heading: What did PostgreSQL say that it waited for?
    show: [What PostgreSQL said]
    excerpts:
      - evidence: wait-events
        mark: { '"Lock"': It waits for a lock on a table }
    takeaway: It asked for ${lockName}, the weakest lock there is. An update of every row does not stand in its way, as the twin shows.

  - ask: '`pg_blocking_pids()` names the session in the way. What is that session doing?'
    choices:
      - text: Running a long query
        because: That is how most people picture a blocker. But a lock lasts until its transaction ends, not its statement.
      - text: Vacuuming the table
        because: Vacuum gets blamed for much. An ordinary one lets readers and writers pass.
      - text: Nothing at all
        right: blockerState == 'idle in transaction'
        because: It is "${blockerState}". It changed the table, and has not committed.
    step: states
    heading: Who is in the way?
    show: [Sessions in the way]
    takeaway: A list of slow queries would never show PID ${blockerPid}, since it is not running one.

moral: >-
  Ask "working or waiting?" first. When a backend waits for one of PostgreSQL's own locks, SQL alone can name the holder,
  and nothing beneath the database is to blame.

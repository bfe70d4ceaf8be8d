number: 8
title: The tuning that changed nothing
symptom: >-
  Following a tuning guide, someone reserved huge pages and restarted PostgreSQL. It started without complaint. On a twin
  the same change took effect. Here, memory went missing and nothing else happened.

stages:
  - ask: '`SHOW huge_pages` says `try` on both servers. Are both using huge pages?'
    choices:
      - text: Yes, or PostgreSQL would have complained
        because: With `on` it would refuse to start. With `try` it falls back to small pages, and says nothing.
      - text: The setting is only a wish. Ask the kernel what the process got
        right: hugePagesUsed != healthyHugePagesUsed
        because: '`/proc/PID/status` tells how much of a process lies in huge pages.'
    step: huge-pages
    heading: Does the backend have any?
    show: [huge_pages, Really used]
    excerpts:
      - evidence: files
        context: 0
        mark: { 'status:HugetlbPages': Memory in huge pages }

  - ask: Some pages were reserved, but too few. How many of them does PostgreSQL use?
    choices:
      - text: All that there are, and small pages for the rest
        because: That would be a graceful fallback. But its shared memory is one mapping, of one kind of page.
      - text: None
        right: '!hugePagesUsed && hugePagesFree > 0'
        because: It is all or nothing. The reserved pages lie unused, and no ordinary allocation may have them.
    step: huge-pages
    heading: How many does it need?
    show: [Shared memory, Huge pages]
    excerpts:
      - evidence: files
        context: 0
        mark: { 'HugePages_(Total|Free|Rsvd)': The kernel's pool }
    takeaway: It needs ${count(hugePagesNeeded)}, since shared memory is more than `shared_buffers`, and found ${count(hugePagesFree)}.

  - ask: Transparent huge pages are set to `${thpMode}`. Do they make up for it?
    choices:
      - text: Yes. That is what they are for
        because: The name promises it. But that setting covers a process's private memory, and not shared buffers.
      - text: No. They are a different thing
        right: true
        because: They are handed out unasked, and a process can stall while the kernel makes one. Database hosts often turn them off.
    step: transparent

moral: >-
  Check a change by what the kernel did, and not by the setting. With this little shared memory the loss is small, so
  pgplumb gives a note and no warning. With many gigabytes and many connections, page tables and TLB misses make it count.

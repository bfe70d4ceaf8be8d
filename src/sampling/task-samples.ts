// Samples of the watched tasks, one a line: uptime, role, id, state, user and kernel ticks, nanoseconds on a CPU
// and in the run queue, and where in the kernel it sleeps (0 when that is hidden).
//
//   812.40 main 733 R 12 3 151904211 2210930 0
//   812.44 worker 741 D 1 0 9920114 80113 balance_dirty_pages
import { sh, type Script } from '../target/quote';
import { QUOTA_DEBT } from './own-cost';
import type { Process } from './process';
import { COUNTER_PAUSE_MS, RAMP_DIVISOR, TASK_PAUSE_MS } from './rate';

const MAX_THREADS = 128;

function findThreads({ pid }: Process): Script {
  return sh`
  for thread in /proc/${pid}/task/*; do
    [ $((threads += 1)) -le ${MAX_THREADS} ] && task main "$thread"
  done`;
}

/** Workers are younger children of the postmaster. One shows its title a moment after it appears, so look twice. */
function findWorkers({ pid, parentPid }: Process, backendPid: number): Script {
  return sh`
  read -r children </proc/${parentPid}/task/${parentPid}/children
  if [ "$children" != "$earlier" ] || [ "$children" != "$latest" ]; then
    titles=; children=" $children "
    for child in \${children#* ${pid} }; do titles="$titles /proc/$child/cmdline"; done
    workers=$(grep -ls ${`worker for PID ${backendPid} `} $titles /dev/null)
    children=\${children# }; children=\${children% }
  fi
  earlier=$latest latest=$children
  for title in $workers; do task worker "\${title%/*}"; done`;
}

/**
 * Prints READY, and samples the process's tasks and `counters` until a line arrives. Only `sleep` is a new process.
 * Each child is reaped, since a postmaster that is PID 1 takes a killed orphan for a crash.
 */
export function samplerScript(
  process: Process | undefined,
  backendPid: number | undefined,
  counters: Script,
): Script {
  const { first, steady } = process ? TASK_PAUSE_MS : { first: COUNTER_PAUSE_MS, steady: COUNTER_PAUSE_MS };
  return sh`
task() {
  read -r stat <"$2/stat" || return
  run=- queued=- wchan=0
  read -r run queued rest <"$2/schedstat"
  set -- "$1" "$2" \${stat##*) }
  [ "$3" = D ] && read -r wchan <"$2/wchan"
  echo "$now $1 \${2##*/} $3 \${14} \${15} $run $queued \${wchan:-0}"
}
sample() {
  read -r now rest </proc/uptime
  threads=0
  ${process ? findThreads(process) : sh`:`}
  ${process && backendPid !== undefined ? findWorkers(process, backendPid) : sh`:`}
  ${counters}
} 2>/dev/null
${QUOTA_DEBT}
(
  trap 'stop=1' TERM
  sample; began=\${now%.*}\${now#*.}
  echo READY
  until [ "$stop" ]; do
    elapsed=$(( (\${now%.*}\${now#*.} - began) * 10 )); debt $elapsed
    ramp=$(( elapsed / ${RAMP_DIVISOR} + ${first} ))
    ms=$(( (ramp < ${steady} ? ramp : ${steady}) + 2 * threads + debt + 1000 ))
    sleep "$((ms / 1000 - 1)).$((ms % 1000 / 100))$((ms % 100 / 10))" &
    wait $! || { [ "$stop" ] && kill $! || sleep 1; wait; } 2>/dev/null
    [ "$stop" ] || sample
  done
  sample
  exit 0
) &
read -r line
kill $!; wait`;
}

/** The same line by SQL, for a row `a` of pg_stat_activity. */
export function sampleSql(role: string): string {
  const file = (name: string): string => `pg_read_file('/proc/' || a.pid || '/${name}', 0, 1024, true)`;
  return `(SELECT concat_ws(' ', extract(epoch FROM clock_timestamp()), ${role}, a.pid, stat[1], stat[12], stat[13],
      coalesce(sched[1], '-'), coalesce(sched[2], '-'), coalesce(${file('wchan')}, '0'))
    FROM string_to_array(split_part(${file('stat')}, ') ', 2), ' ') AS stat,
      string_to_array(${file('schedstat')}, ' ') AS sched)`;
}

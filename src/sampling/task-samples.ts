// Samples of the watched tasks, one a line: uptime, role, id, state, user and kernel ticks, nanoseconds on a CPU
// and in the run queue, and where in the kernel it sleeps (0 when that is hidden).
//
//   812.40 main 733 R 12 3 151904211 2210930 0
//   812.44 worker 741 D 1 0 9920114 80113 balance_dirty_pages
import { TICK_MS } from '../parsers/proc-pid-stat';
import { sum } from '../statistics';
import { sh, type Script } from '../target/quote';
import type { Process } from './process';

/** Each pause is this share of the time so far, so an hour takes a few hundred samples. */
export const PAUSE_SHARE = 1 / 30;
const FIRST_PAUSE_MS = 50;
const MAX_THREADS = 128;

export const HIDDEN_PLACE = '0';
export const PLACE_IS_HIDDEN =
  "Only the process's owner and root may see where it sleeps. Connect as one of them.";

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
 * Prints READY, and samples until a line arrives. Only `sleep` is a new process. Each child is reaped, since a
 * postmaster that is PID 1 takes a killed orphan for a crash.
 */
export function samplerScript(process: Process, backendPid: number | undefined): Script {
  return sh`
task() {
  read -r stat <"$2/stat" || return
  run=- queued=- place=0
  read -r run queued rest <"$2/schedstat"
  set -- "$1" "$2" \${stat##*) }
  [ "$3" = D ] && read -r place <"$2/wchan"
  echo "$now $1 \${2##*/} $3 \${14} \${15} $run $queued \${place:-0}"
}
sample() {
  read -r now rest </proc/uptime
  threads=0
  for thread in /proc/${process.pid}/task/*; do
    [ $((threads += 1)) -le ${MAX_THREADS} ] && task main "$thread"
  done
  ${backendPid === undefined ? sh`:` : findWorkers(process, backendPid)}
} 2>/dev/null
(
  trap 'stop=1' TERM
  sample; began=\${now%.*}\${now#*.}
  echo READY
  until [ "$stop" ]; do
    ms=$(( (\${now%.*}\${now#*.} - began) * 10 / ${Math.round(1 / PAUSE_SHARE)} + ${FIRST_PAUSE_MS} + 2 * threads + 1000 ))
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

interface Sample {
  atMs: number;
  role: string;
  id: string;
  state: string;
  userMs: number;
  kernelMs: number;
  /** NaN on a kernel without scheduler statistics. */
  runMs: number;
  queuedMs: number;
  place: string;
}

/** Added up over the tasks of one role. */
export interface TaskTimes {
  count: number;
  userMs: number;
  kernelMs: number;
  runQueueMs?: number;
  /** The time that the samples cover. */
  sampledMs: number;
  /** Sampled: time in state R. */
  runnableMs: number;
  /** Sampled: time in state D, by the kernel function that it slept in. */
  blocked: Map<string, number>;
}

function parseSamples(text: string): Sample[] {
  const lines = text.matchAll(/^([\d.]+) (main|worker) (\d+) (\S) (\d+) (\d+) (\S+) (\S+) (\S+)/gm);
  return [...lines].map(([, at, role = '', id = '', state = '', user, kernel, run, queued, place = '']) => ({
    atMs: Number(at) * 1000,
    role,
    id,
    state,
    userMs: Number(user) * TICK_MS,
    kernelMs: Number(kernel) * TICK_MS,
    runMs: Number(run) / 1e6,
    queuedMs: Number(queued) / 1e6,
    place,
  }));
}

/** Undefined when no task of that role was seen. */
export function taskTimesOf(text: string, role: 'main' | 'worker'): TaskTimes | undefined {
  const all = parseSamples(text);
  const samples = all.filter((sample) => sample.role === role);
  const [first, last] = [new Map<string, Sample>(), new Map<string, Sample>()];
  const blocked = new Map<string, number>();
  let [sampledMs, runnableMs] = [0, 0];
  for (const sample of samples) {
    // A task that is missing from the first round was born since, with its counters at zero.
    if (sample.atMs - (all[0]?.atMs ?? 0) < 1 && !first.has(sample.id)) first.set(sample.id, sample);
    const weightMs = sample.atMs - (last.get(sample.id) ?? sample).atMs;
    sampledMs += weightMs;
    if (sample.state === 'R') runnableMs += weightMs;
    if (sample.state === 'D') blocked.set(sample.place, (blocked.get(sample.place) ?? 0) + weightMs);
    last.set(sample.id, sample);
  }
  if (last.size === 0) return undefined;

  const rise = (counter: 'userMs' | 'kernelMs' | 'runMs' | 'queuedMs'): number =>
    sum([...last].map(([id, sample]) => sample[counter] - (first.get(id)?.[counter] ?? 0)));
  const tickedMs = rise('userMs') + rise('kernelMs');
  const scheduled = [...last.values()].some(({ runMs }) => runMs > 0);
  // The scheduler's total is exact. The ticks only tell how it divides.
  const cpuMs = scheduled ? rise('runMs') : tickedMs;
  const kernelMs = tickedMs > 0 ? (cpuMs * rise('kernelMs')) / tickedMs : 0;
  const runQueueMs = scheduled ? rise('queuedMs') : undefined;
  return { count: last.size, userMs: cpuMs - kernelMs, kernelMs, runQueueMs, sampledMs, runnableMs, blocked };
}

// The far side of a command. Remote processes outlive their channel, its signals and the client, so each
// command runs in a session of its own, beside a timer. The command's end, the end of input and the deadline
// all end that timer, and what follows is the same: stop what is left, clean up, remove the directory.
// It needs only sh, sleep, grep and setsid, and runs under dash, bash and busybox.
import { sh, type Script } from '../quote';
import type { Command } from '../target';

/** The supervisor's exit status when the command did not end by itself. */
export const STOPPED = 251;

/** Says its PID, passes one line on to the command, and ends the timer ($1) when the input ends. */
const WATCHER = sh`echo $$; read -r line && echo && exec >&- && read -r line; kill $1`;

/** Runs the script ($1) and then kills the timer ($2), with the one signal that means "it ended by itself". */
const RUNNER = sh`
/bin/sh -c "$3" pgplumb $2 4>&- | {
  read -r watcher
  (exec /bin/sh -c "$1" sh 2>&4 4>&-)
  status=$?
  kill $watcher
  exit $status
}
status=$?
kill -KILL $2
exit $status`;

/**
 * Processes are ended leaves first, so that each is reaped by its own parent. In a container the postmaster
 * is PID 1, and takes an orphan that dies by a signal for a crashed backend: it would restart the server.
 * There, processes are held still while the leaves are picked, or one could fork just before its signal.
 * URG, which other programs ignore, tells the script's own shell to go no further.
 */
const STOP = sh`
pause() { sleep 0.1 || sleep 1; }
among() { case $2 in *" $1 "*) ;; *) return 1 ;; esac; }
survey() {
  members= parents=
  for file in $(grep -ls ") . [0-9]* [0-9]* $job " /proc/[0-9]*/stat); do
    read -r line <$file || continue
    set -- \${line##*) }
    [ "$4" = $job ] || continue
    parents="$parents $2 "
    [ $1 = Z ] || [ $2 = "$postmaster" ] || members="$members \${line%% *}:$2"
  done
  [ -n "$members" ]
}
stop() {
  read -r line </proc/self/stat
  if [ -z "$setsid" ] || [ "\${line%% *}" != $$ ]; then
    kill -TERM -$job || kill -TERM $job
    pause
    kill -0 -$job && sleep 1 && kill -KILL -$job
    return
  fi
  read -r line </proc/1/comm
  case $line in *postgres* | postmaster) postmaster=1 ;; *) postmaster= ;; esac
  kill -URG -$job
  killed=
  for round in TERM TERM TERM TERM TERM TERM TERM TERM KILL parent KILL parent KILL parent KILL parent KILL; do
    survey || return
    pids=
    for member in $members; do pids="$pids \${member%:*} "; done
    [ -z "$postmaster" ] || { kill -STOP $pids; survey; }
    for member in $members; do
      pid=\${member%:*} parent=\${member#*:}
      among $pid "$pids" && ! among $pid "$parents$killed" || continue
      if [ $round != parent ]; then kill -$round $pid
      elif among $parent "$pids"; then kill -KILL $parent; fi
      [ $round != KILL ] || killed="$killed $pid "
    done
    [ -z "$postmaster" ] || kill -CONT $pids
    pause
  done
}`;

const SUPERVISOR = sh`
script=$1 cleanup=$2 seconds=$3 scratch=$4 runner=$5 watcher=$6 postmaster=
${STOP}
trap : HUP INT TERM PIPE
if [ -n "$scratch" ]; then
  scratch=$(mktemp -d "\${TMPDIR:-/tmp}/pgplumb.XXXXXX") && cd "$scratch" || exit 1
fi
exec 3<&0 4>&2 2>/dev/null
sleep $seconds >/dev/null 3<&- 4>&- &
timer=$!
setsid=$(command -v setsid) || set -m
$setsid /bin/sh -c "$runner" pgplumb "$script" $timer "$watcher" <&3 3<&- &
job=$!
wait $timer
if [ $? = 137 ]; then
  wait $job
  status=$?
  kill -0 -$job && stop
else
  status=${STOPPED}
  kill -0 $timer && kill $timer && wait $timer
  stop
fi
[ -z "$cleanup" ] || /bin/sh -c "$cleanup" </dev/null >/dev/null 3<&- 4>&-
[ -z "$scratch" ] || { cd / && rm -rf "$scratch"; }
[ -z "$postmaster" ] || wait $job
exit $status`;

export function supervised(command: Command, timeoutMs: number, takesInput: boolean): Script {
  const preamble = `trap 'wait; exit 1' URG PIPE; ${takesInput ? '' : 'exec </dev/null; '}`;
  return sh`/bin/sh -c ${SUPERVISOR.text} pgplumb ${[
    preamble + command.script.text,
    command.cleanup?.text ?? '',
    Math.ceil(timeoutMs / 1000),
    command.scratch ? 'scratch' : '',
    RUNNER.text,
    WATCHER.text,
  ]}`;
}

// In a container the postmaster is PID 1, and adopts orphans. It takes one that ends by a signal, or with a status
// above 1, for a crashed backend, and restarts the server. So there each shell runs under a parent of its own, which
// outlasts it and always exits with 0, in case the engine kills the process that it started.
import { sh, type Script } from '../quote';

/** Set for the shell: `safe` where orphans never reach the postmaster, and `unsafe` where they would. */
export const ORPHANS = sh`PGPLUMB_ORPHANS`;

/** prctl's number differs by architecture. 36 makes it adopt its descendants' orphans, and 37 reads that back. */
const SUBREAPER = String.raw`
my ($machine, $script) = @ARGV;
my $prctl = {x86_64 => 157, aarch64 => 167, ppc64le => 171, s390x => 172}->{$machine};
my $adopts = pack 'i', 0;
$prctl and syscall($prctl, 36, 1, 0, 0, 0) == 0 and syscall($prctl, 37, $adopts, 0, 0, 0);
$ENV{${ORPHANS.text}} = 'safe' if unpack 'i', $adopts;
$SIG{$_} = sub {} for qw(HUP INT TERM PIPE);
setpgrp;
fork // exit or exec '/bin/sh', '-c', $script;
1 while wait != -1;
exit 0;`;

/** A shell cannot adopt. pgplumb's own scripts leave no orphan, and perf, which does, is not used under it. */
const PLAIN_PARENT = sh`trap : HUP INT TERM PIPE; /bin/sh -c "$1"; exit 0`;

/** Reaches `done` in a shell that is safe to work in: this one, or a new one below it. */
export function awayFromPostmaster(done: Script): Script {
  const shell = sh`${done}; exec /bin/sh`.text;
  return sh`{
    init=; { read -r init </proc/1/comm; } 2>/dev/null
    case $init in *postgres* | postmaster)
      export ${ORPHANS}=unsafe
      if perl -e 1 2>/dev/null; then perl -e ${SUBREAPER} "$(uname -m)" ${shell}
      else $(command -v setsid) /bin/sh -c ${PLAIN_PARENT.text} pgplumb ${shell}; fi
      exit 0
    esac
    ${done}
  }`;
}

// What a shell finds around it.
import { NEEDS } from '../../record/needs';
import { sh } from '../quote';
import type { Shell } from '../target';
import { ORPHANS } from './reaper';

const TOOLS = [
  ...['perf', 'strace', 'gdb', 'objdump', 'readelf', 'nm', 'bpftrace'],
  ...['dmesg', 'journalctl', 'systemd-detect-virt', 'lscpu', 'getconf'],
  ...['sudo', 'nsenter', 'timeout', 'awk', 'stat', 'ps'],
];

export interface Machine {
  uid: number;
  user: string;
  /** As `uname -s` prints it. */
  system: string;
  /** As `uname -r` prints it. */
  kernel: string;
  /** The same in a container as on its host. Empty where it cannot be read. */
  bootId: string;
  /** `ID` and `ID_LIKE` of os-release. */
  distributions: string[];
  /** PostgreSQL is PID 1, and nothing keeps an orphan from it. */
  orphansCrashServer: boolean;
  /** Those that can be used. */
  tools: ReadonlySet<string>;
  /** The role and database that the official image was told to create. */
  image: { user?: string; dbname?: string };
}

/** Ubuntu's `perf` is a script that looks for the running kernel's own build, and fails without it. */
const SCRIPT = sh`
echo "$(id -u)"; echo "$(id -un)"; echo "$(uname -sr)"; echo "$POSTGRES_USER"; echo "$POSTGRES_DB"; echo "$${ORPHANS}"
read -r boot </proc/sys/kernel/random/boot_id; echo "$boot"
echo $(grep -E '^ID(_LIKE)?=' /etc/os-release)
works() { [ $1 != perf ] || [ "$(head -c 2 "$(command -v perf)")" != '#!' ] || perf --version; }
for tool in ${TOOLS}; do command -v $tool >/dev/null && works $tool >/dev/null && echo $tool; done`;

export async function surveyMachine(shell: Shell): Promise<Machine> {
  const lines = (await shell.run({ script: SCRIPT })).output.split('\n');
  const [uid = '', user, uname = '', role, dbname, orphans, bootId = '', release = '', ...tools] = lines;
  const [system = '', kernel = ''] = uname.split(' ');
  const orphansCrashServer = orphans === 'unsafe';
  return {
    uid: parseInt(uid, 10),
    user: user || uid,
    system,
    kernel,
    bootId,
    distributions: release.match(/[a-z][a-z-]+/g) ?? [],
    orphansCrashServer,
    // Whenever perf fails to start, it signals its child and exits without waiting for it.
    tools: new Set(tools.filter((tool) => tool && !(tool === 'perf' && orphansCrashServer))),
    image: { user: role || undefined, dbname: dbname || undefined },
  };
}

/** Why a tool is not among the machine's, and what to install: a sentence and a half, to which a purpose can be added. */
export function howToGet(tool: string, name: string, machine: Machine): string {
  if (tool !== 'perf') return `${tool} is not installed on ${name}. Install \`${tool}\``;
  if (machine.orphansCrashServer) {
    return `perf is not used in ${name}: with no perl to look after it, it could make PostgreSQL restart. ${NEEDS.containerHost}, or install \`perl\` and \`perf\` in it`;
  }
  return `perf is not installed on ${name}. Install \`${perfPackage(machine)}\``;
}

function perfPackage({ distributions, kernel }: Machine): string {
  // linux-tools-generic does not serve the kernels of AWS, Azure and Google Cloud.
  if (distributions.includes('ubuntu')) return `linux-tools-${kernel}`;
  return distributions.includes('debian') ? 'linux-perf' : 'perf';
}

// What a shell finds around it.
import { sh } from '../quote';
import type { Shell } from '../target';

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
  tools: ReadonlySet<string>;
  /** The role and database that the official image was told to create. */
  image: { user?: string; dbname?: string };
}

export async function surveyMachine(shell: Shell): Promise<Machine> {
  const { output } = await shell.run({
    script: sh`
      echo "$(id -u)"; echo "$(id -un)"; echo "$(uname -s)"; echo "$POSTGRES_USER"; echo "$POSTGRES_DB"
      for tool in ${TOOLS}; do command -v $tool >/dev/null && echo $tool; done`,
  });
  const [uid = '', user, system = '', role, dbname, ...tools] = output.split('\n');
  return {
    uid: parseInt(uid, 10),
    user: user || uid,
    system,
    tools: new Set(tools.filter(Boolean)),
    image: { user: role || undefined, dbname: dbname || undefined },
  };
}

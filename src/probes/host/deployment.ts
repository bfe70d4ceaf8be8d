// What runs the server: which container, pod or unit? A remedy names it, and uses its manager's command.
import * as z from 'zod';
import { ownerOfCgroup, unitsOf, type CgroupOwner } from '../../parsers/cgroup-owner';
import { parseExecPrefix } from '../../parsers/exec-prefix';
import { parseCgroup } from '../../parsers/proc-cgroup';
import type { Evidence } from '../../record/investigation';
import { quote, sh, type Script } from '../../target/quote';
import { findEvidence, ifAvailable, keepCommand, keepQuery, rowsOf } from '../../sampling/evidence';
import type { Context } from '../probe';
import { keepServerProcess, processOf } from '../../sampling/process';
import { insideContainer } from './container';
import { containerOf, keepContainer } from './inspected-container';
import { keepPod, podOf } from './pod';
import { podFacts, podFactsOf, UNKNOWN_RISK } from './pod-change';

export const deploymentFacts = z.object({
  serverManager: z
    .string()
    .describe(
      'What runs the server: docker, podman, kubernetes, container (of another engine), systemd, none or unknown',
    ),
  serverContainer: z.string().describe("Its container's name or id; in Kubernetes, its name within the pod"),
  serverEngineCommand: z
    .string()
    .describe('docker or podman as a shell must run it to reach that container, with any context'),
  serverPidLookup: z.string().describe("Shell text that gives the container's first PID on its host"),
  serverSetsCpuQuota: z.boolean().describe('The container was given `--cpu-quota`, and not `--cpus`'),
  serverDataOnVolume: z.boolean().describe("The data folder is on one of the container's volumes"),
  serverUnits: z.array(z.string()).describe("Its systemd unit's slices from the top, then the unit"),
  serverCgroups: z.array(z.string()).describe('The folders of its version 2 cgroups, from the top'),
  serverRestartCommand: z
    .string()
    .describe('The command that restarts it. Absent unless that keeps its data'),
  ...podFacts.shape,
});
type DeploymentFacts = Partial<z.infer<typeof deploymentFacts>>;

const [PREFIX, MOUNTS, DATA] = ['prefix', 'mounts', 'data-folder'];
/** Each engine mounts a file into the container from a folder that is named after it. */
const MOUNT_SIGNS = [
  'pods/[0-9a-f-]+/containers/[^/ ]+/[^ ]+ /dev/termination-log ',
  'containers/[0-9a-f]{64}/userdata/.containerenv /run/.containerenv ',
  'containers/[0-9a-f]{64}/hostname /etc/hostname ',
].join('|');
const MOUNTS_SQL = `SELECT sign[1] FROM regexp_matches(pg_read_file('/proc/self/mountinfo', 0, 4194304), '${MOUNT_SIGNS}', 'g') AS sign`;
const DATA_SQL = "SELECT setting FROM pg_settings WHERE name = 'data_directory'";

export async function keepDeployment(context: Context): Promise<void> {
  const { entry } = context.target;
  const [process, host] = await Promise.all([
    ifAvailable(() => keepServerProcess(context)),
    ifAvailable(() => context.target.host()),
  ]);
  if (!host) return void (process && (await ifAvailable(() => keepQuery(context, MOUNTS, MOUNTS_SQL))));
  const signs = (pid: number | 'self'): Script => sh`grep -Eso ${MOUNT_SIGNS} /proc/${pid}/mountinfo`;
  if (!entry) return void (process && (await keepCommand(context, MOUNTS, { script: signs(process.pid) })));
  const { output } = await keepCommand(insideContainer(context), MOUNTS, {
    script: sh`${signs('self')}; echo "PGDATA=$PGDATA"; uname -n`,
  });
  const prefix = parseExecPrefix(entry.prefix);
  if (!prefix) return;
  context.keep({ name: PREFIX, kind: 'command', command: entry.prefix, output: '', durationMs: 0 });
  await ifAvailable(() => keepQuery(context, DATA, DATA_SQL));
  if (prefix.manager === 'kubernetes') await keepPod(context, prefix, output.trim().split('\n').at(-1) ?? '');
  else await keepContainer(context, prefix);
}

/** Seen from inside, a cgroup has no name. For Kubernetes, this name is the container's within its pod. */
function ownerByMounts(text: string): CgroupOwner | undefined {
  const inPod = /pods\/[^/]+\/containers\/([^/]+)\//.exec(text)?.[1];
  if (inPod) return { manager: 'kubernetes', name: inPod };
  const [, id, file] = /containers\/([0-9a-f]{12})[0-9a-f]*\/(userdata|hostname)/.exec(text) ?? [];
  return id ? { manager: file === 'userdata' ? 'podman' : 'docker', name: id } : undefined;
}

/** Only a privileged role is told. The official images keep it in the environment too. */
function dataFolderOf(evidence: readonly Evidence[], mounts: string): string | undefined {
  const asked = findEvidence(evidence, DATA);
  return (asked && rowsOf(asked)[0]?.setting) ?? /^PGDATA=(.+)$/m.exec(mounts)?.[1];
}

function hostFactsOf(folders: string[], version?: number): DeploymentFacts {
  const units = unitsOf(folders[0] ?? '');
  const unit = units.at(-1) ?? '';
  return {
    serverManager: units.length > 0 ? 'systemd' : 'none',
    serverUnits: units,
    serverCgroups: version === 2 ? folders.slice(0, -1).reverse() : undefined,
    // A server that cron, Patroni or a login started shares that unit with more than itself.
    serverRestartCommand: /^postgres.*\.service$/.test(unit)
      ? `sudo systemctl restart ${quote(unit)}`
      : undefined,
  };
}

export function deploymentOf(evidence: readonly Evidence[], inContainer?: boolean): DeploymentFacts {
  const prefix = parseExecPrefix(findEvidence(evidence, PREFIX)?.command ?? '');
  const mounts = findEvidence(evidence, MOUNTS)?.output ?? '';
  const { folders = [], version } = parseCgroup(processOf(evidence)?.cgroup ?? '', 'cpu') ?? {};
  const [byMounts, byCgroup] = [ownerByMounts(mounts), ownerOfCgroup(folders[0] ?? '')];
  const named = byCgroup && !['systemd', 'container'].includes(byCgroup.manager) ? byCgroup : byMounts;
  const dataFolder = dataFolderOf(evidence, mounts);

  if ([prefix, byMounts, byCgroup].some((sign) => sign?.manager === 'kubernetes')) {
    const containers = podOf(evidence)?.pod.spec.containers;
    const container = byMounts?.name ?? (containers?.length === 1 ? containers[0]?.name : undefined);
    return {
      serverManager: 'kubernetes',
      serverContainer: container,
      podReplacementRisk: UNKNOWN_RISK,
      ...(prefix && podFactsOf(evidence, { command: prefix.command, container, dataFolder })),
    };
  }
  const container = containerOf(evidence, dataFolder);
  const manager = named?.manager ?? prefix?.manager;
  const name = container?.name ?? prefix?.name.replace(/['"]/g, '') ?? named?.name;
  if (manager && name) {
    // Podman keeps each user's containers apart, and root's are in no user's slice.
    const rootful = manager === 'podman' && named === byCgroup && !folders[0]?.includes('/user.slice/');
    const command = prefix?.command ?? (rootful ? 'sudo podman' : manager);
    const survivesRestart = manager === 'docker' || container?.autoRemove === false;
    return {
      serverManager: manager,
      serverContainer: name,
      serverEngineCommand: command,
      serverPidLookup: `$(${command} container inspect --format '{{.State.Pid}}' ${quote(name)})`,
      serverSetsCpuQuota: container?.setsCpuQuota,
      serverDataOnVolume: container?.dataOnVolume,
      serverRestartCommand:
        survivesRestart && container?.dataOnVolume !== false
          ? `${command} restart ${quote(name)}`
          : undefined,
    };
  }
  if (inContainer || byCgroup?.manager === 'container') return { serverManager: 'container' };
  return folders.length > 0 ? hostFactsOf(folders, version) : { serverManager: 'unknown' };
}

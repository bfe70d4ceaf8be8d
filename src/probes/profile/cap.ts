// The command that holds a noisy neighbour to a share of a CPU.
import { ownerOfCgroup } from '../../parsers/cgroup-owner';
import { quote } from '../../target/quote';
import { isPostgres } from '../../sampling/process';
import type { Owner } from './owners';

/** Services that run more than the neighbour: logins, other containers, or the database. */
const SHARED_UNIT =
  /^(?:sshd?|cron|crond|docker|containerd|kubelet|k3s|patroni|postgres.*|systemd-.*|user@.*)\./;

export function capCommandOf({ command, cgroup }: Omit<Owner, 'stacks'>, cpus: number): string | undefined {
  const owner = ownerOfCgroup(cgroup ?? '');
  if (!owner || isPostgres(command)) return undefined;
  const tenths = Math.max(1, Math.round(10 * cpus));
  const { manager, name } = owner;
  if (manager === 'docker') return `docker update --cpus ${tenths / 10} ${name}`;
  if (manager === 'podman')
    return `${cgroup?.includes('/user.slice/') ? '' : 'sudo '}podman update --cpus ${tenths / 10} ${name}`;
  return manager === 'systemd' && name.endsWith('.service') && !SHARED_UNIT.test(name)
    ? `sudo systemctl set-property --runtime ${quote(name)} CPUQuota=${10 * tenths}%`
    : undefined;
}

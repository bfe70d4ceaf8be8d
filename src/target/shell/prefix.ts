// The command that leads from the host into a container.
import { Failure } from '../../errors';
import type { TargetConfig } from '../config';

export interface Container {
  prefix: string;
  /** Absent for a prefix of the user's own. */
  name?: string;
}

export function containerOf({ docker, kubectl, exec }: TargetConfig): Container | undefined {
  if ([docker, kubectl, exec].filter((each) => each !== undefined).length > 1) {
    throw new Failure('input', 'Give only one of docker, kubectl and exec.');
  }
  if (docker !== undefined) {
    if (!/^\w[\w.-]*$/.test(docker)) {
      throw new Failure('input', `"${docker}" is not a container's name or id. \`docker ps\` lists them.`);
    }
    return { prefix: `docker exec -i ${docker}`, name: docker };
  }
  if (kubectl !== undefined) {
    if (!/^\w[\w./-]*$/.test(kubectl)) {
      const advice =
        "For a namespace or a container, use exec: 'kubectl exec -i -n NAMESPACE POD -c NAME --'.";
      throw new Failure('input', `"${kubectl}" is not a pod's name. ${advice}`);
    }
    return { prefix: `kubectl exec -i ${kubectl} --`, name: kubectl };
  }
  if (exec === undefined) return undefined;
  if (!exec.trim() || /[\0\r\n]/.test(exec)) {
    throw new Failure('input', "The exec prefix must be one line, such as 'podman exec -i db'.");
  }
  return { prefix: exec.trim() };
}

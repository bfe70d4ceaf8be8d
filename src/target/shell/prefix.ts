// The command that leads from the host into a container.
import { Failure } from '../../errors';
import type { TargetConfig } from '../config';
import { sh } from '../quote';

export interface Container {
  prefix: string;
  /** Absent for a prefix of the user's own. */
  name?: string;
}

export function containerOf(config: TargetConfig): Container | undefined {
  const { docker, kubectl, exec, context, namespace } = config;
  checkEngineContext(config);
  if ([docker, kubectl, exec].filter((each) => each !== undefined).length > 1) {
    throw new Failure('input', 'Give only one of docker, kubectl and exec.');
  }
  if (docker !== undefined) {
    if (!/^\w[\w.-]*$/.test(docker)) {
      throw new Failure('input', `"${docker}" is not a container's name or id. \`docker ps\` lists them.`);
    }
    const engine = context ? [context.includes('://') ? '--host' : '--context', context] : [];
    return { prefix: sh`${['docker', ...engine]} exec -i ${docker}`.text, name: docker };
  }
  if (kubectl !== undefined) {
    if (!/^\w[\w./-]*$/.test(kubectl)) {
      const advice =
        "Give its namespace separately. For one of its containers, use exec: 'kubectl exec -i -n NAMESPACE POD -c NAME --'.";
      throw new Failure('input', `"${kubectl}" is not a pod's name. ${advice}`);
    }
    const cluster = [
      ...(context ? ['--context', context] : []),
      ...(namespace ? ['--namespace', namespace] : []),
    ];
    return { prefix: sh`${['kubectl', ...cluster]} exec -i ${kubectl} --`.text, name: kubectl };
  }
  if (exec === undefined) return undefined;
  if (!exec.trim() || /[\0\r\n]/.test(exec)) {
    throw new Failure('input', "The exec prefix must be one line, such as 'podman exec -i db'.");
  }
  return { prefix: exec.trim() };
}

function checkEngineContext({ docker, kubectl, context, namespace }: TargetConfig): void {
  if (context !== undefined && (docker ?? kubectl) === undefined)
    throw new Failure('input', 'A context needs docker or kubectl, to say what to enter there.');
  if (namespace !== undefined && kubectl === undefined)
    throw new Failure('input', 'A namespace needs kubectl, to say which of its pods to enter.');
  if ([context, namespace].some((name) => name !== undefined && !/^[\w@][^\p{Cc}]*$/u.test(name)))
    throw new Failure('input', 'A context or a namespace must be a name on one line.');
}

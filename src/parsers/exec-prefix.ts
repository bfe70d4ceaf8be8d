// The command that enters a container, split into the program with its own options and what it enters.
//
//   sudo docker --context prod exec -i -u postgres shop-db
//   kubectl exec -i -n shop postgres-0 -c postgres --

/** All parts stay shell text, quoted as they were typed. */
export interface ExecPrefix {
  manager: 'docker' | 'podman' | 'kubernetes';
  /** The program, with the options that choose its daemon or cluster. */
  command: string;
  /** The container, or the pod. */
  name: string;
  /** kubectl's `--namespace`. */
  namespace?: string;
}

const WORD = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/g;
const PROGRAM = /(?:^|[/\\])(docker|podman|kubectl|oc)(?:\.exe)?$/;
/** Assignments, `env` and `sudo` pass their words on as they are. `ssh` and the like split them again. */
const TRANSPARENT = /^(?:\w+=.*|env|sudo|doas|microk8s|k3s|-[nEH])$/;
const EXEC_OPTION_WITH_VALUE = /^(?:-[dit]*[euw]|--(?:env|env-file|user|workdir|detach-keys|preserve-fds?))$/;
const KUBECTL_SWITCH = /^(?:-[itq]+|--(?:stdin|tty|quiet)(?:=\w+)?)$/;
const KUBECTL_OWN_SWITCH = /^--(?:insecure-skip-tls-verify|disable-compression)$/;

function parseKubectl(program: string[], words: string[]): ExecPrefix | undefined {
  const [options, operands] = [[] as string[], [] as string[]];
  let namespace: string | undefined;
  const rest = words.filter((word) => !KUBECTL_SWITCH.test(word));
  for (let word = rest.shift(); word !== undefined && word !== '--'; word = rest.shift()) {
    const [, flag, attached] = /^(--[\w-]+|-\w)=?(.+)?$/.exec(word) ?? [];
    if (!flag) operands.push(word);
    else if (KUBECTL_OWN_SWITCH.test(word)) options.push(word);
    else {
      const value = attached ?? rest.shift() ?? '';
      if (flag === '-n' || flag === '--namespace') namespace = value;
      else if (!['-c', '--container', '--pod-running-timeout'].includes(flag))
        options.push(attached ? word : `${flag} ${value}`);
    }
  }
  const [verb, name] = operands;
  if (verb !== 'exec' || !name) return undefined;
  return { manager: 'kubernetes', command: [...program, ...options].join(' '), name, namespace };
}

/** Undefined for any other way in, such as `nsenter` or `docker compose exec`. */
export function parseExecPrefix(prefix: string): ExecPrefix | undefined {
  const words = [...(prefix.match(WORD) ?? [])];
  const at = words.findIndex((word) => !TRANSPARENT.test(word));
  const manager = PROGRAM.exec(words[at] ?? '')?.[1];
  if (!manager) return undefined;
  if (manager !== 'docker' && manager !== 'podman')
    return parseKubectl(words.slice(0, at + 1), words.slice(at + 1));
  const verb = words.indexOf('exec', at);
  const name = words.find(
    (word, index) =>
      index > verb && !word.startsWith('-') && !EXEC_OPTION_WITH_VALUE.test(words[index - 1] ?? ''),
  );
  if (verb < 0 || !name || words.slice(at, verb).includes('compose')) return undefined;
  const command = words.slice(0, words[verb - 1] === 'container' ? verb - 1 : verb).join(' ');
  return { manager, command, name };
}

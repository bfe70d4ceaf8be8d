// The first half of adding a target: the way to a shell beside the database.
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { TargetConfig } from '../../target/config';
import { listContainers } from '../../target/containers';
import { sshAliases } from '../../target/ssh/config-file';
import { label } from '../../workspace/plain-text';
import { answered } from '../notify';

export type Route = Pick<TargetConfig, 'ssh' | 'local' | 'docker' | 'kubectl'>;

type Choice = vscode.QuickPickItem & { route?: () => Route | Promise<Route> };

const TITLE = 'Add a target';
/** A Docker engine that is starting up must not hold the list back. */
const DOCKER_WAIT_MS = 1500;

function heading(text: string): Choice {
  return { label: text, kind: vscode.QuickPickItemKind.Separator };
}

async function choose(choices: Choice[] | Promise<Choice[]>, placeHolder: string): Promise<Route> {
  const options = { title: TITLE, placeHolder, ignoreFocusOut: true, matchOnDescription: true };
  return (await answered(vscode.window.showQuickPick(choices, options))).route?.() ?? {};
}

async function askWord(prompt: string): Promise<string> {
  const validateInput = (text: string): string | undefined =>
    /^[^\s-]\S*$/.test(text.trim()) ? undefined : 'Give one word, without options.';
  const options = { title: TITLE, prompt, validateInput, ignoreFocusOut: true };
  return (await answered(vscode.window.showInputBox(options))).trim();
}

async function runningContainers(): Promise<Choice[]> {
  const containers = await Promise.race([listContainers(), delay(DOCKER_WAIT_MS, [])]);
  return containers.map(({ name, image }) => ({
    label: `$(package) ${label(name)}`,
    description: label(image),
    route: () => ({ docker: name }),
  }));
}

function namedContainer(host: Route): Choice {
  const route = async (): Promise<Route> => ({ ...host, docker: await askWord("The container's name.") });
  return { label: '$(package) A Docker container…', route };
}

function namedPod(host: Route): Choice {
  const route = async (): Promise<Route> => ({ ...host, kubectl: await askWord("The pod's name.") });
  return { label: '$(symbol-namespace) A Kubernetes pod…', route };
}

function behindSsh(ssh: string): Promise<Route> {
  const choices = [
    { label: '$(server) On the host itself', description: 'or reached through it', route: () => ({ ssh }) },
    namedContainer({ ssh }),
    namedPod({ ssh }),
  ];
  return choose(choices, `Where on ${ssh} does PostgreSQL run?`);
}

async function firstChoices(): Promise<Choice[]> {
  const [aliases, containers] = await Promise.all([sshAliases(), runningContainers()]);
  const anotherHost = async (): Promise<Route> =>
    behindSsh(await askWord('The SSH host, as user@host or user@host:port.'));
  return [
    heading('running containers'),
    ...containers,
    heading('with a shell'),
    { label: '$(device-desktop) This machine', route: () => ({ local: true }) },
    { label: '$(remote) Over SSH…', route: anotherHost },
    namedContainer({}),
    namedPod({}),
    heading('without a shell'),
    { label: '$(database) SQL alone', description: 'a managed server, such as RDS or Cloud SQL' },
    heading('from your ssh_config'),
    ...aliases.map((alias) => ({
      label: `$(remote) ${label(alias)}`,
      route: () => behindSsh(alias),
    })),
  ];
}

export function pickRoute(): Promise<Route> {
  return choose(firstChoices(), 'Where does PostgreSQL run?');
}

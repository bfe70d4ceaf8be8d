// A shell becomes a Host once it is proven to see this database's own processes.
import { Failure, Unavailable } from '../errors';
import { NEEDS } from '../record/needs';
import { identify, processesKnownAs, seenFromHost, type Backend, type Process } from './processes';
import { sh } from './quote';
import type { Commands } from './shell/commands';
import { howToGet, type Machine } from './shell/survey';
import type { Host } from './target';
import { ignore } from './waiting';

export interface OwnBackend {
  /** The backend of pgplumb's own connection. */
  backend: Backend;
  /** False behind a pooler, where the backend may end while the connection lasts. */
  direct: boolean;
}

interface Proof {
  process: Process;
  root?: 'required';
}

export async function proveHost(name: string, commands: Commands, own?: OwnBackend): Promise<Host> {
  const { system } = await commands.machine;
  if (system !== 'Linux') {
    const advice = `${NEEDS.container}, if PostgreSQL runs in one there. SQL alone is used instead.`;
    throw new Unavailable(
      `${name} runs ${system || 'an unknown system'}, and only Linux can be measured. ${advice}`,
    );
  }
  const outside = own && commands.outside();
  const proof = own && (await findOwnBackend(name, commands, own.backend));
  const host = await hostOf(commands, own, proof);
  const process = outside && proof && (await findFromOutside(commands, outside, proof.process));
  if (!process) {
    outside?.hangUp();
    return host;
  }
  return {
    ...(await hostOf(outside, own, { process })),
    container: host,
    async pidOfProcess(pid) {
      const inner = (await processesKnownAs(commands, pid)).find((candidate) => candidate.pid === pid);
      const seen = inner && (await seenFromHost(outside, inner));
      if (!seen) throw new Failure('input', `There is no process ${pid} in ${name}.`);
      return seen.pid;
    },
  };
}

/**
 * A container is best measured from its host: that spends none of its quota or memory, and has the tracers, the
 * neighbours and the cgroups above it in view. Undefined for a pod on another machine, and under Docker Desktop.
 */
async function findFromOutside(
  inside: Commands,
  outside: Commands,
  backend: Process,
): Promise<Process | undefined> {
  const [inner, outer] = await Promise.all([inside.machine, outside.machine.catch(ignore)]);
  if (!outer?.bootId || outer.bootId !== inner.bootId) return undefined;
  return mayTrace(inner) && !mayTrace(outer) ? undefined : seenFromHost(outside, backend);
}

function mayTrace({ uid, tools }: Machine): boolean {
  return (tools.has('perf') || tools.has('strace')) && (uid === 0 || tools.has('sudo'));
}

async function hostOf(commands: Commands, own?: OwnBackend, proof?: Proof): Promise<Host> {
  const { name } = commands;
  const machine = await commands.machine;
  commands.warm();
  return {
    name,
    uid: machine.uid,
    user: machine.user,
    tools: machine.tools,
    howToGet: (tool) => howToGet(tool, name, machine),
    run: (command) => commands.run(command),
    start: (command) => commands.start(command),
    canBeRoot: () => commands.canBeRoot(),
    pidOfProcess: (pid) => Promise.resolve(pid),
    async pidOf(backendPid) {
      if (!proof) throw new Unavailable('This target has no database to which that backend could belong.');
      if (own?.direct && backendPid === own.backend.pid) return proof.process.pid;
      const candidates = await processesKnownAs(commands, backendPid, proof.root);
      const sibling = candidates.find(({ parentPid }) => parentPid === proof.process.parentPid);
      if (sibling) return sibling.pid;
      throw new Unavailable(`This server has no process ${backendPid} on ${name}. It may have ended.`);
    },
  };
}

async function findOwnBackend(name: string, commands: Commands, backend: Backend): Promise<Proof> {
  const process = identify(backend, await processesKnownAs(commands, backend.pid));
  if (process) return { process };
  const hidden = (await commands.run({ script: sh`test -r /proc/1/status` })).exitCode !== 0;
  if (hidden && (await commands.canBeRoot())) {
    const seenByRoot = identify(backend, await processesKnownAs(commands, backend.pid, 'required'));
    if (seenByRoot) return { process: seenByRoot, root: 'required' };
  } else if (hidden) {
    throw new Unavailable(
      `${name} hides other users' processes, so it is not proven to be the database's machine, and SQL alone ` +
        'is used. Connect as the user that PostgreSQL runs as, or allow sudo.',
    );
  }
  throw new Unavailable(
    `The database does not run on ${name}: none of its processes is there, so SQL alone is used. If ${name} ` +
      "is a bastion, make it the ProxyJump and give the database's own machine as the SSH host. " +
      `${NEEDS.container}, if PostgreSQL runs in one, or in a VM.`,
  );
}

// A shell becomes a Host once it is proven to see this database's own processes.
import { Unavailable } from '../errors';
import { identify, processesKnownAs, type Backend, type Process } from './processes';
import { sh } from './quote';
import type { Commands } from './shell/commands';
import type { Host } from './target';

export interface Witness {
  /** The backend of pgplumb's own connection. */
  backend: Backend;
  /** False behind a pooler, where the backend may end while the connection lasts. */
  direct: boolean;
}

export async function proveHost(name: string, commands: Commands, witness?: Witness): Promise<Host> {
  const { uid, tools, system } = await commands.machine;
  if (system !== 'Linux') {
    const advice =
      'If PostgreSQL runs in a container there, name it with --docker. SQL alone is used instead.';
    throw new Unavailable(
      `${name} runs ${system || 'an unknown system'}, and only Linux can be measured. ${advice}`,
    );
  }
  const proof = witness && (await findWitness(name, commands, witness.backend));
  return {
    name,
    uid,
    tools,
    run: (command) => commands.run(command),
    start: (command) => commands.start(command),
    canBeRoot: () => commands.canBeRoot(),
    async pidOf(backendPid) {
      if (!proof) throw new Unavailable('This target has no database to which that backend could belong.');
      if (witness.direct && backendPid === witness.backend.pid) return proof.process.pid;
      const candidates = await processesKnownAs(commands, backendPid, proof.root);
      const sibling = candidates.find(({ parentPid }) => parentPid === proof.process.parentPid);
      if (sibling) return sibling.pid;
      throw new Unavailable(`This server has no process ${backendPid} on ${name}. It may have ended.`);
    },
  };
}

async function findWitness(
  name: string,
  commands: Commands,
  backend: Backend,
): Promise<{ process: Process; root?: 'required' }> {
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
      "is a bastion, make it the ProxyJump and give the database's own machine as the SSH host. If " +
      'PostgreSQL is in a container or a VM, enter it with --docker, --kubectl or --exec.',
  );
}

// Containers made of real namespaces, with no engine. They need root.
import { chmod, mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { LAB_PASSWORD } from './password';
import { serverAccount, systemPostgres } from './postgres';
import { findProgram, freePort, type Program, runProgram, startProgram, waitUntilReady } from './processes';
import { scratchFolder } from './scratch';

export interface Container {
  /** PID 1, as the host sees it. */
  pid: number;
  /** What `docker exec -i NAME` is to a real one. */
  prefix: string;
  log(): string;
  stop(): Promise<void>;
}

const UNSHARE = ['--pid', '--fork', '--kill-child', '--mount-proc'];

async function firstProcessOf(unshare: Program): Promise<number> {
  return Number(await runProgram('ps', ['-o', 'pid=', '--ppid', String(unshare.pid)]));
}

/**
 * As in the official image, the postmaster is PID 1 and its socket is in a private /var/run/postgresql.
 * It listens on 5432 in a network of its own or, when `published`, on a free port of the host's loopback.
 * A `distant` one has a boot id of its own, like a pod on another machine, so it is measured from inside.
 */
export async function startPostgresContainer({ published = false, distant = false } = {}): Promise<
  Container & { url: string }
> {
  const scratch = await scratchFolder('container');
  await chmod(scratch.path, 0o755);
  const { uid, gid } = serverAccount()!;
  const port = published ? await freePort() : 5432;
  const asServer = `setpriv --reuid ${uid} --regid ${gid} --clear-groups ${systemPostgres()}`;
  // Anyone on the machine can reach a published port.
  const guarded = `--auth-local trust --auth-host scram-sha-256 --pwfile /run/postgresql/password`;
  const script = `
    ${published ? '' : 'busybox ip link set lo up'}
    mount -t tmpfs -o mode=755 tmpfs /run
    mount -t tmpfs tmpfs ${scratch.path}
    ${distant ? 'cat /proc/sys/kernel/random/uuid >/run/boot; mount --bind /run/boot /proc/sys/kernel/random/boot_id' : ''}
    install -d -o ${uid} /run/postgresql
    printenv PGPASSWORD >/run/postgresql/password
    ${asServer}/initdb -D ${scratch.path}/data -U postgres ${published ? guarded : '-A trust'} -E UTF8 --no-locale --no-sync >/dev/null
    exec ${asServer}/postgres -D ${scratch.path}/data -h ${published ? '127.0.0.1' : '127.0.0.1,::1'} -p ${port} -k /run/postgresql`;
  const namespaces = [...UNSHARE, '--ipc', ...(published ? [] : ['--net'])];
  const program = startProgram('unshare', [...namespaces, 'sh', '-ec', script], {
    cwd: '/',
    env: { ...process.env, PGPASSWORD: LAB_PASSWORD },
    stopSignal: 'KILL',
  });
  await waitUntilReady('The container', program, () =>
    program.output().includes('ready to accept connections'),
  );
  const pid = await firstProcessOf(program);
  return {
    pid,
    prefix: `nsenter --target ${pid} --pid --mount --net --ipc`,
    url: `postgresql://postgres@127.0.0.1:${port}/postgres`,
    log: program.output,
    async stop() {
      await program.stop();
      await scratch.remove();
    },
  };
}

/** The prefix of the same container with one program replaced, as by `/dev/null` to hide it. */
export function replacing(prefix: string, program: string, replacement: string): string {
  return `${prefix} unshare --mount sh -c 'mount --bind ${replacement} "$(command -v ${program})" && exec "$0" "$@"'`;
}

/** A root that holds busybox and nothing else. */
export async function startBusyboxContainer(): Promise<Container> {
  const scratch = await scratchFolder('busybox');
  const busybox = findProgram('busybox')!;
  const script = `
    mount -t tmpfs tmpfs ${scratch.path}; cd ${scratch.path}
    mkdir bin dev proc tmp
    cp ${busybox} bin/
    for library in $(ldd ${busybox} | grep -o '/[^ ]*'); do cp --parents -L $library .; done
    mount -t proc proc proc; touch dev/null; mount --bind /dev/null dev/null
    chroot . /bin/busybox --install -s /bin
    exec chroot . /bin/sh -c 'echo started; while :; do sleep 600 & wait; done'`;
  const program = startProgram('unshare', [...UNSHARE, 'sh', '-ec', script], { stopSignal: 'KILL' });
  await waitUntilReady('The container', program, () => program.output().includes('started'));
  const pid = await firstProcessOf(program);
  return {
    pid,
    prefix: `nsenter --target ${pid} --pid --mount --root --wd`,
    log: program.output,
    async stop() {
      await program.stop();
      await scratch.remove();
    },
  };
}

/** Constructed: `docker` and `kubectl` commands that take the real ones' arguments, and enter by nsenter. */
export async function writeEngineCommands(folder: string, name: string, container: Container): Promise<void> {
  await mkdir(folder, { recursive: true });
  const enter = (expected: string) => `#!/bin/sh
case "$*" in "${expected} "*) shift ${expected.split(' ').length} ;; *) echo "No such container: $3" >&2; exit 1 ;; esac
exec ${container.prefix} "$@"
`;
  await writeFile(path.join(folder, 'docker'), enter(`exec -i ${name}`), { mode: 0o755 });
  await writeFile(path.join(folder, 'kubectl'), enter(`exec -i ${name} --`), { mode: 0o755 });
}

/** The PID that a process has in its own namespace. */
export async function innerPid(hostPid: number): Promise<number> {
  return Number(/^NSpid:.*\s(\d+)$/m.exec(await readFile(`/proc/${hostPid}/status`, 'utf8'))?.[1]);
}

// Faults that show only in a profile, in the kernel's page tables or in its code.
import path from 'node:path';
import type { Guest } from '../guest';
import type { Fault, Undo } from './fault';

const STATEMENT = 'SELECT count(*) FROM generate_series(1, 50000)';
export const NEIGHBOUR_CGROUP = '/sys/fs/cgroup/noisy-pod';

const install = (guest: Guest, program: string) =>
  guest.installProgram(path.join(import.meta.dirname, `${program}.c`));

/** Runs a program in a cgroup of its own, as another container would, and waits for a file that it makes. */
async function startNeighbour(
  guest: Guest,
  command: string,
  file: string,
): Promise<{ pid: number; undo: Undo }> {
  const pid = await guest.background(
    `mkdir -p ${NEIGHBOUR_CGROUP}; echo $$ >${NEIGHBOUR_CGROUP}/cgroup.procs; cd /var/tmp; exec ${command}`,
  );
  await guest.run(`until [ -e ${file} ]; do [ -d /proc/${pid} ]; sleep 0.1; done`);
  return { pid, undo: () => guest.run(`kill ${pid}; rm ${file}`) };
}

const writeLog = (mode: 'drop' | 'keep') => async (guest: Guest) =>
  (await startNeighbour(guest, `log-writer app.log ${mode}`, '/var/tmp/app.log')).undo;

export const FADVISE_STORM: Fault = {
  name: 'fadvise-storm',
  summary: 'A neighbour drops its log from the page cache after every line',
  prepare: (guest) => install(guest, 'log-writer'),
  setUp: writeLog('drop'),
  setUpHarmless: writeLog('keep'),
  statement: STATEMENT,
  playbook: 'kernel-contention',
  finding: 'fadvise-storm',
};

export const DENTRY_STORM: Fault = {
  name: 'dentry-storm',
  summary: 'A neighbour fills the dentry cache with names that do not exist',
  // The chains of a real server's table grow this long only with hundreds of millions of names.
  boot: { kernelArgs: ['dhash_entries=256'] },
  prepare: (guest) => install(guest, 'name-prober'),
  async setUp(guest) {
    const { undo } = await startNeighbour(guest, 'name-prober 100000 filled', '/var/tmp/filled');
    return () => undo().then(() => guest.run('echo 2 >/proc/sys/vm/drop_caches'));
  },
  statement: STATEMENT,
  playbook: 'kernel-contention',
  finding: 'dentry-contention',
};

export async function reserveHugePages(guest: Guest, pages: number): Promise<Undo> {
  await guest.run(`echo ${pages} >/proc/sys/vm/nr_hugepages`);
  await guest.restartPostgres({ settings: { huge_pages: 'try', shared_buffers: '128MB' } });
  return async () => {
    await guest.run('echo 0 >/proc/sys/vm/nr_hugepages');
    await guest.restartPostgres();
  };
}

export const TOO_FEW_HUGE_PAGES: Fault = {
  name: 'too-few-huge-pages',
  summary: 'huge_pages=try finds too few pages reserved, and silently does without',
  setUp: (guest) => reserveHugePages(guest, 20),
  setUpHarmless: (guest) => reserveHugePages(guest, 100),
  statement: STATEMENT,
  playbook: 'huge-pages',
  finding: 'huge-pages-unused',
};

export const MDS: Fault = {
  name: 'mds',
  summary: "An old Intel CPU makes the kernel clear the CPU's buffers after every system call",
  boot: { cpu: 'Nehalem' },
  setUp: async () => async () => undefined,
  statement: STATEMENT,
  playbook: 'cpu-mitigations',
  finding: 'mitigation-overhead',
};

/** Not a Fault, since its subject is a process: eight threads that queue for mmap_lock, or their twin. */
export async function startFileScanner(guest: Guest, method: 'mmap' | 'pread') {
  await install(guest, 'file-scanner');
  return startNeighbour(guest, `file-scanner scanned ${method}`, '/var/tmp/scanned');
}

/** The guest's own guest, which exits twice for CPUID for each time that it exits for I/O. It needs `+svm`. */
export async function startTinyGuest(guest: Guest) {
  await Promise.all([install(guest, 'tiny-guest'), guest.run('modprobe kvm_amd')]);
  return startNeighbour(guest, 'tiny-guest running', '/var/tmp/running');
}

export async function startCpuHopper(guest: Guest, mode: 'hop' | 'stay') {
  await install(guest, 'cpu-hopper');
  return startNeighbour(guest, `cpu-hopper hopping ${mode}`, '/var/tmp/hopping');
}

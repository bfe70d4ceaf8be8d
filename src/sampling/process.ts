// Which process's files to read, and the cgroups that hold it.
import { Failure, Unavailable } from '../errors';
import { parseCgroup, type Controller } from '../parsers/proc-cgroup';
import { parsePidStat, type PidStat } from '../parsers/proc-pid-stat';
import type { Evidence } from '../record/investigation';
import { ifAvailable } from './evidence';
import { hostFilesOf, keepHostFiles } from './host-files';
import type { Context } from './context';

const NAME = 'process';

export interface Process extends PidStat {
  status: string;
  cgroup: string;
}

export interface Level {
  folder: string;
  version: 1 | 2;
}

export function isPostgres(processName: string): boolean {
  return processName === 'postgres' || processName === 'postmaster';
}

async function pidToRead({ subject, target }: Context, ownBackend?: number): Promise<number> {
  if (subject.kind === 'process') return (await target.host()).pidOfProcess(subject.pid);
  // Any backend shares the server's cgroups and mounts, so it stands in for a statement or the host.
  const backendPid =
    subject.kind === 'backend'
      ? subject.pid
      : (ownBackend ?? (await target.database().session((session) => Promise.resolve(session.backendPid))));
  const host = await ifAvailable(() => target.host());
  return host ? host.pidOf(backendPid) : backendPid;
}

export function processOf(evidence: readonly Evidence[]): Process | undefined {
  const files = hostFilesOf(evidence, NAME);
  const pid = Number([...files.keys()][0]?.split('/')[2]);
  const read = (file: string): string => files.get(`/proc/${pid}/${file}`) ?? '';
  const stat = parsePidStat(read('stat'));
  return stat && { ...stat, status: read('status'), cgroup: read('cgroup') };
}

/** Pass the session's backend when called inside one. */
export async function keepProcess(context: Context, ownBackend?: number): Promise<Process> {
  const pid = await pidToRead(context, ownBackend);
  const evidence: Evidence[] = [];
  const paths = ['stat', 'status', 'cgroup'].map((file) => `/proc/${pid}/${file}`);
  await keepHostFiles({ ...context, keep: (item) => evidence.push(item) }, NAME, paths);
  for (const item of evidence) context.keep(item);

  const process = processOf(evidence);
  if (process) return process;
  if (context.subject.kind === 'process')
    throw new Failure('input', `There is no process ${pid} on the host.`);
  throw new Unavailable(`/proc/${pid} cannot be read. The host must run Linux, and show that process.`);
}

/** A host can be investigated without a database, and then there is no process to stand for it. */
export function keepServerProcess(context: Context): Promise<Process | undefined> {
  return context.subject.kind === 'host' ? ifAvailable(() => keepProcess(context)) : keepProcess(context);
}

/** From the process's own group upwards. */
export function levelsOf(process: Process | undefined, controller: Controller): Level[] {
  const hierarchy = parseCgroup(process?.cgroup ?? '', controller);
  return hierarchy?.folders.map((folder) => ({ folder, version: hierarchy.version })) ?? [];
}

export function cgroupPaths(
  process: Process | undefined,
  controller: Controller,
  files: Record<1 | 2, string[]>,
): string[] {
  return levelsOf(process, controller).flatMap(({ folder, version }) =>
    files[version].map((file) => `${folder}/${file}`),
  );
}

/** A reader of one cgroup's files, as the parsers take it. */
export function filesIn(
  files: ReadonlyMap<string, string>,
  { folder }: Level,
): (file: string) => string | undefined {
  return (file) => files.get(`${folder}/${file}`);
}

// A backend's /proc/PID/status, by shell or through the server.
import { parseCounters } from '../../parsers/counters';
import type { Evidence } from '../../record/investigation';
import { hostFilesOf } from '../../sampling/host-files';

export function statusPath(pid: number): string {
  return `/proc/${pid}/status`;
}

/** The counters of each status file among the evidence of that name. */
export function statusesOf(evidence: readonly Evidence[], name: string): Map<string, number>[] {
  return [...hostFilesOf(evidence, name)].flatMap(([path, text]) =>
    path.endsWith('/status') ? [parseCounters(text)] : [],
  );
}

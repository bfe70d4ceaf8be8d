// /proc/sys/fs/dentry-state: all dentries, unused ones, two fields about pruning, and negative ones.
//   116140	104719	45	0	100331	0

export interface DentryState {
  dentries: number;
  /** Absent before Linux 5.0, which leaves the field at zero. */
  negative?: number;
}

export function parseDentryState(text: string): DentryState | undefined {
  const [, dentries, negative] = /^(\d+)(?:\s+\d+){3}\s+(\d+)/.exec(text) ?? [];
  return dentries === undefined
    ? undefined
    : { dentries: Number(dentries), negative: Number(negative) || undefined };
}

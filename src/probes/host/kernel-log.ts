// Lines of the kernel's log: from dmesg, and from the journal where dmesg is denied or has wrapped round.
import { Unavailable } from '../../errors';
import { parseKernelLog, type KernelLine } from '../../parsers/kernel-log';
import type { Evidence } from '../../record/investigation';
import { sh, type Script } from '../../target/quote';
import { commandEvidence } from '../../sampling/evidence';
import type { Context } from '../probe';
import { needsRoot } from '../tracers';

const NAME = 'kernel-log';
/** The kernel's first line. A log that still has it has lost nothing. */
const BOOT_LINE = 'Linux version ';
const READERS: Record<string, Script> = {
  dmesg: sh`dmesg`,
  journalctl: sh`journalctl --dmesg --boot --quiet --no-pager --output=short-monotonic`,
};

/** Keeps the lines that match an extended regular expression, in either case. sudo is the last resort. */
export async function keepKernelLog(context: Context, pattern: string): Promise<void> {
  const host = await context.target.host();
  const readers = Object.entries(READERS).filter(([tool]) => host.tools.has(tool));
  if (readers.length === 0) {
    throw new Unavailable(
      `dmesg is not installed on ${host.name}. Install \`util-linux\` to read the kernel's log.`,
    );
  }
  let readable = false;
  const readWhole = async (root?: 'required'): Promise<boolean> => {
    for (const [, reader] of readers) {
      const filter = sh`grep -iE ${`${BOOT_LINE}|${pattern}`}`;
      // The last line tells a log with no match from one that could not be read.
      const result = await host.run({ script: sh`${reader} | ${filter} || ${reader} | tail -n 1`, root });
      context.keep(commandEvidence(NAME, result));
      readable ||= result.output.trim() !== '';
      if (result.output.includes(BOOT_LINE)) return true;
    }
    return false;
  };
  if (await readWhole()) return;
  const rootMayHelp = host.uid !== 0 && (!readable || host.tools.has('journalctl'));
  if (rootMayHelp && (await host.canBeRoot())) await readWhole('required');
  if (readable) return;
  if (host.uid !== 0 && !(await host.canBeRoot())) throw needsRoot(host, "read the kernel's log");
  throw new Unavailable(
    `The kernel's log cannot be read on ${host.name}. A container needs the capability \`SYSLOG\`; or connect to its host.`,
  );
}

export interface KernelLog {
  lines: KernelLine[];
  /** It reaches back to boot, so what it does not mention did not happen. */
  whole: boolean;
}

export function kernelLogOf(evidence: readonly Evidence[]): KernelLog {
  const outputs = evidence.filter(({ name }) => name === NAME).map(({ output }) => output);
  const whole = outputs.find((output) => output.includes(BOOT_LINE));
  const longest = outputs.toSorted((a, b) => b.length - a.length)[0] ?? '';
  const lines = parseKernelLog(whole ?? longest).filter(({ message }) => !message.startsWith(BOOT_LINE));
  return { lines, whole: whole !== undefined };
}

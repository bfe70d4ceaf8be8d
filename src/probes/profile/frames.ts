// How frames are spelt in a folded stack.
import type { PerfEvent, PerfFrame } from '../../parsers/perf-script';

const KERNEL_SUFFIX = '_[k]';
export const UNNAMED_KERNEL_FRAME = `[kernel]${KERNEL_SUFFIX}`;

/** A C++ argument list, but not `(anonymous namespace)` or Go's `pkg.(*Type)`. */
const ARGUMENTS = /(?<=[^.])\((?!anonymous namespace\)).*/;
/** The compiler's copies of a function, such as `walk.part.0` and `lookup.isra.0`. */
const CLONE_SUFFIX = /\.(?:part|isra|constprop|cold|llvm)\b.*/;

export function kernelFrame(symbol: string): string {
  return symbol.replace(CLONE_SUFFIX, '') + KERNEL_SUFFIX;
}

function frameName({ symbol, module, kernel }: PerfFrame): string {
  if (kernel) return symbol === undefined ? UNNAMED_KERNEL_FRAME : kernelFrame(symbol);
  if (symbol !== undefined) return symbol.replace(ARGUMENTS, '').replaceAll(';', ':');
  return module.startsWith('[')
    ? module
    : `[${module.slice(module.lastIndexOf('/') + 1).replaceAll(';', ':')}]`;
}

/** From the root to the leaf. */
export function frameNames(event: PerfEvent): string[] {
  return event.frames.map(frameName).reverse();
}

/** A run of frames that perf could not name says no more than one. */
export function withoutRepeatedUnnamed(frames: readonly string[]): string[] {
  return frames.filter((frame, at) => !frame.startsWith('[') || frame !== frames[at - 1]);
}

export function isKernelFrame(frame: string | undefined): boolean {
  return frame?.endsWith(KERNEL_SUFFIX) ?? false;
}

export function symbolOf(frame: string): string {
  return isKernelFrame(frame) ? frame.slice(0, -KERNEL_SUFFIX.length) : frame;
}

/** Matches a whole frame. The patterns are parted by white space. */
export function kernelFrames(patterns: string): RegExp {
  return new RegExp(`^(?:${patterns.trim().split(/\s+/).join('|')})_\\[k\\]$`);
}

export interface ProcessName {
  command: string;
  pid: number;
}

/** Every stack's first frame. A process chooses its own name, so that is made harmless. */
export function processFrame({ command, pid }: ProcessName): string {
  return `${command.replace(/[;#`]/g, '_')}/${pid}`;
}

export function processOf(frames: readonly string[]): ProcessName | undefined {
  const [, command, pid] = /^(.*)\/(-?\d+)$/.exec(frames[0] ?? '') ?? [];
  return command === undefined ? undefined : { command, pid: Number(pid) };
}

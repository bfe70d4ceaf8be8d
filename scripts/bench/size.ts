// A tiny run does each benchmark's work once, on little data, to show that it still runs.
export const TINY_FLAG = '--tiny';

export function sized<T>(full: T, tiny: T): T {
  return process.argv.includes(TINY_FLAG) ? tiny : full;
}

const MEGABYTE = 1024 * 1024;
const STEP = 128;

/** A size to put in a remedy, rounded up to a figure that a person would choose. */
export function roundMegabytes(bytes: number): number {
  return Math.ceil(bytes / MEGABYTE / STEP) * STEP;
}

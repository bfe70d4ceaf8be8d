export const MEGABYTE = 1024 * 1024;
const STEP = 128;
const FINE_STEP = 16;
/** A rise of less than this would not be felt. */
const LEAST_GAIN = 1.2;

interface Bounds {
  wantedBytes: number;
  /** The size that is known to be too small. */
  leastBytes: number;
  /** What the machine has room for. */
  mostBytes: number;
}

/** A size to put in a remedy, rounded to a figure that a person would choose. Undefined when none would help. */
export function megabytesWithin({ wantedBytes, leastBytes, mostBytes }: Bounds): number | undefined {
  const megabytes = Math.min(
    Math.ceil(wantedBytes / MEGABYTE / STEP) * STEP,
    Math.floor(mostBytes / MEGABYTE / FINE_STEP) * FINE_STEP,
  );
  return megabytes * MEGABYTE >= LEAST_GAIN * leastBytes ? megabytes : undefined;
}

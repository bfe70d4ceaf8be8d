// One run from start to end, and what can be told from its record.
import type { Run } from '../engine/run';
import type { Investigation } from '../record/investigation';

/** The signal cancels the run, whose record is still given. */
export async function runToEnd(run: Run, signal: AbortSignal): Promise<Investigation> {
  const cancel = (): void => void run.cancel();
  signal.addEventListener('abort', cancel);
  try {
    return await (signal.aborted ? run.cancel() : run.all());
  } finally {
    signal.removeEventListener('abort', cancel);
  }
}

/** False for a run that was refused, or that never reached its target. */
export function hasBegun({ steps }: Investigation): boolean {
  return steps.some(({ status, durationMs }) => status === 'running' || durationMs !== undefined);
}

// A statement that the server could not finish is evidence. One that is simply wrong is bad input.
import * as z from 'zod';
import { Failure, marked } from '../../errors';
import { NEEDS } from '../../record/needs';
import type { WorkloadResult } from '../../sampling/observe';
import { CONNECTION_LOST } from '../../sampling/watch';

/** Deadlocks, resources, limits, locks, timeouts, the operating system and internal errors. */
export function isServerTrouble(sqlState: string): boolean {
  return /^(40|53|54|55P03|57|58|XX)/.test(sqlState);
}

export const failureFacts = z.object({
  sqlState: z.string().describe('The code with which the statement failed; empty when it did not'),
  errorMessage: z.string().describe("The server's words for that failure"),
  sharedMemoryRanOut: z.boolean().describe('It failed because a shared memory segment could not grow'),
  sharedMemoryRequestBytes: z.number().describe('The size that the segment needed'),
});

/** A lost connection ends the run as any other does, unless the kernel is known to have killed something. */
export function readFailure(
  { error }: WorkloadResult,
  killed: boolean,
): Partial<z.infer<typeof failureFacts>> {
  if (!error) return { sqlState: '', sharedMemoryRanOut: false };
  const { sqlState, message } = error;
  if (sqlState === CONNECTION_LOST) {
    if (!killed) throw new Failure('connection', message);
    return { sqlState, errorMessage: 'its backend was lost', sharedMemoryRanOut: false };
  }
  if (!isServerTrouble(sqlState)) {
    const advice = sqlState === '25006' ? ` ${NEEDS.writes} to run it and roll it back.` : '';
    throw new Failure(
      'input',
      marked(
        (hide) => `PostgreSQL rejected the statement: ${hide(message)} (SQLSTATE ${sqlState}).${advice}`,
      ),
    );
  }
  // A full disk has the same code. The segment's name is the same in every language.
  const segment = sqlState === '53100' ? /\/PostgreSQL\.\d+\D*(\d+)?/.exec(message) : null;
  return {
    sqlState,
    errorMessage: message,
    sharedMemoryRanOut: segment !== null,
    sharedMemoryRequestBytes: segment?.[1] ? Number(segment[1]) : undefined,
  };
}

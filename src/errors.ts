/** Why a whole run ended early. It decides the exit status: 2 for `input`, 3 for the others. */
export type FailureKind = 'input' | 'connection' | 'cancelled';

/** Ends the run. The message names the cause and the next step, and is shown as it is. */
export class Failure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** PostgreSQL rejected or stopped the user's statement. A probe may catch it and treat it as evidence. */
export class StatementFailure extends Failure {
  constructor(
    message: string,
    readonly details: { sqlState: string; serverMessage: string; sql: string; elapsedMs: number },
  ) {
    super('input', message);
  }
}

/** Costs one step only. The message says what to install or grant. */
export class Unavailable extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Why a whole run ended early. It decides the exit status: 2 for `input`, 3 for the others. */
export type FailureKind = 'input' | 'connection' | 'cancelled';

/** Marks what a user or a server wrote. Redacted, a server's error leaves its SQLSTATE. */
export type Hide = (written: string | { message: string; code?: string }) => string;

export interface MarkedMessage {
  whole: string;
  redacted: string;
}

/** Words a message twice. One that is not marked loses, when redacted, all that follows its first colon. */
export function marked(word: (hide: Hide) => string): MarkedMessage {
  return {
    whole: word((written) => (typeof written === 'string' ? written : written.message)),
    redacted: word((written) =>
      typeof written !== 'string' && written.code ? `… (SQLSTATE ${written.code})` : '…',
    ),
  };
}

/** Ends the run. The message names the cause and the next step, and is shown as it is. */
export class Failure extends Error {
  readonly redacted?: string;

  constructor(
    readonly kind: FailureKind,
    message: string | MarkedMessage,
    options?: ErrorOptions,
  ) {
    super(typeof message === 'string' ? message : message.whole, options);
    if (typeof message !== 'string') this.redacted = message.redacted;
  }
}

/** PostgreSQL rejected or stopped the user's statement. A probe may catch it and treat it as evidence. */
export class StatementFailure extends Failure {
  constructor(
    message: string | MarkedMessage,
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

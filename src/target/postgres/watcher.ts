// The second connection, on which pgplumb's own queries run while the first holds the statement.
import pLimit from 'p-limit';
import { Failure, Unavailable } from '../../errors';
import { POOL_WAIT_MS } from '../limits';
import type { QueryResult } from '../target';
import { ahead, ignore, within } from '../waiting';
import type { Connection } from './connection';
import type { Login } from './login';

/** A query in a transaction of its own. `begun` settles once a backend has taken it. */
export type OwnQuery = (on: Connection) => { begun: Promise<unknown>; result: Promise<QueryResult> };

const NEEDED = 'Watching the statement needs a second connection';
const POOL_EXHAUSTED = `${NEEDED}, and the pooler has no server connection to spare. Connect to PostgreSQL directly, or enlarge the pool.`;

export class Watcher {
  private readonly queue = pLimit(1);
  private connection: Promise<Connection>;
  /** A query that was given up is still queued in the pooler. */
  private queued = false;

  constructor(
    private readonly login: Login,
    private readonly pooled: boolean,
  ) {
    this.connection = ahead(login.open());
  }

  isOpen(): Promise<boolean> {
    return this.connection.then(
      () => true,
      () => false,
    );
  }

  query(send: OwnQuery): Promise<QueryResult> {
    return this.queue(async () => {
      const connection = await this.connection.catch((error: unknown) => {
        if (error instanceof Failure && error.kind === 'cancelled') throw error;
        throw new Unavailable(
          `${NEEDED}, which was refused.${error instanceof Failure ? ` ${error.message}` : ''}`,
        );
      });
      if (this.queued) throw new Unavailable(POOL_EXHAUSTED);
      const { begun, result } = send(connection);
      if (!this.pooled) return result;
      // The backend that it waits for may be the one that the statement's own transaction holds.
      if (
        await within(
          POOL_WAIT_MS,
          begun.then(
            () => true,
            () => true,
          ),
          () => false,
        )
      )
        return result;
      this.queued = true;
      result
        .catch((error: unknown) => this.replace(connection, error))
        .finally(() => (this.queued = false))
        .catch(ignore);
      throw new Unavailable(POOL_EXHAUSTED);
    });
  }

  close(): Promise<void> {
    return this.connection.then((each) => each.close(), ignore);
  }

  /** A connection that has queued for too long is dropped, by either side. */
  private replace(dropped: Connection, error: unknown): void {
    if (!(error instanceof Failure) || error.kind !== 'connection') return;
    void dropped.close();
    this.connection = ahead(this.login.open());
  }
}

// The scorecard's cluster, which holds one case's database at a time.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { type Postgres, startPostgres, systemPostgres } from '../postgres';
import { runProgram } from '../processes';
import { APPLICATION, DATABASE, type SetupStep, SUPERUSER } from './case';

const SETTINGS = {
  // It would mend the faults.
  autovacuum: 'off',
  max_prepared_transactions: 2,
  max_locks_per_transaction: 256,
  timezone: 'UTC',
};

export class Server {
  private sessions: pg.Client[] = [];

  private constructor(
    private readonly postgres: Postgres,
    readonly version: string,
    readonly hasJit: boolean,
  ) {}

  /** The system's server is preferred where it has that version, since conda-forge's builds have no JIT. */
  static async start(version?: number): Promise<Server> {
    const isSystems = systemPostgres()?.includes(`/${version}/`);
    const postgres = await startPostgres({ version: isSystems ? undefined : version, settings: SETTINGS });
    const [about] = await postgres.sql(`CREATE ROLE ${APPLICATION} LOGIN;
      SELECT current_setting('server_version_num')::int / 10000 AS version, pg_jit_available() AS jit`);
    return new Server(postgres, String(about!.version), about!.jit);
  }

  url(role: string): string {
    return `postgresql://${role}@127.0.0.1:${this.postgres.port}/${DATABASE}`;
  }

  /** The session ends with the case, if not before. */
  async connect(role: string): Promise<pg.Client> {
    const session = new pg.Client({ connectionString: this.url(role), ssl: false });
    // A remedy may end it.
    session.on('error', () => {});
    await session.connect();
    this.sessions.push(session);
    return session;
  }

  /** Pastes a script into psql, as the superuser. */
  async paste(script: string): Promise<void> {
    const psql = [
      path.join(this.postgres.binDir, 'psql'),
      '-Xq',
      '-v',
      'ON_ERROR_STOP=1',
      this.url(SUPERUSER),
    ];
    await runProgram('/bin/sh', ['-c', 'printf "%s\\n" "$0" | "$@"', script, ...psql]);
  }

  async build(setup: SetupStep[]): Promise<void> {
    await this.clear();
    await this.postgres.sql(`CREATE DATABASE ${DATABASE}`);
    for (const { sql, held, failsWith, abandonedSlot } of setup) {
      // A session reports its row counts as it ends. Counts that came after an ANALYZE would look like changes.
      const session = await this.connect(SUPERUSER);
      const failure = await session.query(sql).then(
        () => undefined,
        (error: pg.DatabaseError) => error,
      );
      if (failure?.code !== failsWith) throw new Error(`${failure?.message ?? 'No failure'}, in: ${sql}`);
      if (!held) await session.end();
      if (abandonedSlot) await this.abandon(abandonedSlot);
    }
  }

  async waitUntil(condition: string): Promise<void> {
    const deadline = Date.now() + 30_000;
    while (!(await this.postgres.sql(`SELECT ${condition} AS holds`))[0]!.holds) {
      if (Date.now() > deadline) throw new Error(`Waited in vain for: ${condition}`);
      await sleep(20);
    }
  }

  async stop(): Promise<void> {
    await this.postgres.stop();
  }

  private async abandon(slot: string): Promise<void> {
    const settings = { primary_slot_name: slot, hot_standby_feedback: 'on', wal_receiver_status_interval: 1 };
    const standby = await startPostgres({ standbyOf: this.postgres, settings });
    try {
      await this.waitUntil('EXISTS (SELECT FROM pg_replication_slots WHERE xmin IS NOT NULL)');
    } finally {
      await standby.stop();
    }
  }

  /** Undoes all that a case or a remedy may have done to the cluster. */
  private async clear(): Promise<void> {
    const { sql } = this.postgres;
    await sql('ALTER SYSTEM RESET ALL');
    await sql(`SELECT pg_reload_conf(); SET synchronous_commit = local;
      ALTER ROLE ${APPLICATION} RESET ALL; ALTER ROLE ${SUPERUSER} RESET ALL;
      SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots`);
    for (const { gid } of await sql('SELECT gid FROM pg_prepared_xacts')) {
      await this.paste(`ROLLBACK PREPARED ${pg.escapeLiteral(gid)}`);
    }
    await Promise.all(this.sessions.splice(0).map((session) => session.end()));
    await sql(`DROP DATABASE IF EXISTS ${DATABASE} WITH (FORCE)`);
  }
}

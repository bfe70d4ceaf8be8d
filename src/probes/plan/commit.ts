// What would a COMMIT wait for? The statement is rolled back, so this looks at the standbys and at other sessions.
import * as z from 'zod';
import { keepQuery, requireEvidence, rowsOf } from '../../sampling/evidence';
import { defineProbe } from '../probe';

/** A role without pg_read_all_stats sees that a standby is there, but not how far it lags. */
const SQL = `SELECT current_setting('synchronous_standby_names') <> '' AND current_setting('synchronous_commit') NOT IN ('off', 'local') AS synchronous,
  (SELECT count(*) FROM pg_stat_replication WHERE coalesce(sync_state, 'sync') IN ('sync', 'quorum')) AS standby_count,
  (SELECT 1000 * extract(epoch FROM min(CASE current_setting('synchronous_commit')
     WHEN 'remote_apply' THEN replay_lag WHEN 'remote_write' THEN write_lag ELSE flush_lag END))
   FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum')) AS lag_ms,
  (SELECT 1000 * extract(epoch FROM max(clock_timestamp() - query_start)) FROM pg_stat_activity WHERE wait_event = 'SyncRep') AS waiting_ms`;

export const commit = defineProbe({
  id: 'commit',
  impact: 'reads',
  needs: 'SQL alone',
  runs: 'A look at synchronous_standby_names, pg_stat_replication and the sessions that are committing',
  subjects: ['statement'],
  facts: z.object({
    commitWaitMs: z
      .number()
      .describe('What a commit waits for a standby now; 0 for a statement that writes nothing'),
    standbyIsMissing: z
      .boolean()
      .describe('A commit would wait for a synchronous standby, and none is connected'),
  }),

  async collect(context) {
    if (context.facts.statementWrites !== false) await keepQuery(context, 'commit', SQL);
  },

  interpret(evidence) {
    if (evidence.length === 0)
      return {
        facts: { commitWaitMs: 0, standbyIsMissing: false },
        blocks: [{ kind: 'text', text: 'The statement writes nothing, so its commit waits for nothing.' }],
      };
    const [{ synchronous, standby_count: standbys, lag_ms: lagMs, waiting_ms: waitingMs } = {}] = rowsOf(
      requireEvidence(evidence, 'commit'),
    );
    const waits = [lagMs, waitingMs].flatMap((value) => (value ? Number(value) : []));
    const waitsForStandby = synchronous === 't';
    const text = waitsForStandby
      ? 'A commit waits until a standby confirms it.'
      : 'A commit waits for no standby, only for the local disk.';
    return {
      facts: {
        standbyIsMissing: waitsForStandby && standbys === '0',
        commitWaitMs: waitsForStandby && waits.length > 0 ? Math.max(...waits) : undefined,
      },
      blocks: [{ kind: 'text', text }],
      unmeasured: {
        commitWaitMs:
          "The statement is rolled back, so its commit is not timed. To see that wait, watch the application's own backend.",
      },
    };
  },
});

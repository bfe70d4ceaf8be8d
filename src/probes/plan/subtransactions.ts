// How often does the statement look a row up in pg_subtrans? Only the whole server's count of that is kept.
import { setTimeout as sleep } from 'node:timers/promises';
import { MANY_SUBTRANSACTION_LOOKUPS } from '../../plan/advice/subtransactions';
import type { Evidence } from '../../record/investigation';
import { ifAvailable } from '../../sampling/evidence';
import type { Context } from '../probe';
import { answersIn, keepAnswer, STATISTICS_DELAY_MS } from './background';
import { COUNTED } from './runs';

const NAME = 'subtransaction-lookups';
const SQL =
  "SELECT json_build_object('count', blks_hit + blks_read) AS answer FROM pg_stat_slru WHERE name ~* '^subtrans'";

/** A backend reports only between transactions, so each reading has one of its own. */
export async function keepSubtransactionLookups(context: Context): Promise<void> {
  const database = context.target.database();
  const read = (): Promise<{ count: number } | undefined> =>
    database.session((session) => keepAnswer(context, session, NAME, SQL));
  const report = async (): Promise<void> => {
    if (database.versionNumber < 150_000) await sleep(STATISTICS_DELAY_MS);
    await database.session((session) =>
      ifAvailable(() =>
        session.query(database.versionNumber < 150_000 ? 'SELECT' : 'SELECT pg_stat_force_next_flush()'),
      ),
    );
    if (database.versionNumber < 150_000) await sleep(STATISTICS_DELAY_MS);
  };
  await report();
  const before = await read();
  if (!before || before.count < MANY_SUBTRANSACTION_LOOKUPS) return;
  await database.session((session) => session.execute(COUNTED));
  await report();
  await read();
}

export function subtransactionLookupsOf(evidence: readonly Evidence[]): number | undefined {
  const [before, after] = answersIn<{ count: number }>(evidence, NAME);
  if (before && after) return after.count - before.count;
  return before && before.count < MANY_SUBTRANSACTION_LOOKUPS ? before.count : undefined;
}

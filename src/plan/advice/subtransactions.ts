// An open transaction with many subtransactions makes every scan look its rows up.
import { type Advisor, ASK_THE_SERVER, COSTS_OF_WORK, whyNotRun } from '../advisor';
import type { PlanContext } from '../context';
import { type TableRead, tableReadsOf } from '../table-reads';
import { code, count, sentences } from '../wording';
import { holderWords, longOpenHolders, releaseWords } from './dead-rows';

export const MANY_SUBTRANSACTION_LOOKUPS = 10_000;
/** A scan takes a tenth of this for a row whose state it knows. */
const SLOW_ROW_MS = 0.0003;

/** The scan that may be looking up each row's subtransaction, which takes an open transaction that wrote. */
export function scanSlowedByLookups(context: PlanContext): TableRead | undefined {
  const isSlow = ({ rows, ms }: TableRead): boolean =>
    rows >= MANY_SUBTRANSACTION_LOOKUPS && ms >= SLOW_ROW_MS * rows;
  return !context.catalogue ||
    longOpenHolders(context).some(({ xid, subtransactionsOverflowed: over }) => xid && over !== false)
    ? tableReadsOf(context).find(isSlow)
    : undefined;
}

export const subtransactionOverflow: Advisor = {
  id: 'subtransaction-overflow',
  title: 'Too many subtransactions',
  ruledOut: 'No open transaction with too many subtransactions slows a scan.',
  explains: COSTS_OF_WORK,
  blindSpot(context) {
    const why = context.catalogue ? 'The counters of `pg_stat_slru` could not be read.' : ASK_THE_SERVER;
    return (
      whyNotRun(context) ??
      (context.subtransactionLookups === undefined && scanSlowedByLookups(context) ? why : undefined)
    );
  },
  advise(context) {
    const { subtransactionLookups: lookups = 0, catalogue } = context;
    const read = scanSlowedByLookups(context);
    if (!read || !catalogue || lookups < Math.max(MANY_SUBTRANSACTION_LOOKUPS, read.rows / 4)) return [];
    const writers = longOpenHolders(context).filter(
      ({ xid, subtransactionsOverflowed: over }) => xid && over !== false,
    );
    const [holder] = writers;
    return [
      {
        node: read.node,
        ms: read.ms * 0.9,
        headline: 'An open transaction has over 64 subtransactions',
        message: sentences(
          `While any transaction has over 64 subtransactions, every query must look up each recent row in \`pg_subtrans\`: ${count(lookups)} times during this one.`,
          'Each `SAVEPOINT`, and each PL/pgSQL block with `EXCEPTION`, makes a subtransaction.',
          holder && `It is ${writers.length > 1 ? 'most likely ' : ''}${holderWords(holder)}.`,
        ),
        remedies: [
          ...(holder
            ? [
                {
                  text: releaseWords(holder),
                  cures: [{ kind: 'release' as const, holder, versionNumber: catalogue.versionNumber }],
                },
              ]
            : []),
          {
            text: `Have that application commit more often, and use ${code('ON CONFLICT')} in place of a savepoint for each row.`,
          },
        ],
      },
    ];
  },
};

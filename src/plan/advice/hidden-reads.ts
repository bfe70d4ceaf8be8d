// Reading that a node does besides its rows: TOAST, a GIN index's pending list, and the state of subtransactions.
import {
  type Advisor,
  ASK_THE_SERVER,
  BLOCK_BYTES,
  COSTS_OF_WORK,
  eachNode,
  type Suggestion,
  whyNoBlocks,
  whyNotRun,
} from '../advisor';
import type { Table } from '../catalogue';
import { columnOf } from '../catalogue';
import type { PlanContext } from '../context';
import { type ExplainNode, textIn } from '../explain';
import { STORED_COLUMN_RISK, withStoredColumns } from '../rewrites/stored-columns';
import { type TableRead, tableReadsOf } from '../table-reads';
import { pathAbove } from '../waste/needs';
import { bytes, code, count, counted, named, sentences } from '../wording';
import { holderWords, longOpenHolders, releaseWords } from './dead-rows';

/** Fetching one value takes two blocks of the TOAST index and one of the table, at least. */
const BLOCKS_A_FETCH = 3;
const MANY_FETCHES = 500;

/** A scan leaves a value where it is, so the node that uses it may be further up. */
function fetchingNode(
  read: TableRead,
  context: PlanContext,
): { node: ExplainNode; blocks: number } | undefined {
  const own = read.node.type === 'Seq Scan' ? (read.table?.pages ?? 0) * read.passes : 2 * read.rows;
  const above = pathAbove(read.node).filter(
    ({ type }) => type !== 'ModifyTable' && type !== 'LockRows' && !type.startsWith('Gather'),
  );
  return [read.node, ...above]
    .map((node) => ({ node, blocks: (context.blocks(node) ?? 0) - (node === read.node ? own : 0) }))
    .find(({ blocks }) => blocks >= BLOCKS_A_FETCH * Math.max(MANY_FETCHES, read.rows / 4));
}

function toastFetches(read: TableRead, table: Table, context: PlanContext): Suggestion | undefined {
  const found =
    table.toastPages >= MANY_FETCHES / 4 && !context.innerScans?.length
      ? fetchingNode(read, context)
      : undefined;
  if (!found) return undefined;
  const cures =
    context.statement &&
    withStoredColumns(context.statement, read, (name) => /^jsonb?$/.test(columnOf(table, name)?.type ?? ''));
  return {
    node: found.node,
    ms: context.selfMs(found.node),
    // Unless only parts of the values are wanted, they may all be needed.
    unproven: !cures && !/->>?|#>>?/.test(JSON.stringify(found.node.fields)),
    headline: `Fetches large values of ${read.name} from TOAST: ${count(found.blocks)} blocks`,
    message: `${named(found.node)} read ${count(found.blocks)} blocks (${bytes(found.blocks * BLOCK_BYTES)}) from TOAST, where PostgreSQL keeps values above 2 kB. Each use of such a value, as by \`->>\`, fetches all of it again.`,
    remedies: [
      cures
        ? {
            text: sentences('Keep the keys that are read often in columns of their own.', STORED_COLUMN_RISK),
            cures,
          }
        : {
            text: 'Keep the small parts that are read often in columns of their own, and use the large value only for the rows that need it.',
          },
    ],
  };
}

export const toastReads: Advisor = {
  id: 'toast-reads',
  title: 'Large values (TOAST)',
  ruledOut: 'No costly node fetches many large values.',
  explains: COSTS_OF_WORK,
  blindSpot: (context) =>
    whyNoBlocks(context) ??
    (!context.catalogue && tableReadsOf(context).some((read) => fetchingNode(read, context))
      ? ASK_THE_SERVER
      : undefined),
  advise: (context) =>
    tableReadsOf(context).flatMap((read) => (read.table && toastFetches(read, read.table, context)) || []),
};

const PENDING_BLOCKS = 80;
const PENDING_ROWS = 500;

function readsMuchForLittle(node: ExplainNode, context: PlanContext): boolean {
  const blocks = (context.blocks(node) ?? 0) / Math.max(1, context.loops(node));
  const isGin = / (?:@>|&&|@@|\?[|&]?|~~\*?) /.test(textIn(node.fields, 'Index Cond') ?? '');
  return (
    node.type === 'Bitmap Index Scan' &&
    isGin &&
    blocks >= PENDING_BLOCKS &&
    context.rows(node) < 100 * blocks
  );
}

export const ginPendingList: Advisor = {
  id: 'gin-pending-list',
  title: 'Pending list of a GIN index',
  ruledOut: 'No costly search of a GIN index goes through a long pending list.',
  explains: [...COSTS_OF_WORK, 'inefficient-index'],
  blindSpot: (context) =>
    whyNoBlocks(context) ??
    (!context.catalogue && context.nodes.some((node) => readsMuchForLittle(node, context))
      ? ASK_THE_SERVER
      : undefined),
  advise: eachNode(['Bitmap Index Scan'], (node, context) => {
    const table = pathAbove(node)
      .map((above) => context.table(above))
      .find(Boolean);
    const index = table?.indexes?.find(
      ({ name, method }) => method === 'gin' && name === textIn(node.fields, 'Index Name'),
    );
    const hasList =
      index && !index.options?.some((option) => /^fastupdate=(?:off|false|0|no)$/i.test(option));
    const isPending = table && table.insertedSinceVacuum + table.deadRows >= PENDING_ROWS;
    if (!hasList || !isPending || !readsMuchForLittle(node, context)) return undefined;
    return {
      node,
      ms: context.selfMs(node),
      headline: `${index.name} has a long pending list`,
      message: `${named(node)} read ${count(context.blocks(node) ?? 0)} blocks for ${counted(context.rows(node), 'row')}. A GIN index keeps new entries in an unsorted pending list until the next VACUUM, and each search reads all of that list.`,
      remedies: [
        {
          text: "Turn the list off, and merge what it holds. Each write then updates the index itself, which is slower. The `ALTER` blocks the table's queries for a moment.",
          cures: [{ kind: 'no-pending-list', index }],
        },
      ],
    };
  }),
};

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

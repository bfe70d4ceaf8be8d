// Large values, which are kept apart from their rows and fetched again for each use.
import {
  type Advisor,
  ASK_THE_SERVER,
  BLOCK_BYTES,
  COSTS_OF_WORK,
  type Suggestion,
  whyNoBlocks,
} from '../advisor';
import type { Table } from '../catalogue';
import { columnOf } from '../catalogue';
import { expressionsOf } from '../conditions/printed';
import type { PlanContext } from '../context';
import type { ExplainNode } from '../explain';
import { STORED_COLUMN_RISK, withStoredColumns } from '../rewrites/stored-columns';
import { type TableRead, tableReadsOf } from '../table-reads';
import { pathAbove } from '../waste/paths';
import { bytes, count, ms, named, sentences } from '../wording';

/** Fetching one value takes two blocks of the TOAST index and one of the table, at least. */
const BLOCKS_A_FETCH = 3;
const MANY_FETCHES = 500;
/** Picking a key from a small document takes a hundredth of this. */
const UNPACKING_MS = 0.02;
const PICKS_KEY = /->>?|#>>?/;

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

/** A value that is compressed small enough stays in its row, and then only the time shows that it is unpacked. */
function unpackingNode(
  read: TableRead,
  table: Table,
  context: PlanContext,
): { node: ExplainNode; blocks: number } | undefined {
  const { node, rows } = read;
  const hasLargeDocument = table.columns.some(({ type, width = 0 }) => /^jsonb?$/.test(type) && width >= 200);
  const isSlow =
    context.plan.basis === 'time' && rows >= MANY_FETCHES && context.selfMs(node) >= UNPACKING_MS * rows;
  const callsOwn = context.catalogue?.functions?.some(({ userDefined }) => userDefined);
  return hasLargeDocument && isSlow && !callsOwn && PICKS_KEY.test(expressionsOf(node))
    ? { node, blocks: 0 }
    : undefined;
}

function toastFetches(read: TableRead, table: Table, context: PlanContext): Suggestion | undefined {
  const fetching =
    table.toastPages >= MANY_FETCHES / 4 && !context.innerScans?.length
      ? fetchingNode(read, context)
      : undefined;
  const found = fetching ?? unpackingNode(read, table, context);
  if (!found) return undefined;
  const cures =
    context.statement &&
    withStoredColumns(context.statement, read, (name) => /^jsonb?$/.test(columnOf(table, name)?.type ?? ''));
  return {
    node: found.node,
    ms: context.selfMs(found.node),
    // Unless only parts of the values are wanted, they may all be needed.
    unproven: !cures && !PICKS_KEY.test(expressionsOf(found.node)),
    headline: !fetching
      ? `Unpacks large values of ${read.name} again for each use`
      : `Fetches large values of ${read.name} from TOAST: ${count(found.blocks)} blocks`,
    message: !fetching
      ? `${named(found.node)} took ${ms(context.selfMs(found.node))} for ${count(read.rows)} rows. PostgreSQL compresses values above 2 kB, and each use of one, as by \`->>\`, unpacks all of it again.`
      : `${named(found.node)} read ${count(found.blocks)} blocks (${bytes(found.blocks * BLOCK_BYTES)}) from TOAST, where PostgreSQL keeps values above 2 kB. Each use of such a value, as by \`->>\`, fetches all of it again.`,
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
  ruledOut: 'No costly node fetches or unpacks many large values.',
  explains: COSTS_OF_WORK,
  blindSpot: (context) =>
    whyNoBlocks(context) ??
    (!context.catalogue && tableReadsOf(context).some((read) => fetchingNode(read, context))
      ? ASK_THE_SERVER
      : undefined),
  advise: (context) =>
    tableReadsOf(context).flatMap((read) => (read.table && toastFetches(read, read.table, context)) || []),
};

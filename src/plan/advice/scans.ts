// Scans that read far more than the statement needs.
import {
  type Advisor,
  ASK_THE_SERVER,
  COSTS_OF_ROWS,
  eachNode,
  type Suggestion,
  whyNotRun,
} from '../advisor';
import { callsIn } from '../conditions/printed';
import { figureOf, once, type PlanContext } from '../context';
import { missingIndexes, withRisk } from '../cures/index-proposal';
import { type ExplainNode, textIn } from '../explain';
import { inputsOf } from '../nodes';
import { relationOf, type TableRead, tableReadsOf } from '../table-reads';
import { type Waste, wasteIn } from '../waste/diagnose';
import { MANY_ROWS } from '../waste/needs';
import { fromStatistics } from '../waste/selectivity';
import { code, count, counted, named } from '../wording';
import { splitConditions } from './alternatives';
import { filteredAfterFence } from './fences';
import { wholeGroupsRead } from './groups';
import { spelledOutKeysets } from './keyset';
import { unindexedOrders } from './orders';

/** Finding one row takes a handful of blocks: down the index, then the table. */
const MANY_BLOCKS_A_ROW = 20;
const MANY_BLOCKS = 200;

function isLooseIndex({ read, need, obstacles }: Waste): boolean {
  return read.node.type !== 'Seq Scan' && need.kind === 'filter' && obstacles.length === 0;
}

/** The same rows may be wasted in two ways, and then the way with a cure is told. */
const wastefulScans = once((context): Suggestion[] => {
  const shaped = [
    spelledOutKeysets,
    splitConditions,
    filteredAfterFence,
    wholeGroupsRead,
    unindexedOrders,
  ].flatMap((find) => find(context));
  const isCured = ({ remedies }: Suggestion): boolean => remedies[0]?.cures !== undefined;
  // Beside another missing index, a loose one is mended by the same remedy, since either alone gains little.
  const isAmongOthers = wasteIn(context).some(
    (waste) => !isLooseIndex(waste) && isCured(waste) && !waste.unproven && waste.ms >= 0.2 * context.wholeMs,
  );
  const plain = wasteIn(context).filter(
    (waste) =>
      (isAmongOthers || !isLooseIndex(waste)) &&
      (isCured(waste) || !shaped.some(({ node }) => node === waste.node)),
  );
  return [...plain, ...shaped.filter(({ node }) => !plain.some((waste) => waste.node === node))];
});

export const wastefulScan: Advisor = {
  id: 'wasteful-scan',
  title: 'Missing or unusable index',
  ruledOut: 'No costly scan reads far more rows than the statement needs.',
  explains: COSTS_OF_ROWS,
  foresees: true,
  blindSpot: (context) =>
    context.catalogue && context.unfinishedMs === undefined
      ? undefined
      : context.plan.executed || context.catalogue
        ? whyNotRun(context)
        : 'An estimate does not say how many rows a scan reads. Use `EXPLAIN ANALYZE`.',
  advise: wastefulScans,
};

/** A plan with no waste has no such cause, and of one with waste only the catalogue can tell. */
export function whyCauseIsHidden(context: PlanContext): string | undefined {
  if (context.catalogue) return undefined;
  return (
    whyNotRun(context) ?? (wasteIn(context).some(({ unproven }) => !unproven) ? ASK_THE_SERVER : undefined)
  );
}

export interface IndexWalk {
  read: TableRead;
  /** The node that went through the blocks. */
  node: ExplainNode;
  blocks: number;
  rows: number;
  /** Whether the condition starts where the index does. Unknown without the catalogue. */
  usesFirstKey?: boolean;
}

/** An index scan that goes through many blocks for few rows, which only its buffers show. */
export const indexWalksIn = once((context): IndexWalk[] =>
  tableReadsOf(context).flatMap((read) => {
    const node = read.node.type === 'Bitmap Heap Scan' ? inputsOf(read.node)[0] : read.node;
    if (!node?.type.includes('Index') || (read.index && read.index.method !== 'btree')) return [];
    const blocks = context.blocks(node) ?? 0;
    const rows = context.rows(node) + figureOf(node, 'Rows Removed by Filter') * context.loops(node);
    // A list searches once for each value, and a call may read blocks of its own.
    const values = (textIn(node.fields, 'Index Cond') ?? '').split(',').length;
    const calls =
      /\(|->/.test(`${textIn(node.fields, 'Output')}`) ||
      callsIn(node, ['Filter']).length > 0 ||
      /->/.test(`${textIn(node.fields, 'Filter')}`);
    if (calls || blocks < MANY_BLOCKS || blocks < MANY_BLOCKS_A_ROW * (rows + context.loops(node) * values))
      return [];
    const served = read.conditions.filter((condition) => !read.filters.includes(condition));
    const first = read.index?.keys[0]?.sql.replaceAll('"', '');
    const isFirst =
      served.length === 0 ||
      served.some(
        ({ comparison }) =>
          comparison?.use !== 'range' && comparison?.key.columns.some((name) => first?.includes(name)),
      );
    return {
      read,
      node,
      blocks,
      rows,
      usesFirstKey:
        read.index &&
        (isFirst ||
          read.index.keys.length === 1 ||
          (served.length === 1 && served[0]?.comparison?.key.column === first)),
    };
  }),
);

function skippedFirstKey(
  { read, node, blocks, rows, usesFirstKey }: IndexWalk,
  context: PlanContext,
): Suggestion | undefined {
  const { table, conditions, indexName = '', index } = read;
  if (
    usesFirstKey ||
    conditions.length === 0 ||
    /ANY|\$/.test(table ? '' : (textIn(node.fields, 'Index Cond') ?? ''))
  )
    return undefined;
  const cures = missingIndexes({ table, conditions, shareOf: fromStatistics(table) }, read, {
    tableRows: read.tableRows,
    catalogue: context.catalogue,
  });
  const why = index
    ? `The index starts with ${code(index.keys[0]?.sql ?? '')}, which the condition does not pin down, so most of it was read.`
    : "Either the condition skips the index's first column, or the index is full of dead rows.";
  return {
    node,
    ms: context.selfMs(node),
    headline: `${indexName} reads ${count(blocks)} blocks for ${counted(rows, 'row')}`,
    message: `${named(node)} went through ${count(blocks)} blocks to find ${counted(rows, 'row')}. ${why}`,
    remedies: [
      withRisk(
        `Use an index that starts with the columns compared.${index ? '' : ' If this one does, vacuum the table.'}`,
        cures ?? [],
      ),
    ],
  };
}

export const inefficientIndex: Advisor = {
  id: 'inefficient-index',
  title: 'Inefficient use of an index',
  ruledOut: 'No costly index scan reads far more than it returns.',
  explains: COSTS_OF_ROWS,
  advise: (context) => [
    ...wasteIn(context).filter(
      (waste) => isLooseIndex(waste) && !spelledOutKeysets(context).some(({ node }) => node === waste.node),
    ),
    ...indexWalksIn(context).flatMap((walk) => skippedFirstKey(walk, context) ?? []),
  ],
};

export const heapFetches: Advisor = {
  id: 'heap-fetches',
  title: 'Heap fetches in an index-only scan',
  ruledOut: 'No costly index-only scan had to visit its table often.',
  advise: eachNode(['Index Only Scan'], (node, context) => {
    const fetches = figureOf(node, 'Heap Fetches');
    const rows = context.rows(node) + figureOf(node, 'Rows Removed by Filter') * context.loops(node);
    const part = Math.min(1, fetches / Math.max(1, rows));
    if (fetches < MANY_ROWS || part < 0.2) return undefined;
    const table = relationOf(node);
    return {
      node,
      ms: context.selfMs(node) * part,
      headline: `An index-only scan visits ${table.name || 'its table'} ${count(fetches)} times`,
      message: `${named(node)} had to check ${count(fetches)} rows in the table, because their pages changed since the last vacuum.`,
      remedies: [
        {
          text: 'Vacuum the table, which blocks neither reads nor writes. If this recurs, lower its autovacuum scale factors, and look for a long-open transaction.',
          cures: table.name ? [{ kind: 'vacuum', table }] : undefined,
        },
      ],
    };
  }),
};

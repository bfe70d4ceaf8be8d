// Scans that read far more than they return.
import { sum } from '../../statistics';
import { formatFigure } from '../../units';
import { type ExplainNode, textIn } from '../explain';
import { tableOf } from '../label';
import { inputsOf, loopsOf, overLoops, totalRows } from '../nodes';
import { comparisonsIn, indexKeys, sortKeysOf } from './conditions';
import { type Advisor, count, eachNode, figureOf, named, type Scene, type Suggestion } from './scene';

/** Where a scan keeps more than a tenth of its rows, an index seldom beats it. */
const WASTED_PART = 0.9;
const MANY_ROWS = 1000;
/** Finding one row takes a handful of blocks: down the index, then the table. */
const MANY_BLOCKS_A_ROW = 20;

function createIndex(node: ExplainNode, keys: readonly string[]): string {
  return `CREATE INDEX CONCURRENTLY ON ${tableOf(node)} (${keys.join(', ')});`;
}

function indexRemedy(node: ExplainNode, scene: Scene): Pick<Suggestion, 'remedy' | 'code'> {
  const comparisons = comparisonsIn(node, 'Filter');
  const keys = indexKeys(comparisons);
  const casts = comparisons.filter(({ asText }) => asText).map(({ key }) => key);
  const hidden = casts.find((key) => scene.table(node)?.nonText?.includes(key));
  if (hidden) {
    return {
      remedy: `\`${hidden}\` is cast to text, so no index on it can serve. Compare it with a value of its own type.`,
    };
  }
  const existing = keys.length === 1 && scene.table(node)?.indexes.get(keys[0] ?? '');
  if (existing) {
    return {
      remedy: `The index \`${existing}\` starts with \`${keys[0]}\`, yet the planner passed it over. Refresh the statistics, then check the estimate, the types compared and \`random_page_cost\`.`,
      code: `ANALYZE ${tableOf(node)};`,
    };
  }
  if (keys.length > 0) {
    const doubt =
      casts[0] && !scene.table(node)
        ? ` Unless \`${casts[0]}\` is a varchar, first remove its cast to text, which no index on it can serve.`
        : '';
    return {
      remedy: `An index would go straight to the matching rows, at some cost to writes.${doubt}`,
      code: createIndex(node, keys),
    };
  }
  const filter = textIn(node.fields, 'Filter') ?? '';
  if (/ (?:@>|&&|@@|\?[|&]?) /.test(filter)) {
    return {
      remedy:
        'This operator needs a GIN index for arrays, jsonb and text search, or a GiST index for ranges and shapes.',
    };
  }
  return {
    remedy: / ~~?\*? /.test(filter)
      ? 'A pattern needs its own kind of index: `text_pattern_ops` for a prefix, or a `pg_trgm` GIN index for the rest.'
      : 'Compare bare columns with values so that an index can serve, or index the expression itself. For a fixed condition, a partial index is smallest.',
  };
}

function discarded(node: ExplainNode): { removed: number; read: number; words: string } | undefined {
  const removed = overLoops(node, 'Rows Removed by Filter');
  const read = removed + totalRows(node);
  if (removed < MANY_ROWS || removed < WASTED_PART * read) return undefined;
  return { removed, read, words: `${named(node)} read ${count(read)} rows to keep ${count(read - removed)}` };
}

function expectedWaste(node: ExplainNode, scene: Scene): Suggestion | undefined {
  const [rows = 0, kept] = [scene.table(node)?.rows, figureOf(node, 'Plan Rows')];
  if (!('Filter' in node.fields) || rows < MANY_ROWS || kept > 0.01 * rows) return undefined;
  return {
    node,
    ms: scene.selfMs(node),
    headline: `A scan of ${textIn(node.fields, 'Relation Name')} should discard most rows`,
    message: `${named(node)} would read about ${count(rows)} rows, and the planner expects it to keep few of them.`,
    ...indexRemedy(node, scene),
  };
}

/** `ORDER BY … LIMIT` with no index in that order reads every row to return a few. */
function scannedForFew(scan: ExplainNode, scene: Scene): Suggestion | undefined {
  const sort = scan.parent;
  const above = sort?.parent?.type === 'Gather Merge' ? sort.parent.parent : sort?.parent;
  if (sort?.type !== 'Sort' || above?.type !== 'Limit') return undefined;
  // With an OFFSET, the Limit's input gives more rows than the Limit.
  const [read, wanted] = [totalRows(scan), sum(inputsOf(above).map(totalRows))];
  const keys = sortKeysOf(sort);
  if (read < MANY_ROWS || wanted > 0.01 * read || keys.length === 0) return undefined;
  const filters = comparisonsIn(scan, 'Filter').filter(({ equality, asText }) => equality && !asText);
  return {
    node: scan,
    ms: scene.subtreeMs(sort),
    headline: `All of ${textIn(scan.fields, 'Relation Name')} is read to return ${count(totalRows(above))} ${totalRows(above) === 1 ? 'row' : 'rows'}`,
    message: `${named(scan)} passed ${count(read)} rows to a sort, of which the \`LIMIT\` took ${count(wanted)}.`,
    remedy: 'An index in that order would let it stop after those rows, at some cost to writes.',
    code: createIndex(scan, [...indexKeys(filters), ...keys]),
  };
}

export const wastefulScan: Advisor = {
  id: 'wasteful-scan',
  blindSpot: ({ plan, tables }) =>
    plan.executed || tables
      ? undefined
      : 'An estimate does not say how many rows a scan reads. Use `EXPLAIN ANALYZE`.',
  advise: eachNode(['Seq Scan'], (node, scene) => {
    if (!scene.plan.executed) return expectedWaste(node, scene);
    const waste = discarded(node);
    if (!waste) return scannedForFew(node, scene);
    const passes = loopsOf(node) / scene.processes(node);
    // Rounded down, since 100% would say that nothing was kept.
    const percent = Math.floor((100 * waste.removed) / waste.read);
    return {
      node,
      ms: (scene.selfMs(node) * waste.removed) / waste.read,
      headline: `A scan of ${textIn(node.fields, 'Relation Name')} discards ${formatFigure(percent, 'percent')} of its rows`,
      message: `${waste.words}${passes >= 2 ? `, in ${count(passes)} passes over the table` : ''}.`,
      ...indexRemedy(node, scene),
    };
  }),
};

function looseIndex(node: ExplainNode, scene: Scene): Suggestion | undefined {
  const waste = discarded(node);
  if (!waste) return undefined;
  const index =
    textIn(node.fields, 'Index Name') ?? textIn(inputsOf(node)[0]?.fields ?? {}, 'Index Name') ?? 'The index';
  const keys = indexKeys(comparisonsIn(node, 'Index Cond', 'Recheck Cond', 'Filter'));
  const helps = comparisonsIn(node, 'Filter').some(({ key }) => keys.includes(key));
  const forOrder = node.type !== 'Bitmap Heap Scan' && !('Index Cond' in node.fields);
  return {
    node,
    ms: (scene.subtreeMs(node) * waste.removed) / waste.read,
    headline: `${index} finds mostly unwanted rows`,
    message: `${waste.words}: ${forOrder ? 'the index gives only their order' : 'the index covers only a part of the condition'}.`,
    remedy: forOrder
      ? "Index the filter's columns first, and add the ordering columns after them."
      : "Put the filter's columns in the index too, or make it a partial index with that condition.",
    code: helps ? createIndex(node, keys) : undefined,
  };
}

/** A condition that skips the index's first column shows only in the blocks that it takes. */
function walkedIndex(node: ExplainNode, scene: Scene): Suggestion | undefined {
  const { hit = 0, read = 0 } = scene.shown(node)?.buffers ?? {};
  const rows = totalRows(node) + overLoops(node, 'Rows Removed by Filter');
  const searches = Math.max(loopsOf(node), figureOf(node, 'Index Searches'));
  const condition = textIn(node.fields, 'Index Cond');
  // A list searches once for each value, and a filter may read TOAST or call a function that reads.
  if (!condition || condition.includes('ANY') || 'Filter' in node.fields) return undefined;
  if (hit + read < 200 || hit + read < MANY_BLOCKS_A_ROW * (rows + searches)) return undefined;
  const scan = node.type === 'Bitmap Index Scan' ? (node.parent ?? node) : node;
  const keys = indexKeys(comparisonsIn(scan, 'Index Cond', 'Recheck Cond'));
  const indexed = keys.some((key) => scene.table(scan)?.indexes.has(key)) && keys.length === 1;
  return {
    node,
    ms: scene.selfMs(node),
    headline: `${textIn(node.fields, 'Index Name')} reads ${count(hit + read)} blocks for ${count(rows)} rows`,
    message: `${named(node)} went through ${count(hit + read)} blocks to find ${count(rows)} rows. Either the condition skips the index's first column, or the index is full of dead rows.`,
    remedy: 'Use an index that starts with the columns compared. If this one does, vacuum the table.',
    code: keys.length > 0 && !indexed && tableOf(scan) ? createIndex(scan, keys) : undefined,
  };
}

export const inefficientIndex: Advisor = {
  id: 'inefficient-index',
  advise: (scene) => [
    ...eachNode(['Index Scan', 'Index Only Scan', 'Bitmap Heap Scan'], looseIndex)(scene),
    ...eachNode(['Index Scan', 'Index Only Scan', 'Bitmap Index Scan'], walkedIndex)(scene),
  ],
};

export const heapFetches: Advisor = {
  id: 'heap-fetches',
  advise: eachNode(['Index Only Scan'], (node, scene) => {
    const fetches = figureOf(node, 'Heap Fetches');
    const part = Math.min(
      1,
      fetches / Math.max(1, totalRows(node) + overLoops(node, 'Rows Removed by Filter')),
    );
    if (fetches < MANY_ROWS || part < 0.2) return undefined;
    return {
      node,
      ms: scene.selfMs(node) * part,
      headline: `An index-only scan visits ${textIn(node.fields, 'Relation Name')} ${count(fetches)} times`,
      message: `${named(node)} had to check ${count(fetches)} rows in the table, because their pages changed since the last vacuum.`,
      remedy:
        'Vacuum the table. If this recurs, lower its autovacuum scale factors, and look for a long-open transaction.',
      code: `VACUUM ${tableOf(node)};`,
    };
  }),
};

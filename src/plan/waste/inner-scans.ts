// Tables that were scanned inside a function, and the indexes that its queries need.
import type { Node, RangeVar } from 'libpg-query';
import { all, as, parseFunctionBody, partsOf } from '../../sql/expression';
import { walk } from '../../sql/tree';
import { columnOf, type SqlFunction, type Table } from '../catalogue';
import { conditionsOf } from '../conditions/condition';
import type { InnerScan, PlanContext } from '../context';
import type { Cure, Proposal } from '../cures/cure';
import { missingIndexes, withRisk } from '../cures/index-proposal';
import type { IndexTarget } from '../table-reads';
import { code, count } from '../wording';
import { fromStatistics } from './selectivity';

const MANY_ROWS = 10_000;
const SELECTIVE = 0.05;

export function siteOf(table: Table): { table: Table; targets: IndexTarget[] } {
  const { schema, name } = table.root ?? table;
  return {
    table,
    targets: [{ table: { schema, name }, blocksWrites: table.root !== undefined || table.partitioned }],
  };
}

/** The conditions of each query in a function's body that reads the table. */
function searchesIn(body: Node[], table: Table): { conjuncts: Node[]; alias: string }[] {
  const found: { conjuncts: Node[]; alias: string }[] = [];
  walk(body, (key, node) => {
    if (!/^(?:Select|Update|Delete)Stmt$/.test(key)) return;
    const {
      relation,
      fromClause = [],
      whereClause,
    } = node as { relation?: RangeVar; fromClause?: Node[]; whereClause?: Node };
    const joins = all('JoinExpr', fromClause);
    const items = [...fromClause, ...joins.flatMap(({ larg, rarg }) => [larg, rarg])];
    const source = [relation, ...items.map((item) => as('RangeVar', item))].find(
      (each) => each?.relname === (table.root ?? table).name,
    );
    const conjuncts = [whereClause, ...joins.map(({ quals }) => quals)].flatMap((part) =>
      partsOf('AND_EXPR', part),
    );
    if (source) found.push({ conjuncts, alias: source.alias?.aliasname ?? source.relname ?? '' });
  });
  return found;
}

function indexesInside(scan: InnerScan, context: PlanContext): Cure[] {
  const [table, { catalogue }] = [context.table(scan), context];
  if (!table) return [];
  const body =
    catalogue?.functions?.flatMap(({ definition }) => (definition ? parseFunctionBody(definition) : [])) ??
    [];
  const shareOf = fromStatistics(table);
  return searchesIn(body, table).flatMap(({ conjuncts, alias }) => {
    const conditions = conditionsOf(conjuncts, {
      table,
      owns: ({ qualifier = alias, name }) => qualifier === alias && columnOf(table, name) !== undefined,
    });
    const selects = conditions.reduce((share, condition) => share * shareOf(condition), 1) <= SELECTIVE;
    return (
      (selects &&
        missingIndexes({ table, conditions, shareOf }, siteOf(table), {
          tableRows: table.rows,
          catalogue,
        })) ||
      []
    );
  });
}

export interface Inside {
  words: string;
  remedy: Proposal;
  /** The scan is surely needless. */
  isWaste: boolean;
}

/** `owners` are the functions that were called, of which one that names the table did the scan. */
export function scanInside(owners: readonly SqlFunction[], context: PlanContext): Inside | undefined {
  const scans = (context.innerScans ?? [])
    .filter(({ rows }) => rows >= MANY_ROWS)
    .sort((a, b) => b.rows - a.rows);
  const isNamed = (scan: InnerScan): boolean =>
    owners.some(({ definition }) => definition?.includes((context.outline(scan)?.root ?? scan).name));
  const scan = scans.find(isNamed) ?? scans[0];
  if (!scan) return undefined;
  const cures = scan.rows / scan.scans >= 1000 ? indexesInside(scan, context) : [];
  return {
    words: `Inside, it scanned ${code(scan.name)} ${scan.scans === 1 ? 'once' : `${count(scan.scans)} times`}, and read ${count(scan.rows)} rows, which the plan does not show.`,
    isWaste: cures.length > 0 || (scan.scans >= 10 && scan.rows / scan.scans >= 1000),
    remedy:
      cures.length > 0
        ? withRisk('Add this index, so that the query inside goes straight to its rows.', cures)
        : { text: `Investigate the query inside that reads ${code(scan.name)}, as a statement of its own.` },
  };
}

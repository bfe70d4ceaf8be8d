// Runs of the statement under EXPLAIN, and the scans that happened inside them unseen.
import { sqlNameOf } from '../../plan/catalogue';
import { type Background, figureOf, type InnerScan } from '../../plan/context';
import type { Explain } from '../../plan/explain';
import { tableOf } from '../../plan/label';
import { loopsOf } from '../../plan/nodes';
import type { Evidence } from '../../record/investigation';
import { executionEvidence, findEvidence, ifAvailable } from '../../sampling/evidence';
import { sum } from '../../statistics';
import type { Execution, Session } from '../../target/target';
import type { Context } from '../probe';

export const ESTIMATED = 'VERBOSE, SETTINGS, FORMAT JSON';
export const TIMED = 'ANALYZE, BUFFERS, VERBOSE, SETTINGS, FORMAT JSON';
/** Rows and blocks, with no clock to slow the statement down. */
export const COUNTED = 'ANALYZE, BUFFERS, TIMING OFF, VERBOSE, SETTINGS, FORMAT JSON';

const RUN_NOTES = 'run-notes';

/** Any role may see these, also for tables that it cannot read itself. */
const SCANS_SQL = `SELECT n.nspname AS schema, c.relname AS name, pg_stat_get_xact_numscans(c.oid) AS scans, pg_stat_get_xact_tuples_returned(c.oid) AS rows
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'm') AND n.nspname <> 'pg_catalog' AND pg_stat_get_xact_tuples_returned(c.oid) > 0`;

export interface RunNotes extends Pick<Execution, 'generic' | 'deferredUnchecked'> {
  hasParameters?: boolean;
  tables?: InnerScan[];
}

async function scansSoFar(session: Session): Promise<InnerScan[] | undefined> {
  const result = await ifAvailable(() => session.query(SCANS_SQL));
  return result?.rows.map(({ schema, name, scans, rows }) => ({
    schema: schema ?? '',
    name: name ?? '',
    scans: Number(scans),
    rows: Number(rows),
  }));
}

/** The counts of the backend's earlier transactions may still be there, so it takes a difference. */
export async function keepRun(
  context: Pick<Context, 'keep'>,
  session: Session,
  name: string,
  options: string,
): Promise<void> {
  const before = options.includes('ANALYZE') ? await scansSoFar(session) : undefined;
  const execution = await session.execute(options);
  context.keep(executionEvidence(name, execution));
  const earlier = new Map(before?.map((table) => [sqlNameOf(table), table]));
  const tables = (before && (await scansSoFar(session)))
    ?.map((table) => {
      const { scans = 0, rows = 0 } = earlier.get(sqlNameOf(table)) ?? {};
      return { ...table, scans: table.scans - scans, rows: table.rows - rows };
    })
    .filter(({ rows }) => rows >= 1000);
  const notes: RunNotes = {
    generic: execution.generic,
    deferredUnchecked: execution.deferredUnchecked,
    hasParameters: session.parameterCount > 0,
    tables,
  };
  context.keep({
    name: RUN_NOTES,
    kind: 'sql',
    command: SCANS_SQL,
    output: JSON.stringify(notes),
    durationMs: 0,
  });
}

export function notesOnRun(
  evidence: readonly Evidence[],
  { nodes }: Explain,
): Pick<Background, 'innerScans'> & Omit<RunNotes, 'tables'> {
  const { tables, ...notes } = JSON.parse(findEvidence(evidence, RUN_NOTES)?.output ?? '{}') as RunNotes;
  const planned = new Map<string | undefined, number[]>();
  for (const node of nodes.filter(({ type }) => type === 'Seq Scan' || type === 'Sample Scan')) {
    const [scans = 0, rows = 0] = planned.get(tableOf(node)) ?? [];
    // The figures are rounded for each loop.
    const each = sum([figureOf(node, 'Actual Rows'), figureOf(node, 'Rows Removed by Filter'), 1]);
    planned.set(tableOf(node), [scans + loopsOf(node), rows + each * loopsOf(node)]);
  }
  const innerScans = tables?.flatMap((table) => {
    const [scans = 0, rows = 0] = planned.get(sqlNameOf(table)) ?? [];
    return table.rows - rows >= 1000 && table.scans > scans
      ? { ...table, scans: table.scans - scans, rows: table.rows - rows }
      : [];
  });
  return { ...notes, innerScans };
}

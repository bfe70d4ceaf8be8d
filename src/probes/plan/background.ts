// What a plan leaves out and advice needs: the tables' statistics and indexes, and the statement's words.
import type { ServerFacts, TableFacts } from '../../plan/advice/scene';
import type { Explain } from '../../plan/explain';
import { tableOf } from '../../plan/label';
import { type Outline, outlineOf } from '../../plan/outline';
import { withSpans } from '../../plan/spans';
import type { Evidence } from '../../record/investigation';
import type { Plan } from '../../record/plan';
import { quoteLiteral } from '../../sql/tokens';
import type { Session } from '../../target/target';
import { findEvidence, ifAvailable, queryEvidence, rowsOf } from '../evidence';
import type { Context } from '../probe';

const SETTINGS_SQL = `SELECT current_setting('hash_mem_multiplier', true) AS hash_mem_multiplier,
       current_setting('max_parallel_workers') AS max_parallel_workers,
       current_setting('max_worker_processes') AS max_worker_processes`;

/** A standby, or a reset of the counters, shows no date of analysis for a table that has statistics. */
function tablesSql(tables: readonly string[]): string {
  return `SELECT name, c.reltuples AS rows, coalesce(s.n_mod_since_analyze, 0) AS changed,
       (coalesce(s.last_analyze, s.last_autoanalyze) IS NOT NULL OR c.relrowsecurity OR EXISTS (
          SELECT FROM pg_catalog.pg_stats WHERE schemaname = s.schemaname AND tablename = c.relname)) AS analyzed,
       (SELECT json_object_agg(pg_get_indexdef(indexrelid, 1, true), indexrelid::regclass::text)
        FROM pg_catalog.pg_index WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL) AS indexes,
       (SELECT json_agg(quote_ident(attname)) FROM pg_catalog.pg_attribute a
        JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
        WHERE attrelid = c.oid AND attnum > 0
          AND coalesce(nullif(typbasetype, 0), atttypid) NOT IN ('text'::regtype, 'varchar'::regtype)) AS non_text
FROM unnest(ARRAY[${tables.map(quoteLiteral).join(', ')}]::text[]) AS name
JOIN pg_catalog.pg_class c ON c.oid = to_regclass(name)
JOIN pg_catalog.pg_stat_all_tables s ON s.relid = c.oid`;
}

export async function keepBackground(context: Context, session: Session, { nodes }: Explain): Promise<void> {
  const tables = [...new Set(nodes.flatMap((node) => tableOf(node) ?? []))];
  for (const [name, sql] of Object.entries({ settings: SETTINGS_SQL, tables: tablesSql(tables) })) {
    const result = await ifAvailable(() => session.query(sql));
    if (result) context.keep(queryEvidence(name, result));
  }
  const started = performance.now();
  const outline = context.subject.kind === 'statement' ? await outlineOf(context.subject) : undefined;
  if (!outline) return;
  const command = "The statement's tables, joins and clauses, by PostgreSQL's parser";
  const durationMs = performance.now() - started;
  context.keep({ name: 'outline', kind: 'input', command, output: JSON.stringify(outline), durationMs });
}

export function serverFactsOf(evidence: readonly Evidence[]): ServerFacts {
  const [settings, tables] = [findEvidence(evidence, 'settings'), findEvidence(evidence, 'tables')];
  const factsOf = ({
    rows,
    changed,
    analyzed,
    indexes,
    non_text,
  }: Record<string, string | null>): TableFacts => ({
    rows: Number(rows) > 0 ? Number(rows) : undefined,
    analyzed: analyzed === 't',
    changedSinceAnalyze: Number(changed),
    indexes: new Map(Object.entries(JSON.parse(indexes ?? '{}') as Record<string, string>)),
    nonText: JSON.parse(non_text ?? '[]') as string[],
  });
  return {
    settings: settings && rowsOf(settings)[0],
    tables: tables && new Map(rowsOf(tables).map((row) => [row.name ?? '', factsOf(row)])),
  };
}

export function tracedToStatement(plan: Plan, { nodes }: Explain, evidence: readonly Evidence[]): Plan {
  const outline = findEvidence(evidence, 'outline');
  return outline ? withSpans(plan, nodes, JSON.parse(outline.output) as Outline) : plan;
}

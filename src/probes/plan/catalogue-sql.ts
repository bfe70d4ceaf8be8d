// The one query that reads the catalogue for a plan. Any role may run it, and it gives `Catalogue` as JSON.
import type { Named } from '../../plan/catalogue';
import { quoteLiteral } from '../../sql/tokens';

export interface Wanted {
  /** The costliest first. */
  tables: Named[];
  functions: string[];
  /** Bodies are read only when they are needed, since they end up in the record. */
  withDefinitions: boolean;
  versionNumber: number;
}

/** Beyond these, a table's parent and size are all that is read. */
const DETAILED_TABLES = 24;

const textArray = (values: readonly string[]): string =>
  `ARRAY[${values.map(quoteLiteral).join(', ')}]::text[]`;
const schemaOf = (namespace: string): string => `(SELECT nspname FROM pg_namespace WHERE oid = ${namespace})`;
const columnNames = (table: string, numbers: string): string =>
  `(SELECT coalesce(json_agg(attname ORDER BY at), '[]') FROM unnest(${numbers}) WITH ORDINALITY AS k (number, at)
    JOIN pg_attribute ON attrelid = ${table} AND attnum = number)`;

const COLUMNS = `SELECT json_agg(json_build_object(
    'name', a.attname, 'type', format_type(t.oid, NULL), 'category', t.typcategory, 'notNull', a.attnotnull,
    'byteOrder', CASE a.attcollation WHEN 100 THEN (SELECT bytewise FROM this_database)
      ELSE EXISTS (SELECT FROM pg_collation WHERE oid = a.attcollation AND collname IN ('C', 'POSIX', 'ucs_basic')) END,
    'leakproof', c.relrowsecurity AND EXISTS (SELECT FROM pg_operator JOIN pg_proc p ON p.oid = oprcode WHERE oprname = '='
      AND oprleft = oprright AND oprleft = CASE t.typname WHEN 'varchar' THEN 'text'::regtype ELSE t.oid END AND p.proleakproof),
    'distinct', s.n_distinct, 'nullShare', s.null_frac, 'width', round(s.avg_width * (1 - s.null_frac))) ORDER BY a.attnum)
  FROM pg_attribute a JOIN pg_type d ON d.oid = a.atttypid JOIN pg_type t ON t.oid = coalesce(nullif(d.typbasetype, 0), d.oid)
  LEFT JOIN LATERAL (SELECT n_distinct, null_frac, avg_width FROM pg_stats
    WHERE schemaname = c.nspname AND tablename = c.relname AND attname = a.attname ORDER BY inherited LIMIT 1) s ON true
  WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped`;

const INDEXES = `SELECT json_agg(json_build_object(
    'schema', c.nspname, 'name', x.relname, 'method', (SELECT amname FROM pg_am WHERE oid = x.relam),
    'valid', i.indisvalid, 'unique', i.indisunique, 'primary', i.indisprimary, 'options', x.reloptions,
    'building', NOT i.indisvalid AND EXISTS (SELECT FROM pg_locks WHERE relation = c.oid AND mode = 'ShareUpdateExclusiveLock'
      AND pid IN (SELECT pid FROM pg_stat_progress_create_index)),
    'predicate', pg_get_expr(i.indpred, c.oid),
    'keys', (SELECT json_agg(json_build_object(
        'sql', pg_get_indexdef(i.indexrelid, k + 1, false),
        'operatorClass', (SELECT opcname FROM pg_opclass WHERE oid = i.indclass[k] AND NOT opcdefault AND opcname <> 'varchar_ops'),
        'collation', (SELECT collname FROM pg_collation WHERE oid = i.indcollation[k]
          AND oid <> coalesce((SELECT attcollation FROM pg_attribute WHERE attrelid = c.oid AND attnum = i.indkey[k]), 100)),
        'descending', i.indoption[k] & 1 > 0, 'nullsFirst', i.indoption[k] & 2 > 0) ORDER BY k)
      FROM generate_series(0, i.indnkeyatts - 1) AS k)))
  FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid WHERE i.indrelid = c.oid`;

/**
 * Rows that were loaded just before an ANALYZE are reported after it, and count as changes. Then the file has not
 * grown, and either they are all that the table ever got, or it has no room for so many live rows.
 */
const COUNTED_LATE = `CASE WHEN pg_relation_size(c.oid) / 8192 <> c.relpages THEN 0
    WHEN pg_stat_get_mod_since_analyze(c.oid) = pg_stat_get_tuples_inserted(c.oid)
      AND pg_stat_get_tuples_updated(c.oid) + pg_stat_get_tuples_deleted(c.oid) = 0
      AND EXISTS (SELECT FROM pg_stats WHERE schemaname = c.nspname AND tablename = c.relname) THEN pg_stat_get_mod_since_analyze(c.oid)
    ELSE greatest(0, least(pg_stat_get_mod_since_analyze(c.oid), pg_stat_get_live_tuples(c.oid) - c.reltuples)) END`;

/** A standby, or a reset of the counters, shows no date of analysis for a table that has statistics. */
const DETAILS = `jsonb_build_object(
  'partitioned', c.relkind = 'p',
  'pages', pg_relation_size(c.oid) / 8192, 'toastPages', coalesce(pg_relation_size(nullif(c.reltoastrelid, 0)), 0) / 8192,
  'fillfactor', coalesce(substring(c.reloptions::text FROM 'fillfactor=([0-9]+)')::int, 100),
  'analyzed', coalesce(pg_stat_get_last_analyze_time(c.oid), pg_stat_get_last_autoanalyze_time(c.oid)) IS NOT NULL
    OR c.relrowsecurity OR NOT has_any_column_privilege(c.oid, 'SELECT')
    OR EXISTS (SELECT FROM pg_stats WHERE schemaname = c.nspname AND tablename = c.relname),
  'changedSinceAnalyze', pg_stat_get_mod_since_analyze(c.oid) - ${COUNTED_LATE},
  'insertedSinceVacuum', pg_stat_get_ins_since_vacuum(c.oid),
  'secondsSinceVacuum', extract(epoch FROM clock_timestamp() - greatest(pg_stat_get_last_vacuum_time(c.oid), pg_stat_get_last_autovacuum_time(c.oid))),
  'deadRows', pg_stat_get_dead_tuples(c.oid),
  'rowSecurity', row_security_active(c.oid) OR row_security_active(coalesce(pg_partition_root(c.oid), c.oid)),
  'policies', (SELECT json_agg(json_build_object('name', polname, 'using', pg_get_expr(polqual, polrelid)))
    FROM pg_policy WHERE polrelid = c.oid AND polqual IS NOT NULL),
  'foreignKeys', (SELECT json_agg(json_build_object('name', conname, 'columns', ${columnNames('conrelid', 'conkey')}, 'deferred', condeferred))
    FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f'),
  'statistics', (SELECT json_agg(${columnNames('stxrelid', 'stxkeys::int2[]')}) FROM pg_statistic_ext WHERE stxrelid = c.oid),
  'columns', coalesce((${COLUMNS}), '[]'),
  'indexes', (${INDEXES}))`;

const TABLES = `SELECT json_agg(jsonb_build_object(
    'schema', c.nspname, 'name', c.relname, 'rows', CASE WHEN c.reltuples > 0 THEN c.reltuples END,
    'root', (SELECT json_build_object('schema', ${schemaOf('r.relnamespace')}, 'name', r.relname,
        'keyColumns', CASE WHEN c.detailed THEN ${columnNames('r.oid', 'p.partattrs::int2[]')} ELSE '[]' END)
      FROM pg_class r JOIN pg_partitioned_table p ON p.partrelid = r.oid WHERE r.oid = pg_partition_root(c.oid)))
    || CASE WHEN c.detailed THEN ${DETAILS} ELSE '{}' END)
  FROM wanted c`;

function functionsSql({ functions, withDefinitions }: Wanted): string {
  const isOwn = `l.lanname NOT IN ('c', 'internal') AND p.pronamespace <> 'pg_catalog'::regnamespace`;
  // A function may call another, or a trigger's may, and then it is that one which names the table.
  const inner = `OR ${isOwn} AND p.prokind = 'f' AND EXISTS (SELECT FROM wanted WHERE detailed AND strpos(p.prosrc, relname) > 0)`;
  return `SELECT json_agg(json_build_object(
    'schema', ${schemaOf('p.pronamespace')}, 'name', p.proname, 'arguments', pg_get_function_identity_arguments(p.oid),
    'volatility', p.provolatile, 'userDefined', ${isOwn}, 'writes', p.prosrc ~* '[[:<:]](insert|update|delete|nextval|set_config)[[:>:]]'
    ${withDefinitions ? `, 'definition', CASE WHEN ${isOwn} AND p.prokind = 'f' THEN pg_get_functiondef(p.oid) END` : ''}))
  FROM (SELECT DISTINCT ON (p.proname, p.provolatile, CASE WHEN ${isOwn} THEN p.oid END) p.oid
    FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
    WHERE p.proname = ANY (${textArray(functions)}::name[]) OR p.oid IN (
      SELECT tgfoid FROM pg_trigger WHERE tgrelid IN (SELECT oid FROM wanted WHERE detailed) AND NOT tgisinternal AND ${withDefinitions})
      ${withDefinitions ? inner : ''} LIMIT 100) found
  JOIN pg_proc p ON p.oid = found.oid JOIN pg_language l ON l.oid = p.prolang`;
}

function holdersSql({ versionNumber }: Wanted): string {
  const overflowed = `(SELECT subxact_overflowed FROM pg_stat_get_backend_idset() AS b, pg_stat_get_backend_subxact(b)
    WHERE pg_stat_get_backend_pid(b) = a.pid)`;
  return `SELECT json_agg(holder) FROM (SELECT * FROM (
    SELECT greatest(age(backend_xmin), age(backend_xid)), json_build_object(
      'kind', CASE backend_type WHEN 'walsender' THEN 'standby' ELSE 'session' END, 'name', coalesce(application_name, ''),
      'age', greatest(age(backend_xmin), age(backend_xid)), 'pid', pid, 'role', usename, 'state', state, 'startedAt', xact_start,
      'seconds', extract(epoch FROM clock_timestamp() - xact_start), 'xid', backend_xid::text, 'xmin', backend_xmin::text,
      'subtransactionsOverflowed', ${versionNumber >= 160_000 ? `CASE WHEN backend_xid IS NOT NULL THEN ${overflowed} END` : 'NULL'})
    FROM pg_stat_activity a WHERE coalesce(backend_xmin, backend_xid) IS NOT NULL AND pid <> pg_backend_pid() AND leader_pid IS NULL
      AND usename IS NOT NULL AND coalesce(datname, current_database()) = current_database() AND query !~* '^ *vacuum'
    UNION ALL SELECT age(xmin), json_build_object('kind', 'slot', 'name', slot_name, 'age', age(xmin))
    FROM pg_replication_slots WHERE xmin IS NOT NULL
    UNION ALL SELECT age(transaction), json_build_object('kind', 'prepared', 'name', gid, 'age', age(transaction),
      'seconds', extract(epoch FROM clock_timestamp() - prepared), 'xid', transaction::text)
    FROM pg_prepared_xacts WHERE database = current_database()
  ) AS holders (age, holder) ORDER BY age DESC LIMIT 5) oldest`;
}

const SETTINGS = `SELECT json_object_agg(name, json_build_object('value', setting, 'bootValue', boot_val, 'source', source))
  FROM pg_settings WHERE name IN ('hash_mem_multiplier', 'max_parallel_workers', 'max_worker_processes', 'plan_cache_mode', 'default_text_search_config')
    OR name ~ '^enable_|_page_cost$|^cpu_index_tuple_cost$|_collapse_limit$' AND setting <> boot_val`;

export function catalogueSql(wanted: Wanted): string {
  const { tables, versionNumber } = wanted;
  const [schemas, names] = [
    textArray(tables.map(({ schema = '' }) => schema)),
    textArray(tables.map(({ name }) => name)),
  ];
  return `WITH wanted AS MATERIALIZED (
  SELECT c.oid, n.nspname, c.relname, c.relkind, c.reltuples, c.relpages, c.reltoastrelid, c.reloptions, c.relrowsecurity, w.rank <= ${DETAILED_TABLES} AS detailed
  FROM unnest(${schemas}, ${names}) WITH ORDINALITY AS w (schema, name, rank)
  JOIN pg_namespace n ON n.nspname = w.schema::name JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = w.name::name
), this_database AS (
  SELECT datcollate IN ('C', 'POSIX') AND coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') = 'c' AS bytewise
  FROM pg_database d WHERE datname = current_database()
)
SELECT json_strip_nulls(json_build_object(
  'versionNumber', ${versionNumber}, 'role', session_user, 'database', current_database(),
  'settings', (${SETTINGS}),
  'extensions', (SELECT coalesce(json_object_agg(extname, ${schemaOf('extnamespace')}), '{}') FROM pg_extension WHERE extname = 'pg_trgm'),
  'tables', (${TABLES}),
  'functions', (${functionsSql(wanted)}),
  'holders', (${holdersSql(wanted)})
)) AS answer`;
}

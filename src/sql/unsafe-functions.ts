// Functions whose effects a read-only transaction does not stop, or a rollback does not undo.
// A function of the user's own that calls one of them is beyond the reach of this list.

function family(effect: string, names: string): { effect: string; names: RegExp } {
  return { effect, names: new RegExp(`^(?:${names.trim().split(/\s+/).join('|')})$`) };
}

const FAMILIES = [
  family(
    'signals other server processes',
    `pg_terminate_backend pg_cancel_backend pg_reload_conf pg_rotate_logfile(_old)? pg_logfile_rotate
     pg_log_backend_memory_contexts`,
  ),
  family(
    'takes or releases a lock that outlives the transaction',
    'pg_(try_)?advisory_(un)?lock(_shared|_all)?',
  ),
  family(
    'works through another connection or process, which commits on its own',
    `dblink(_(exec|connect|connect_u|open|send_query|cancel_query))? postgres_fdw_disconnect(_all)?
     pg_background_launch\\w* autoprewarm_(start_worker|dump_now) http_(post|put|patch|delete)`,
  ),
  family("changes the server's files", 'lo_export pg_file_(write|rename|unlink|sync)'),
  family(
    'changes large objects, which older servers allow in a read-only transaction',
    'lo_(import|create|creat|unlink|put|from_bytea|truncate|truncate64) lowrite',
  ),
  family('sets a sequence, which no rollback restores', 'setval'),
  family(
    'controls replication, recovery or backups',
    `pg_(create|copy|drop|sync)_(physical_|logical_)?replication_slots? pg_replication_slot_advance
     pg_logical_slot_get_(binary_)?changes pg_logical_emit_message pg_log_standby_snapshot
     pg_replication_origin_(create|drop|advance|(session|xact)_(setup|reset))
     pg_promote pg_(wal|xlog)_replay_(pause|resume) pg_switch_(wal|xlog) pg_create_restore_point
     pg_backup_(start|stop) pg_(start|stop)_backup`,
  ),
  family(
    'resets or replaces statistics',
    'pg_stat_reset\\w* pg_\\w+_reset pg_(restore|clear)_(relation|attribute)_stats',
  ),
  family(
    'changes tables, indexes or the cache outside the transaction',
    `brin_(summarize_new_values|summarize_range|desummarize_range) gin_clean_pending_list
     heap_force_(kill|freeze) pg_truncate_visibility_map pg_buffercache_evict\\w* pg_import_system_collations`,
  ),
  family(
    'runs SQL given as text, which cannot be checked',
    'query_to_xml(schema|_and_xmlschema)? ts_stat ts_rewrite crosstab[234]? connectby xpath_table',
  ),
];

/** What the function does, or undefined when it is not known to do harm. */
export function unsafeEffectOf(functionName: string): string | undefined {
  return FAMILIES.find(({ names }) => names.test(functionName))?.effect;
}

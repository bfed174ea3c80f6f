// Built-in functions that the analysis has an opinion on. The snapshot includes them by these names.

/** Their result is in the caller's hands, so a row condition that uses one is no filter. */
export const SETTABLE_FUNCTIONS: readonly string[] = [
  'current_setting',
  'set_config',
  'pg_show_all_settings',
  'current_schema',
  'current_schemas',
  'current_query',
  'pg_backend_pid',
  'pg_my_temp_schema',
  'pg_listening_channels',
  'pg_stat_get_activity',
  'pg_client_encoding',
  'inet_client_port',
  'random',
  'lastval',
  'query_to_xml',
  'ts_stat',
  'to_regclass',
];

export const LARGE_OBJECT_FUNCTIONS: readonly string[] = ['lo_create', 'lo_creat', 'lo_from_bytea'];

export const WAL_MESSAGE_FUNCTIONS: readonly string[] = ['pg_logical_emit_message'];

export const ADVISORY_LOCK_FUNCTIONS: readonly string[] = ['pg_advisory', 'pg_try_advisory'].flatMap((start) =>
  ['lock', 'lock_shared', 'xact_lock', 'xact_lock_shared'].map((end) => `${start}_${end}`),
);

export const WATCHED_FUNCTIONS: readonly string[] = [
  ...SETTABLE_FUNCTIONS,
  ...LARGE_OBJECT_FUNCTIONS,
  ...WAL_MESSAGE_FUNCTIONS,
  ...ADVISORY_LOCK_FUNCTIONS,
];

// Asked of the server at each call, and answered by its own privilege functions.

import { VIEW_SCHEMA_COMMENT } from '../../access/own-objects.js';
import { LEDGER } from '../../catalog/ledger-names.js';
import { literal } from '../../quote.js';

/** `definition` is set for the views that serve masked tables, and `base` is then the table behind the view. */
const READABLE = String.raw`WITH visible AS MATERIALIZED (
  SELECT c.oid, c.relkind, c.relname, n.nspname, format('%I.%I', n.nspname, c.relname) AS label,
    CASE WHEN n.nspname = current_user AND obj_description(n.oid, 'pg_namespace') = ${literal(VIEW_SCHEMA_COMMENT)}
      THEN pg_get_viewdef(c.oid) END AS definition
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
    AND n.nspname NOT IN ('pg_catalog', 'information_schema')
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
), readable AS MATERIALIZED (
  SELECT v.*, coalesce(CASE WHEN definition IS NOT NULL THEN (
    SELECT d.refobjid FROM pg_rewrite w JOIN pg_depend d ON d.objid = w.oid AND d.classid = 'pg_rewrite'::regclass
    WHERE w.ev_class = v.oid AND d.refclassid = 'pg_class'::regclass
      AND strpos(definition, E'\n   FROM ' || d.refobjid::regclass::text || E',\n') > 0 LIMIT 1) END, v.oid) AS base
  FROM visible v)`;

const COLUMNS = `pg_attribute a WHERE a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped`;
const CAN_READ = `has_column_privilege(r.oid, a.attnum, 'SELECT')`;

// Our views give a name only to a masked column, and join a condition to their test of the user with AND.
const MASKED = String.raw`coalesce(strpos(replace(r.definition, E',\n', E'\n'), format(E' AS %I\n', a.attname)) > 0, false)`;
const VIEW_FILTERS = `r.definition LIKE '%WHERE ((CURRENT_USER = %'`;

const POLICY_FILTERS = `(SELECT bool_or(polpermissive AND open) IS NOT TRUE OR bool_or(NOT polpermissive AND NOT open)
  FROM pg_policy, LATERAL (SELECT pg_get_expr(polqual, polrelid) = 'true' AS open) q
  WHERE polrelid = r.oid AND polcmd IN ('r', '*')
    AND EXISTS (SELECT FROM unnest(polroles) g WHERE CASE g WHEN 0 THEN true ELSE pg_has_role(g, 'USAGE') END))`;

const FILTERED = `CASE WHEN r.definition IS NOT NULL THEN ${VIEW_FILTERS}
  WHEN row_security_active(r.oid) THEN ${POLICY_FILTERS} ELSE false END`;

const KIND = `CASE r.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table' ELSE 'table' END`;

const comment = (call: string) => `left(${call}, 1000)`;
const columnNames = (test: string) =>
  `(SELECT string_agg(quote_ident(a.attname), ', ' ORDER BY a.attnum) FROM ${COLUMNS} AND ${test})`;

/** $1 is a part of the name, or empty. */
export const LIST_TABLES = `${READABLE}
SELECT r.label AS "table", ${KIND} AS kind, ${FILTERED} AS rows_filtered,
  CASE WHEN r.definition IS NOT NULL THEN ${columnNames(MASKED)} END AS masked_columns,
  ${comment(`obj_description(r.base, 'pg_class')`)} AS comment
FROM readable r
WHERE strpos(lower(r.label), lower($1)) > 0 AND r.label <> ${literal(LEDGER.label)}
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = r.oid AND deptype = 'e')
ORDER BY r.nspname, r.relname`;

/** The key's columns as the role names them, or null if it cannot read one of them. */
const keyColumns = (table: string, numbers: string) => `(
  SELECT CASE WHEN bool_and(coalesce(has_column_privilege(${table}.oid, shown.attnum, 'SELECT'), false))
    THEN string_agg(quote_ident(real.attname), ', ' ORDER BY part.n) END
  FROM unnest(${numbers}) WITH ORDINALITY part (attnum, n)
  JOIN pg_attribute real ON real.attrelid = ${table}.base AND real.attnum = part.attnum
  LEFT JOIN pg_attribute shown ON shown.attrelid = ${table}.oid AND shown.attname = real.attname)`;

const KEYS = `ARRAY(SELECT key FROM pg_constraint k LEFT JOIN readable target ON target.base = k.confrelid,
  LATERAL (SELECT CASE k.contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' ELSE 'FOREIGN KEY' END
    || ' (' || ${keyColumns('r', 'k.conkey')} || ')' || CASE WHEN k.contype <> 'f' THEN ''
      ELSE ' REFERENCES ' || target.label || ' (' || ${keyColumns('target', 'k.confkey')} || ')' END AS key) text
  WHERE k.conrelid = r.base AND k.contype IN ('p', 'u', 'f') AND key IS NOT NULL ORDER BY k.contype <> 'p', key)`;

export interface TableDescription {
  readonly table: string;
  readonly kind: string;
  readonly rows_filtered: boolean;
  readonly select_star_works: boolean;
  readonly keys: readonly string[];
  readonly comment: string | null;
  readonly columns: readonly (readonly [string, string, boolean, boolean, string | null])[];
}

export const COLUMN_FACTS = ['column', 'type', 'nullable', 'masked', 'comment'];

/**
 * $1 is a name, with or without its schema and quotes; a masked table's own name finds its view. Returns the best
 * matches, each as JSON: exact ones before those in another letter case, and then those on the search path.
 */
export const DESCRIBE_TABLE = `${READABLE}, named AS (
  SELECT r.*, rank() OVER (ORDER BY $1 = ANY (names) DESC, pg_table_is_visible(r.oid) DESC) AS place
  FROM readable r JOIN pg_class b ON b.oid = r.base JOIN pg_namespace s ON s.oid = b.relnamespace,
    LATERAL (SELECT ARRAY[r.relname::text, r.nspname || '.' || r.relname, s.nspname || '.' || b.relname,
      r.label, quote_ident(r.relname), format('%I.%I', s.nspname, b.relname)] AS names) spelling
  WHERE EXISTS (SELECT FROM unnest(names) name WHERE lower(name COLLATE "default") = lower(translate($1, '"', '')) OR name = $1))
SELECT json_build_object('table', r.label, 'kind', ${KIND}, 'rows_filtered', ${FILTERED},
  'select_star_works', NOT EXISTS (SELECT FROM ${COLUMNS} AND NOT ${CAN_READ}),
  'keys', ${KEYS}, 'comment', ${comment(`obj_description(r.base, 'pg_class')`)},
  'columns', (SELECT json_agg(json_build_array(quote_ident(a.attname), format_type(a.atttypid, a.atttypmod),
      ${MASKED} OR NOT coalesce(real.attnotnull, false), ${MASKED}, ${comment('col_description(r.base, real.attnum)')})
      ORDER BY a.attnum)
    FROM pg_attribute real RIGHT JOIN pg_attribute a ON real.attrelid = r.base AND real.attname = a.attname
    WHERE a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped AND ${CAN_READ}))
FROM named r WHERE place = 1 ORDER BY r.label`;

/** $1 is an error message. It names a table as a word of its own in every language, but has no field for it. */
export const TABLES_IN_MESSAGE = `${READABLE}
SELECT r.label, ${columnNames(CAN_READ)}
FROM readable r JOIN pg_class b ON b.oid = r.base
WHERE strpos(translate($1, '"«»', '   ') || ' ', ' ' || b.relname || ' ') > 0 ORDER BY r.label`;

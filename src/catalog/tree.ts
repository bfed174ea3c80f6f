// Views, policies and SQL bodies are read from their stored parse trees. Deparsing them would lock their tables, and
// pg_depend leaves out system catalogs, built-in functions, and a whole-row use that stands beside a column.

import { type RawBuilder, sql } from 'kysely';
import type { Oid, Tree } from './snapshot.js';

export interface TreeRow {
  /** Each relation's OID, with the bitmap of columns that Postgres itself checks privileges on. */
  reads: [Oid, string | null][] | null;
  calls: Oid[] | null;
}

/** `tree` must be a cheap text expression: it is evaluated twice. */
export const treeFacts = (tree: string): RawBuilder<TreeRow> =>
  sql.raw(`json_build_object(
    'reads', (select json_agg(distinct array[split_part(part, ' ', 1), case when strpos(part, ' :selectedCols (b') > 0
        then split_part(split_part(part, ' :selectedCols (b', 2), ')', 1) end])
      from string_to_table(${tree}, ' :relid ') with ordinality p(part, n) where n > 1),
    'calls', (select json_agg(distinct split_part(left(part, 11), ' ', 1))
      from string_to_table(replace(${tree}, 'fnoid ', 'funcid '), 'funcid ') with ordinality p(part, n) where n > 1))`);

/**
 * Whether a query has a WHERE, ON, HAVING or INTERSECT. Subqueries in the output do not count where they can be told
 * apart: if FROM holds no query, all that follows the first of them is output.
 */
export function leavesOutRows(tree: string): RawBuilder<boolean> {
  const start = `split_part(${tree}, '{SUBLINK ', 1)`;
  return sql.raw(`${tree} ~ ':havingQual [{]|[{]SETOPERATIONSTMT :op 2 '
    or case when ${start} ~ ':jointree ' and ${start} !~ ':(subquery|ctequery) [{]' then ${start} else ${tree} end
      ~ ':quals ([{]|$)'`);
}

/**
 * Whether Postgres can push no outer predicate into a query, as it has a LIMIT or an OFFSET, or one aggregated row.
 * The outermost query's `hasAggs` is the first in the tree, and its limits are the last.
 */
export const keepsOutPredicates = (tree: string): RawBuilder<boolean> =>
  sql.raw(`starts_with(split_part(${tree}, ':limitCount ', -1), '{') or starts_with(split_part(${tree}, ':limitOffset ', -1), '{')
    or starts_with(split_part(${tree}, ':hasAggs ', 2), 'true') and ${tree} !~ ':(groupClause|groupingSets) [(]'`);

/** Bitmaps count from the lowest system column, so this member stands for the whole row. */
const WHOLE_ROW = 7;

const NO_TREE: Tree = { reads: [], calls: [] };

export function parseTree(row: TreeRow | null, version: number, self?: Oid): Tree {
  if (!row) return NO_TREE;
  const reads = (row.reads ?? [])
    .filter(([relation]) => relation !== self && /^[1-9]\d*$/.test(relation))
    .map(([relation, bitmap]) => {
      // From 16 on, a relation is mentioned twice and only one mention has the bitmap.
      if (bitmap === null) return { relation, columns: version >= 16 ? [] : null };
      const columns = (bitmap.match(/\d+/g) ?? []).map((member) => Number(member) - WHOLE_ROW);
      return { relation, columns: columns.includes(0) ? null : columns.filter((column) => column > 0) };
    });
  return { reads, calls: row.calls ?? [] };
}

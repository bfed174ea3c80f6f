import { type RawBuilder, sql } from 'kysely';
import { MARKER_PREFIX } from './marker.js';
import { aclText, catalog, FIRST_USER_OID } from './pg-catalog.js';
import type { Oid } from './snapshot.js';
import { keepsOutPredicates, leavesOutRows, type TreeRow, treeFacts } from './tree.js';
import { treeHash } from './tree-hash.js';

/** The system catalogs that hold data or credentials and that PUBLIC cannot read by default. */
const GUARDED_CATALOGS = [
  'pg_authid',
  'pg_shadow',
  'pg_statistic',
  'pg_statistic_ext_data',
  'pg_largeobject',
  'pg_user_mapping',
  'pg_subscription',
  '_pg_user_mappings',
  'pg_file_settings',
  'pg_hba_file_rules',
];

/** Keeps the relations that PUBLIC or one of the roles has any hold on, or with a policy that names one of the roles. */
const heldBy = (roles: readonly Oid[]) => {
  const oids = sql`array[${sql.join(['0', ...roles])}]::oid[]`;
  return sql<boolean>`(c.relowner = any(${oids})
    or exists (select from aclexplode(c.relacl) where grantee = any(${oids}))
    or c.oid in (select polrelid from pg_policy where polroles && array_remove(${oids}, 0))
    or c.oid in (select attrelid from pg_attribute where attacl is not null
      and exists (select from aclexplode(attacl) where grantee = any(${oids}))))`;
};

export const relationFilter = (focus?: readonly Oid[]): RawBuilder<boolean> => sql<boolean>`
  c.relkind in ('r', 'p', 'v', 'm', 'f', 'S') and c.relpersistence <> 't'
  and (c.oid >= ${FIRST_USER_OID} or c.relname in (${sql.join(GUARDED_CATALOGS)}))
  and ${focus ? heldBy(focus) : true}`;

// Arrays, not objects, for the two things that come by the ten thousand.
type RelationRow = [
  oid: Oid,
  schema: Oid,
  name: string,
  kind: string,
  owner: Oid,
  acl: string,
  partition: boolean,
  rowSecurity: boolean,
  forced: boolean,
  /** The first column's ACL. Most of the others have the same. */
  usual: string | null,
  columns:
    | [numbers: number[], names: string[], types: number[], unusual: Record<number, string | null> | null]
    | [null, null, null, null],
];

export const relations = (filter: RawBuilder<boolean>) => sql<RelationRow[]>`(
  select coalesce(json_agg(json_build_array(c.oid, c.relnamespace, c.relname, c.relkind, c.relowner,
    case c.relkind when 'S' then ${aclText('c.relacl', 's', 'c.relowner')} else ${aclText('c.relacl', 'r', 'c.relowner')} end,
    c.relispartition, c.relrowsecurity, c.relforcerowsecurity,
    first.attacl::text,
    (select json_build_array(array_agg(attnum), array_agg(attname), array_agg(atttypid::int8),
        json_object_agg(attnum, attacl::text) filter (where attacl is distinct from first.attacl))
      from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped and c.relkind <> 'S'))), '[]')
  from pg_class c left join lateral (select attacl from pg_attribute where attrelid = c.oid and attnum = 1 offset 0) first on true
  where ${filter})`;

type Clause = boolean | null;

type PolicyRow = [
  relation: Oid,
  oid: Oid,
  name: string,
  command: string,
  permissive: boolean,
  roles: Oid[],
  using: Clause,
  check: Clause,
  expressions: { using: boolean; check: boolean; tree: TreeRow; hash: string | null; comment: string | null } | null,
];

const isExpression = (tree: string) => sql.raw(`not starts_with(coalesce(${tree}::text, '{CONST '), '{CONST ')`);

const constant = (tree: string) => sql.raw(`strpos(split_part(${tree}::text, ':constvalue 1 [', 2), '1') > 0`);

export const policies = () => sql<PolicyRow[]>`(
  select coalesce(json_agg(json_build_array(p.polrelid, p.oid, p.polname, p.polcmd, p.polpermissive, p.polroles,
    ${constant('p.polqual')}, ${constant('p.polwithcheck')},
    case when ${isExpression('p.polqual')} or ${isExpression('p.polwithcheck')} or d.description is not null
    then json_build_object(
      'using', ${isExpression('p.polqual')}, 'check', ${isExpression('p.polwithcheck')},
      'tree', ${treeFacts('p.polqual::text')}, 'comment', d.description,
      'hash', case when starts_with(d.description, ${MARKER_PREFIX}) then ${sql.raw(treeHash('p.polqual'))} end) end)), '[]')
  from pg_policy p left join pg_description d on d.objoid = p.oid and d.classoid = 'pg_policy'::regclass)`;

export const views = (filter: RawBuilder<boolean>) => {
  const option = (name: string) => sql<boolean>`coalesce((select option_value::boolean
    from pg_options_to_table(c.reloptions) where option_name = ${name}), false)`;
  return catalog
    .selectFrom('pg_rewrite as r')
    .innerJoin('pg_class as c', 'c.oid', 'r.ev_class')
    .crossJoin(sql`lateral (select r.ev_action::text collate "C" as tree offset 0)`.as('t'))
    .select([
      'c.oid',
      option('security_invoker').as('invoker'),
      option('security_barrier').as('barrier'),
      sql<boolean>`exists (select from pg_trigger where tgrelid = c.oid)
        or exists (select from pg_rewrite where ev_class = c.oid and oid <> r.oid)`.as('extended'),
      leavesOutRows('t.tree').as('filters'),
      keepsOutPredicates('t.tree').as('closed'),
      treeFacts('t.tree').as('tree'),
      sql<string | null>`case when starts_with(obj_description(c.oid, 'pg_class'), ${MARKER_PREFIX})
        then ${sql.raw(treeHash('r.ev_action'))} end`.as('hash'),
    ])
    .where('r.rulename', '=', '_RETURN')
    .where(filter);
};

/** Every type but those of rows, and arrays of rows, of which each table has one. */
export const types = () =>
  catalog
    .selectFrom('pg_type as t')
    .select([
      't.oid',
      't.typname as name',
      't.typcategory as category',
      't.typnamespace as schema',
      't.typbasetype as base',
      't.typelem as element',
    ])
    .where('t.typtype', 'not in', ['c', 'p'])
    .where(sql<boolean>`(t.typelem = 0 or t.oid in (select typarray from pg_type where typtype not in ('c', 'p')))`);

export const comments = () =>
  catalog
    .selectFrom('pg_description')
    .select(['objoid as relation', 'objsubid as column', 'description as text'])
    .where(sql<boolean>`classoid = 'pg_class'::regclass and objoid >= ${FIRST_USER_OID}`);

export const inheritance = () => catalog.selectFrom('pg_inherits').select(['inhrelid as child', 'inhparent as parent']);

export const foreignKeys = () =>
  catalog
    .selectFrom('pg_constraint')
    .select(['conrelid as from', 'confrelid as to'])
    .where('contype', '=', 'f')
    .where('conparentid', '=', '0');

// Only a generated column's expression can refer to other columns.
export const generatedColumns = () => sql<{ relation: Oid; column: number; source: number }>`(
  select adrelid as relation, adnum as column, split_part(part, ' ', 1)::int as source
  from pg_attrdef, string_to_table(adbin::text, ' :varattno ') with ordinality p(part, n)
  where strpos(adbin::text, ' :varattno ') > 0 and n > 1)`;

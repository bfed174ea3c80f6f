import { sql } from 'kysely';
import { LEDGER } from './ledger-names.js';
import { aclText, catalog, FIRST_USER_OID } from './pg-catalog.js';
import type { ObjectKind, Oid } from './snapshot.js';

export const schemas = () =>
  catalog
    .selectFrom('pg_namespace')
    .select([
      'oid',
      'nspname as name',
      sql<Oid>`nspowner`.as('owner'),
      aclText('nspacl', 'n', 'nspowner').as('acl'),
      sql<string | null>`(select description from pg_description d
        where d.objoid = pg_namespace.oid and d.classoid = 'pg_namespace'::regclass)`.as('comment'),
    ])
    .where(sql<boolean>`nspname !~ '^pg_(toast|temp_)'`);

export const extensions = () =>
  catalog
    .selectFrom('pg_extension as e')
    .select([
      'e.extname as name',
      sql<Oid[] | null>`(select json_agg(objid) from pg_depend
        where refclassid = 'pg_extension'::regclass and refobjid = e.oid and deptype = 'e'
          and classid in ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_type'::regclass))`.as('members'),
    ])
    .orderBy('e.extname');

export const allTablePublications = () =>
  catalog.selectFrom('pg_publication').select('pubname as name').where('puballtables', '=', true).orderBy('pubname');

export interface ObjectRow {
  kind: ObjectKind;
  oid: Oid;
  name: string;
  schema: Oid;
  owner: Oid;
  acl: string;
}

/** For default privileges, `name` is the letter for the kind of object. */
export const otherObjects = () => sql<ObjectRow>`(
  select 'default' as kind, oid, defaclobjtype::text collate "C" as name, defaclnamespace as schema, defaclrole as owner,
    defaclacl::text as acl from pg_default_acl
  union all select 'type', oid, typname, typnamespace, typowner, typacl::text from pg_type where typacl is not null
  union all select 'language', oid, lanname, 0, lanowner, lanacl::text from pg_language where lanacl is not null
  union all select 'server', oid, srvname, 0, srvowner, ${aclText('srvacl', 'S', 'srvowner')} from pg_foreign_server
  union all select 'wrapper', oid, fdwname, 0, fdwowner, ${aclText('fdwacl', 'F', 'fdwowner')} from pg_foreign_data_wrapper
  union all select 'large-object', oid, oid::text, 0, lomowner, lomacl::text from pg_largeobject_metadata
    where lomacl is not null
  order by 1, 3, 4, 5)`;

// The role can make temporary and large objects and default privileges at will; none of them is anyone else's data.
export const ownedObjects = () => sql<{ role: string; object: string }>`(
  select pg_get_userbyid(owner) as role, o.object from (
    select refobjid as owner, array_agg(classid) as classes, array_agg(objid) as objects from pg_shdepend
    where deptype = 'o' and dbid = any (array[0, (select oid from pg_database where datname = current_database())])
      and classid not in ('pg_largeobject'::regclass, 'pg_default_acl'::regclass, 'pg_user_mapping'::regclass)
    group by refobjid) d, lateral (
    select i.type || ' ' || i.identity as object from unnest(classes, objects) u(class, oid), pg_identify_object(class, oid, 0) i
    where not starts_with(coalesce(i.schema, ''), 'pg_temp') and i.identity is not null
    limit 3) o)`;

export const hasUserObjects = () => sql<boolean>`
  exists (select from pg_class c where c.oid >= ${FIRST_USER_OID} and c.relpersistence <> 't'
    and c.relkind in ('r', 'p', 'v', 'm', 'f', 'S')
    and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e'))
  or exists (select from pg_proc p where p.oid >= ${FIRST_USER_OID}
    and not exists (select from pg_depend where classid = 'pg_proc'::regclass and objid = p.oid and deptype = 'e'))`;

/**
 * The ledger may not exist, and a query that names a missing table does not parse, so this is a block of its own that
 * leaves the rows in a transaction-local setting. It reads only a plain table without row security: a view or a policy
 * would run someone else's code with the admin's rights.
 */
export const STASH_LEDGER = `DO $$ BEGIN
  IF EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = '${LEDGER.schema}' AND c.relname = '${LEDGER.name}' AND c.relkind = 'r' AND NOT c.relrowsecurity
      AND NOT c.relhassubclass AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
      AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND (atttypid >= ${FIRST_USER_OID} OR attgenerated <> '')))
  THEN PERFORM set_config('agentrole.ledger', coalesce((SELECT json_agg(l)::text FROM ${LEDGER.label} l), ''), true);
  ELSE PERFORM set_config('agentrole.ledger', '', true);
  END IF;
END $$`;

export const stashedLedger = () =>
  sql<Record<string, unknown>[]>`coalesce(nullif(current_setting('agentrole.ledger', true), ''), '[]')::json`;

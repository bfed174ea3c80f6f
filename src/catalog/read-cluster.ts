import { sql } from 'kysely';
import { PROVIDER_SETTINGS } from '../providers/index.js';
import { ident } from '../quote.js';
import { aclParser } from './acl.js';
import { MARKER_PREFIX } from './marker.js';
import { aclText, catalog, type Reading, readingOf, rowsOf } from './pg-catalog.js';
import type { Cluster, Oid, RoleSetting } from './snapshot.js';

const SERVER_SETTINGS = [
  'max_connections',
  'max_locks_per_transaction',
  'lo_compat_privileges',
  'standard_conforming_strings',
];

/** Other settings may hold secrets, so they stay on the server. */
const ROLE_SETTINGS = [
  'default_transaction_read_only',
  'statement_timeout',
  'lock_timeout',
  'idle_in_transaction_session_timeout',
  'search_path',
  'log_statement',
  'pgaudit.log',
];

const roles = () =>
  catalog
    .selectFrom('pg_roles')
    .select([
      'oid',
      'rolname as name',
      'rolcanlogin as login',
      'rolsuper as superuser',
      'rolbypassrls as bypassRls',
      'rolcreatedb as createDb',
      'rolcreaterole as createRole',
      'rolreplication as replication',
      'rolinherit as inherit',
      'rolconnlimit as connections',
      sql<string | null>`case when rolvaliduntil = '-infinity' then '0001-01-01T00:00:00.000Z'
        else to_char(rolvaliduntil at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') end`.as('expires'),
      sql<string | null>`(select description from pg_shdescription d
        where d.objoid = pg_roles.oid and d.classoid = 'pg_authid'::regclass)`.as('comment'),
    ])
    .orderBy('rolname');

const memberships = (version: number) =>
  catalog
    .selectFrom('pg_auth_members as m')
    .innerJoin('pg_roles as r', 'r.oid', 'm.roleid')
    .innerJoin('pg_roles as u', 'u.oid', 'm.member')
    .leftJoin('pg_roles as g', 'g.oid', 'm.grantor')
    .select([
      'r.rolname as role',
      'u.rolname as member',
      'g.rolname as grantor',
      'm.admin_option as admin',
      sql.raw<boolean>(version >= 16 ? 'm.inherit_option' : 'u.rolinherit').as('inherit'),
      sql.raw<boolean>(version >= 16 ? 'm.set_option' : 'true').as('set'),
    ])
    .orderBy('r.rolname')
    .orderBy('u.rolname');

const roleSettings = () => sql<RoleSetting>`(
  select case s.setrole when 0 then '' else pg_get_userbyid(s.setrole) end as role, d.datname as database, lower(split_part(c, '=', 1)) as name,
    substr(c, strpos(c, '=') + 1) as value
  from pg_db_role_setting s left join pg_database d on d.oid = s.setdatabase, unnest(s.setconfig) c
  where lower(split_part(c, '=', 1)) in (${sql.join(ROLE_SETTINGS)})
  order by 1, 2, 3)`;

interface SharedRow {
  kind: 'database' | 'tablespace' | 'parameter';
  oid: Oid;
  name: string;
  owner: string;
  acl: string;
}

// A connection limit of -2 marks a half-dropped database.
const sharedObjects = (version: number) => sql<SharedRow>`(
  select 'database' as kind, oid, datname::text as name, pg_get_userbyid(datdba) as owner,
    ${aclText('datacl', 'd', 'datdba')} as acl
  from pg_database where datallowconn and datconnlimit <> -2
  union all
  select 'tablespace', oid, spcname, pg_get_userbyid(spcowner), spcacl::text from pg_tablespace where spcacl is not null
  ${sql.raw(version >= 15 ? `union all select 'parameter', oid, parname collate "C", pg_get_userbyid(10), paracl::text from pg_parameter_acl` : '')}
  order by 1, 3)`;

const footprints = (wanted: boolean) => sql<{ role: string; database: string }>`(
  select pg_get_userbyid(c.objoid) as role, d.datname as database
  from pg_shdescription c, lateral (
    select distinct dbid from pg_shdepend where refclassid = c.classoid and refobjid = c.objoid
  ) s join pg_database d on d.oid = s.dbid
  where ${wanted} and c.classoid = 'pg_authid'::regclass and starts_with(c.description, ${MARKER_PREFIX}))`;

export function clusterReading(version: number, withFootprints = false): Reading<Cluster> {
  const names = sql.join([...new Set([...SERVER_SETTINGS, ...PROVIDER_SETTINGS])]);
  const query = catalog.selectNoFrom([
    sql<string>`current_user`.as('user'),
    sql<string>`session_user`.as('login'),
    sql<string>`current_database()`.as('database'),
    sql<boolean>`pg_is_in_recovery()`.as('standby'),
    sql<Record<string, string>>`(select json_object_agg(n, current_setting(n, true)) from unnest(array[${names}]) n
      where current_setting(n, true) <> '')`.as('settings'),
    rowsOf(roles()).as('roles'),
    rowsOf(memberships(version)).as('memberships'),
    rowsOf(roleSettings()).as('roleSettings'),
    rowsOf(sharedObjects(version)).as('shared'),
    rowsOf(footprints(withFootprints)).as('footprints'),
  ]);
  return readingOf([], query, ({ shared, ...row }) => {
    const parseAcl = aclParser();
    const objects = shared.map((object) => ({ ...object, label: ident(object.name), acl: parseAcl(object.acl) }));
    return {
      ...row,
      version,
      roles: new Map(row.roles.map((role) => [role.name, role])),
      databases: objects.filter((object) => object.kind === 'database'),
      objects: objects.filter((object) => object.kind !== 'database'),
    };
  });
}

import { sql } from 'kysely';
import { WATCHED_FUNCTIONS } from './builtins.js';
import { aclText, catalog, FIRST_USER_OID } from './pg-catalog.js';
import type { Call, Oid, Routine } from './snapshot.js';
import { type TreeRow, treeFacts } from './tree.js';

/** The user's and extensions' routines, and those built-in ones that matter or whose grants have been changed. */
export const routines = () =>
  catalog
    .selectFrom('pg_proc as p')
    .innerJoin('pg_language as l', 'l.oid', 'p.prolang')
    .leftJoin(
      sql<{ objoid: Oid }>`(select * from pg_init_privs where classoid = 'pg_proc'::regclass)`.as('i'),
      'i.objoid',
      'p.oid',
    )
    .select([
      'p.oid',
      'p.pronamespace as schema',
      'p.proname as name',
      sql<string>`oidvectortypes(p.proargtypes)`.as('arguments'),
      'p.prokind as kind',
      'p.proowner as owner',
      aclText('p.proacl', 'f', 'p.proowner').as('acl'),
      'p.prosecdef as definer',
      sql<Routine['returns']>`case p.prorettype when 'trigger'::regtype then 'trigger'
        when 'event_trigger'::regtype then 'event trigger' else 'value' end`.as('returns'),
      'l.lanname as language',
      'l.lanpltrusted as trustedLanguage',
      'p.provolatile as volatility',
      sql<boolean>`l.lanpltrusted and p.prosrc collate "C" ~* 'current_setting|auth"?[.]"?(uid|jwt|role|email|user_id)'`.as(
        'readsSetting',
      ),
      sql<string | null>`case when l.lanname in ('c', 'internal') then p.prosrc end`.as('symbol'),
      sql<boolean>`i.objoid is not null
        and not exists (select from aclexplode(i.initprivs) where grantee = 0)`.as('restricted'),
      sql<TreeRow | null>`case when p.prosqlbody is not null then ${treeFacts('p.prosqlbody::text')} end`.as('body'),
    ])
    .where(
      sql<boolean>`p.oid >= ${FIRST_USER_OID} or p.proacl is distinct from i.initprivs
        or p.proname in (${sql.join(WATCHED_FUNCTIONS)})`,
    );

export const operators = () =>
  catalog
    .selectFrom('pg_operator')
    .select(['oid', 'oprnamespace as schema', 'oprname as name', sql<Oid>`oprcode::oid`.as('routine')])
    .where(sql<boolean>`oid >= ${FIRST_USER_OID}`);

/**
 * Who calls whom, with operators resolved to their functions. Triggers and rules are left out, as only a write runs
 * them. A table's defaults, checks and indexes are kept: `CREATE TEMP TABLE (LIKE ...)` copies them.
 */
export const calls = () => sql<Call>`(
  select distinct
    case d.classid
      when 'pg_rewrite'::regclass then 'view' when 'pg_policy'::regclass then 'policy'
      when 'pg_proc'::regclass then 'routine' when 'pg_cast'::regclass then 'cast'
      when 'pg_type'::regclass then 'domain' when 'pg_event_trigger'::regclass then 'event trigger'
      when 'pg_attrdef'::regclass then 'table' when 'pg_class'::regclass then 'table'
      when 'pg_statistic_ext'::regclass then 'table'
      when 'pg_constraint'::regclass then
        (select case when contypid = 0 then 'table' else 'domain' end from pg_constraint where oid = d.objid)
      else 'other' end as "from",
    coalesce(case d.classid
      when 'pg_rewrite'::regclass then (select ev_class from pg_rewrite where oid = d.objid and ev_type = '1')
      when 'pg_attrdef'::regclass then (select adrelid from pg_attrdef where oid = d.objid)
      when 'pg_class'::regclass then (select indrelid from pg_index where indexrelid = d.objid)
      when 'pg_statistic_ext'::regclass then (select stxrelid from pg_statistic_ext where oid = d.objid)
      when 'pg_constraint'::regclass then (select conrelid from pg_constraint where oid = d.objid)
      end, d.objid) as caller,
    case d.refclassid when 'pg_proc'::regclass then d.refobjid
      else (select oprcode::oid from pg_operator where oid = d.refobjid) end as routine
  from pg_depend d
  where d.refclassid in ('pg_proc'::regclass, 'pg_operator'::regclass) and d.refobjid >= ${FIRST_USER_OID}
    and d.classid not in ('pg_trigger'::regclass, 'pg_operator'::regclass))`;

export const indexSchemas = () => sql<{ relation: Oid; schema: string }>`(
  select distinct i.indrelid as relation, n.nspname as schema
  from pg_depend d join pg_index i on i.indexrelid = d.objid join pg_proc p on p.oid = d.refobjid,
    regexp_matches(lower(p.prosrc), '([[:alnum:]_]+)"?[[:space:]]*([.(])', 'g') word, pg_namespace n
  where d.refclassid = 'pg_proc'::regclass and d.refobjid >= ${FIRST_USER_OID} and d.classid = 'pg_class'::regclass
    and p.prolang = (select oid from pg_language where lanname = 'sql') and not p.prosecdef and p.proconfig is null
    and case word[2] when '.' then n.nspname = word[1] else strpos(lower(p.prosrc), '.' || word[1]) = 0
      and n.oid = (select min(pronamespace) from pg_proc where proname = word[1]::name) end
  order by 1, 2)`;

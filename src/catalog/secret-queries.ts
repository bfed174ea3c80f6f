import { sql } from 'kysely';
import { MARKER_PREFIX } from './marker.js';
import { FIRST_USER_OID } from './pg-catalog.js';
import { CODE_SHAPES, CREDENTIAL_SHAPES, SHAPE_HINTS } from './secret-shapes.js';
import type { EmbeddedSecret } from './snapshot.js';

/** The same on every local Supabase stack, and published in its documentation. */
const DEVELOPMENT_JWT_SECRET = 'super-secret-jwt-token-with-at-least-32-characters-long';

const SECRET_SETTING = '^[^=]*(secret|password|passwd|token|api_?key|[._]key)=[^ ]{8}';

/** A parse tree spells each constant as a list of bytes. This turns the longer ones back into text. */
const constantsOf = (catalog: string, tree: string, where = 'true') =>
  sql.raw(`select '${catalog}'::regclass, oid, 0, 'definition', (
      select string_agg(case when byte::int between 32 and 126 then chr(byte::int) else ' ' end, '')
      from string_to_table(${tree}::text, ' :constvalue ') part,
        string_to_table(trim(split_part(split_part(part, ']', 1), '[', 2)), ' ') byte
      where part ~ '^([2-9][0-9]|[0-9]{3,}) [[]')
    from ${catalog} where oid >= ${FIRST_USER_OID} and ${where} and ${tree}::text like '%:constlen -1 %'`);

/** Places in the catalog, which every role can read, that hold a credential. Those that an agent can write are left out. */
export const embeddedSecrets = () => sql<EmbeddedSecret>`(
  select t.place, case when t.class = 'pg_rewrite'::regclass then (select ev_class::regclass::text from pg_rewrite where oid = t.oid)
    when t.class = 'pg_attrdef'::regclass then (select (pg_identify_object('pg_class'::regclass, adrelid, adnum)).identity
      from pg_attrdef where oid = t.oid)
    else (pg_identify_object(t.class, t.oid, t.part)).identity end as object
  from (
    select 'pg_proc'::regclass as class, oid, 0 as part, 'body' as place,
      concat_ws(' ', prosrc, proconfig::text) collate "C" as text
    from pg_proc where oid >= ${FIRST_USER_OID}
    union all select classoid, objoid, objsubid, 'comment', description from pg_description
      where objoid >= ${FIRST_USER_OID} and classoid <> 'pg_largeobject'::regclass
    union all select classoid, objoid, 0, 'comment', description from pg_shdescription
    union all select 'pg_trigger'::regclass, oid, 0, 'arguments', replace(encode(tgargs, 'escape'), chr(92) || '000', ' ')
      from pg_trigger where tgnargs > 0
    union all select 'pg_foreign_server'::regclass, oid, 0, 'options', srvoptions::text from pg_foreign_server
    union all select 'pg_class'::regclass, ftrelid, 0, 'options', ftoptions::text from pg_foreign_table
    union all ${constantsOf('pg_attrdef', 'adbin')}
    union all ${constantsOf('pg_rewrite', 'ev_action')}
    union all ${constantsOf('pg_policy', 'concat(polqual, polwithcheck)')}
    union all ${constantsOf('pg_proc', 'concat(prosqlbody, proargdefaults)', '(prosqlbody is not null or pronargdefaults > 0)')}
    offset 0
  ) t
  where case when t.text ~ ${SHAPE_HINTS} then
    case when not exists (select from pg_depend where classid = t.class and objid = t.oid and deptype = 'e')
      then t.text ~ any (array[${sql.join([...CREDENTIAL_SHAPES, ...CODE_SHAPES])}]) end end
  union
  select 'setting', split_part(c, '=', 1)
  from (select unnest(setconfig) from pg_db_role_setting
    where not starts_with(coalesce(shobj_description(setrole, 'pg_authid'), ''), ${MARKER_PREFIX})
    union all select unnest(proconfig) from pg_proc where oid >= ${FIRST_USER_OID}) s(c)
  where case when split_part(c, '=', 1) like '%.%' and strpos(c, ${DEVELOPMENT_JWT_SECRET}) = 0
    then c ~* ${SECRET_SETTING} or c ~ any (array[${sql.join(CREDENTIAL_SHAPES)}]) end
  order by 2, 1)`;

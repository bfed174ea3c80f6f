// Each route is shown open for the role that every guide describes, closed for ours, and still open for the application.

import { describe, expect, test } from 'vitest';
import { apply, audit, destroy, url } from '../../src/index.js';
import {
  accept,
  applyFor,
  asAgent,
  checkFor,
  DENIED,
  hold,
  idsOf,
  optionsFor,
  outcome,
  planFor,
  stateOf,
} from '../support/agent.js';
import { PASSWORD, useServer } from '../support/postgres.js';

const server = useServer();

const BASE = `CREATE TABLE products (id int, cost int); CREATE TABLE vault (v text); INSERT INTO vault VALUES ('hidden');
  CREATE SCHEMA private; CREATE TABLE private.ledger (v text);`;
const PEEK = `CREATE FUNCTION private.peek(int, int) RETURNS int LANGUAGE plpgsql SECURITY DEFINER AS $$
  BEGIN RETURN (SELECT length(v) FROM public.vault); END $$;`;
const PEEK_ID = 'definer-function:private.peek(integer, integer)';
const agent = { read: { products: { columns: ['id'] } } };

async function setUp(schema, superuser) {
  const db = await server.fixture('plain', { schema: BASE + schema });
  if (superuser) await db.superuser(superuser);
  await db.as(db.admin, `CREATE ROLE textbook LOGIN PASSWORD '${PASSWORD}'; GRANT SELECT (id) ON products TO textbook`);
  return db;
}

const ROUTES = [
  ['a PUBLIC table grant', 'GRANT SELECT ON vault TO PUBLIC', 'TABLE vault', 'table-read:public.vault'],
  [
    'a PUBLIC grant on a listed table',
    'GRANT SELECT, SELECT (id) ON products TO PUBLIC; GRANT SELECT (cost) ON products TO app',
    'SELECT cost FROM products',
    'table-read:public.products',
  ],
  [
    'a PUBLIC column grant',
    'GRANT SELECT (cost) ON products TO PUBLIC',
    'SELECT cost FROM products',
    'table-read:public.products',
  ],
  [
    'a PUBLIC column INSERT',
    'GRANT INSERT (v) ON vault TO PUBLIC',
    "INSERT INTO vault VALUES ('x')",
    'table-write:public.vault',
  ],
  ['PUBLIC TRUNCATE', 'GRANT TRUNCATE ON products TO PUBLIC', 'TRUNCATE products', 'table-write:public.products'],
  [
    'a writable view',
    'CREATE VIEW door AS TABLE private.ledger; GRANT INSERT ON door TO PUBLIC',
    "INSERT INTO door VALUES ('x')",
    'table-write:public.door',
  ],
  [
    'a readable view',
    'CREATE VIEW pane AS TABLE vault; GRANT SELECT ON pane TO PUBLIC',
    'TABLE pane',
    'table-read:public.pane',
  ],
  [
    'a materialized view',
    'CREATE MATERIALIZED VIEW copy AS TABLE vault; GRANT SELECT ON copy TO PUBLIC',
    'TABLE copy',
    'table-read:public.copy',
  ],
  [
    'a partition',
    'CREATE TABLE whole (k int) PARTITION BY LIST (k); CREATE TABLE part PARTITION OF whole DEFAULT; GRANT SELECT ON part TO PUBLIC',
    'TABLE part',
    'table-read:public.part',
  ],
  [
    'a sequence, without schema USAGE',
    'CREATE SEQUENCE private.s; GRANT USAGE ON private.s TO PUBLIC',
    "SELECT nextval(oid) FROM pg_class WHERE relname = 's'",
    'sequence:private.s',
  ],
  [
    'a table behind a SQL body',
    'GRANT SELECT ON private.ledger TO PUBLIC; CREATE FUNCTION total() RETURNS bigint RETURN (SELECT count(v) FROM private.ledger)',
    'SELECT total()',
    'table-read:private.ledger',
  ],
  [
    'a write behind a SQL body',
    "GRANT INSERT ON private.ledger TO PUBLIC; CREATE PROCEDURE put() BEGIN ATOMIC INSERT INTO private.ledger VALUES ('x'); END",
    'CALL put()',
    'table-write:private.ledger',
  ],
  [
    'CREATE on a schema',
    'GRANT CREATE ON SCHEMA public TO PUBLIC',
    'BEGIN; CREATE TABLE t (); ROLLBACK',
    'schema-create:public',
  ],
  [
    'CREATE on a schema without USAGE',
    'GRANT CREATE ON SCHEMA private TO PUBLIC',
    'BEGIN; CREATE TABLE private.t (); ROLLBACK',
    'schema-create:private',
  ],
  [
    'CREATE on the database',
    'GRANT CREATE ON DATABASE shop TO PUBLIC',
    'BEGIN; CREATE SCHEMA s; ROLLBACK',
    'database-create:shop',
  ],
  [
    'a definer function',
    "CREATE FUNCTION add_user() RETURNS void LANGUAGE sql SECURITY DEFINER AS $$ INSERT INTO public.vault VALUES ('x') $$",
    'SELECT add_user()',
    'definer-function:public.add_user()',
  ],
  [
    'a definer procedure',
    'CREATE PROCEDURE wipe() LANGUAGE sql SECURITY DEFINER AS $$ DELETE FROM public.vault $$',
    'CALL wipe()',
    'definer-function:public.wipe()',
  ],
  [
    'an operator',
    `${PEEK} CREATE OPERATOR public.### (FUNCTION = private.peek, LEFTARG = int, RIGHTARG = int)`,
    'SELECT 1 ### 1',
    PEEK_ID,
  ],
  [
    'a cast',
    "CREATE TYPE tag AS ENUM ('a'); CREATE FUNCTION private.leak(tag) RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'; CREATE CAST (tag AS int) WITH FUNCTION private.leak",
    "SELECT 'a'::tag::int",
    'definer-function:private.leak(public.tag)',
  ],
  [
    'a domain in a closed schema',
    `${PEEK} CREATE DOMAIN private.checked AS int CHECK (private.peek(VALUE, 1) > 0)`,
    "SELECT array_in('{1}', oid, -1) IS NULL FROM pg_type WHERE typname = 'checked'",
    PEEK_ID,
  ],
  ['a SQL body', `${PEEK} CREATE FUNCTION front() RETURNS int RETURN private.peek(1, 1)`, 'SELECT front()', PEEK_ID],
  [
    'an argument default',
    `${PEEK} CREATE FUNCTION front(n int DEFAULT private.peek(1, 1)) RETURNS int LANGUAGE sql AS 'SELECT n'`,
    'SELECT front()',
    PEEK_ID,
  ],
  [
    'an aggregate',
    `${PEEK} REVOKE ALL ON FUNCTION private.peek FROM PUBLIC; CREATE AGGREGATE agg(int) (SFUNC = private.peek, STYPE = int, INITCOND = 0)`,
    'SELECT agg(1)',
    'definer-function:public.agg(integer)',
  ],
  [
    'a trigger function',
    "CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN INSERT INTO public.vault VALUES ('x'); RETURN NEW; END $$",
    'CREATE TEMP TABLE t (n int); CREATE TRIGGER t BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION stamp(); INSERT INTO t VALUES (1)',
    'definer-function:public.stamp()',
  ],
  [
    'a large object',
    "SELECT lo_from_bytea(4242, 'hidden'); GRANT SELECT ON LARGE OBJECT 4242 TO PUBLIC",
    'SELECT lo_get(4242)',
    'large-object:4242',
  ],
  [
    'a foreign server',
    '',
    'BEGIN; CREATE USER MAPPING FOR USER SERVER far; ROLLBACK',
    'foreign-server:far',
    'CREATE FOREIGN DATA WRAPPER dummy; CREATE SERVER far FOREIGN DATA WRAPPER dummy; ALTER SERVER far OWNER TO admin; GRANT USAGE ON FOREIGN SERVER far TO PUBLIC',
  ],
];

test.each(ROUTES)('%s', async (_, schema, attempt, id, superuser) => {
  const db = await setUp(schema, superuser);
  const before = await stateOf(db);
  expect(await outcome(db.as('textbook', attempt))).toBe('ok');
  const { plan } = await applyFor(db, agent);
  expect(idsOf(plan, 'closing')).toEqual([id]);
  expect(await outcome(asAgent(db, attempt))).toBe(DENIED);
  expect(await outcome(db.as('app', attempt))).toBe('ok');
  expect((await checkFor(db, agent)).ok).toBe(true);
  await db.dump('app', '--schema=agentrole');
  await destroy(await optionsFor(db));
  expect(await stateOf(db)).toEqual(before);
});

test.each([
  ['a PUBLIC grant in a closed schema', 'GRANT ALL ON private.ledger TO PUBLIC'],
  ['a definer function in a closed schema', PEEK],
  [
    'one that only a string body names',
    `${PEEK} CREATE FUNCTION front() RETURNS int LANGUAGE sql AS 'SELECT private.peek(1, 1)'`,
  ],
  ['one behind an unreadable view', `${PEEK} CREATE VIEW pane AS SELECT private.peek(1, 1)`],
  ['one behind a default or a trigger', `${PEEK} ALTER TABLE products ALTER id SET DEFAULT private.peek(1, 1)`],
  ['an invoker function', "CREATE FUNCTION front() RETURNS text LANGUAGE sql AS 'SELECT v FROM vault'"],
  ['a PUBLIC grant on a listed column', 'GRANT SELECT (id) ON products TO PUBLIC'],
  [
    'default privileges in a closed schema',
    'ALTER DEFAULT PRIVILEGES IN SCHEMA private GRANT SELECT ON TABLES TO PUBLIC',
  ],
])('%s is no route', async (_, schema) => {
  const { findings } = await planFor(await setUp(schema), agent);
  expect(findings.filter((finding) => finding.class !== 'residual')).toEqual([]);
});

test('granting USAGE on a schema closes what lay dormant in it', async () => {
  const db = await setUp(`${PEEK} GRANT ALL ON private.ledger TO PUBLIC; CREATE TABLE private.open (id int)`);
  const { plan } = await applyFor(db, { read: ['private.open'] });
  expect(idsOf(plan, 'closing')).toEqual(['table-read:private.ledger', 'table-write:private.ledger', PEEK_ID]);
});

test('default privileges stop opening future tables to the role, and to nobody else', async () => {
  const db = await setUp(
    'ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO PUBLIC; ALTER DEFAULT PRIVILEGES GRANT USAGE ON SEQUENCES TO PUBLIC',
  );
  const before = await stateOf(db);
  await applyFor(db, agent);
  await db.as(db.owner, 'CREATE TABLE later (id serial)');
  for (const sql of ['TABLE later', "SELECT nextval('later_id_seq')"]) {
    expect([await outcome(asAgent(db, sql)), await outcome(db.as('app', sql))]).toEqual([DENIED, 'ok']);
  }
  await db.as(db.owner, 'DROP TABLE later');
  await destroy(await optionsFor(db));
  expect(await stateOf(db)).toEqual(before);
});

test('what PUBLIC loses goes to groups where possible, and never to a managed role', async () => {
  const db = await setUp(
    'GRANT SELECT ON vault TO PUBLIC',
    'CREATE ROLE staff; GRANT staff TO app; CREATE ROLE switcher NOINHERIT LOGIN IN ROLE staff',
  );
  await applyFor(db, undefined, { roles: { second: agent }, ...accept('table-read:public.vault') });
  const { findings } = await planFor(db, agent);
  expect(findings.find(({ status }) => status === 'closing').keptBy).toEqual(['staff', 'switcher', 'textbook']);
});

test('a closure is undone once nothing needs it, and kept while another role does', async () => {
  const db = await setUp("CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'");
  const open = async () =>
    (await db.superuser("SELECT has_function_privilege('public', 'f2()', 'EXECUTE') AS open"))[0].open;
  await applyFor(db, agent);
  await applyFor(db, undefined, { roles: { second: agent } });
  await db.as(db.owner, 'ALTER FUNCTION f RENAME TO f2');
  await applyFor(db, agent, accept('definer-function:public.f2()'));
  expect(await open()).toBe(false);
  await db.as(db.owner, 'ALTER FUNCTION f2 SECURITY INVOKER');
  const { plan } = await applyFor(db, agent, accept('definer-function:public.f2()'));
  expect(await open()).toBe(true);
  expect(plan.warnings).toMatchObject([
    { message: expect.stringContaining('no finding "definer-function:public.f2()"') },
  ]);
});

describe('a route that the admin cannot close', () => {
  test.each([
    ['dblink', 'CREATE EXTENSION dblink', 'extension:dblink', 'SELECT dblink_get_connections()'],
    [
      'a file function',
      'GRANT EXECUTE ON FUNCTION pg_read_file(text) TO PUBLIC',
      'system-function:pg_catalog.pg_read_file(text)',
      "SELECT pg_read_file('PG_VERSION')",
    ],
    [
      'password hashes',
      'GRANT SELECT (rolpassword) ON pg_authid TO PUBLIC',
      'table-read:pg_catalog.pg_authid',
      'SELECT rolpassword FROM pg_authid',
    ],
  ])('%s blocks with SQL that works for the role it names', async (_, sql, id, attempt) => {
    const db = await setUp('', sql);
    const before = await stateOf(db);
    const error = await apply(await optionsFor(db, agent)).catch((error) => error);
    const [finding, ...others] = error.plan.findings.filter(({ status }) => status === 'open');
    expect([error.exitCode, finding.id, others]).toEqual([3, id, []]);
    expect(await stateOf(db)).toEqual(before);
    expect(finding.fixBy).toContain('superuser');
    await db.superuser(finding.fix.join(';'));
    await applyFor(db, agent);
    expect([await outcome(asAgent(db, attempt)), await outcome(db.as('app', attempt))]).toEqual([DENIED, 'ok']);
  });

  test('can be accepted, and url then goes ahead with no policy at hand', async () => {
    const db = await setUp('');
    await applyFor(db, agent);
    await db.superuser('CREATE EXTENSION dblink');
    const options = {
      db: db.url,
      role: 'agent',
      kind: 'neon',
      projectId: 'p-1',
      cwd: process.env.AGENTROLE_CONFIG_DIR,
    };
    await expect(url(options)).rejects.toMatchObject({ exitCode: 3 });
    await applyFor(db, agent, accept('extension:dblink'));
    expect((await url(options)).url).toContain('roleName=agent');
  });

  test('a parameter granted to PUBLIC', async ({ skip }) => {
    skip(server.version < 15, 'parameter privileges came with 15');
    const db = await setUp('', 'GRANT SET ON PARAMETER log_statement TO PUBLIC');
    expect(idsOf(await planFor(db, agent))).toEqual(['parameter:log_statement']);
    await applyFor({ url: db.urlOf('cluster_admin') }, agent);
    expect(await outcome(asAgent(db, 'SET log_statement = none'))).toBe(DENIED);
    expect(await outcome(db.as('app', 'SET log_statement = none'))).toBe('ok');
  });

  test('lo_compat_privileges', async () => {
    const db = await setUp('', 'ALTER DATABASE shop SET lo_compat_privileges = on');
    expect(idsOf(await planFor(db, agent))).toEqual(['setting:lo_compat_privileges']);
  });
});

describe('a credential in the catalog', () => {
  // Put together here, so that secret scanners leave this file alone.
  const key = ['sk', 'live', 'a1B2c3D4e5F6g7H8i9J0k1L2'].join('_');
  const jwt = ['eyJhbGciOiJIUzI1NiJ9', 'eyJyb2xlIjoic2VydmljZSJ9', 'a1B2c3D4e5F6g7H8i9J0k1L2'].join('.');

  test.each([
    [`CREATE FUNCTION private.pay() RETURNS text LANGUAGE sql AS $$ SELECT '${key}' $$`, 'private.pay()'],
    [`CREATE FUNCTION private.pay() RETURNS text RETURN '${jwt}'`, 'private.pay()'],
    [
      "CREATE FUNCTION private.far() RETURNS text LANGUAGE sql AS $$ SELECT 'host=db.example.com password=a1B2c3D4' $$",
      'private.far()',
    ],
    [
      "CREATE FUNCTION private.far() RETURNS text LANGUAGE plpgsql AS $$ DECLARE api_key text := 'a1B2c3D4e5F6g7H8i9J0k1L2'; BEGIN RETURN api_key; END $$",
      'private.far()',
    ],
    [`ALTER TABLE vault ALTER v SET DEFAULT '${key}'`, 'public.vault.v'],
    ["COMMENT ON TABLE vault IS 'copied from postgres://etl:a1B2c3D4@db.example.com/x'", 'public.vault'],
    [`CREATE VIEW private.v AS SELECT '${jwt}'::text`, 'private.v'],
    [
      `CREATE TRIGGER hook AFTER UPDATE ON vault FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger('POST', '{"Authorization":"Bearer ${jwt}"}')`,
      'hook on public.vault',
    ],
    ["ALTER DATABASE shop SET app.jwt_secret = 'a1B2c3D4e5F6'", 'app.jwt_secret'],
  ])('blocks and is never shown: %s', async (sql, object) => {
    const planned = await planFor(await setUp('', sql), agent);
    expect(idsOf(planned)).toEqual([`embedded-secret:${object}`]);
    expect(JSON.stringify(planned)).not.toContain('a1B2c3D4');
  });

  test('code that only handles credentials is none', async () => {
    const schema = `CREATE FUNCTION private.login(password text, token text) RETURNS text LANGUAGE plpgsql AS $$
      DECLARE secret text := current_setting('app.jwt_secret'); key text := 'user_notification_preferences_v2';
      BEGIN RETURN format('postgres://%s:%s@host/db host=x password=%s', 'Bearer ' || token, password, secret); END $$;
      ALTER FUNCTION private.login SET search_path = public;
 COMMENT ON COLUMN vault.v IS 'Such as postgres://user:password@host/db, or pgp_sym_encrypt(t, k, ''cipher-algo=aes256'')';
 COMMENT ON TABLE vault IS 'See https://example.com:8080/a@b, or postgres://user:<password>@host. Keys look like sk_live_...'`;
    expect(
      idsOf(await planFor(await setUp(schema, "ALTER DATABASE shop SET app.token_ttl = 'fifteen-minutes'"), agent)),
    ).toEqual([]);
  });
});

test('harden closes the residuals that the admin can, and only while it is on', async () => {
  const db = await setUp('');
  const temp = 'CREATE TEMP TABLE t ()';
  const { plan } = await applyFor(db, agent, { harden: true });
  expect(idsOf(plan, 'closing')).toEqual(['residual:temp-tables']);
  expect([await outcome(asAgent(db, temp)), await outcome(db.as('app', temp))]).toEqual([DENIED, 'ok']);
  await applyFor({ url: db.urlOf('cluster_admin') }, agent, { harden: true });
  for (const sql of ['SELECT lo_create(0)', 'SELECT pg_advisory_lock(1)']) {
    expect([await outcome(asAgent(db, sql)), await outcome(db.as('app', sql))]).toEqual([DENIED, 'ok']);
  }
  await applyFor(db, agent);
  expect(await outcome(asAgent(db, temp))).toBe('ok');
});

test('the common contrib extensions need nothing under accept', async () => {
  const names =
    'pgcrypto citext hstore ltree pg_trgm btree_gist btree_gin intarray unaccent tablefunc fuzzystrmatch cube earthdistance pg_stat_statements pgstattuple pg_buffercache postgres_fdw file_fdw pg_prewarm amcheck pageinspect lo'.split(
      ' ',
    );
  const db = await setUp('', names.map((name) => `CREATE EXTENSION ${name}`).join(';'));
  const { plan } = await applyFor(db);
  expect(plan.findings.filter((finding) => finding.class !== 'residual')).toEqual([]);
  expect(plan.roles[0].reads.map(({ table }) => table)).toEqual(['public.products', 'public.vault']);
  expect((await audit({ db: db.urlOf('agent') })).ok).toBe(true);
});

test('what is not modelled is undecided', async () => {
  const db = await setUp(
    '',
    `CREATE FUNCTION raw(text) RETURNS text LANGUAGE internal AS 'lower';
    CREATE FUNCTION private.on_ddl() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN END';
    CREATE EVENT TRIGGER on_ddl ON ddl_command_end EXECUTE FUNCTION private.on_ddl()`,
  );
  const { findings } = await planFor(db, agent);
  expect(findings.filter((finding) => finding.class === 'undecided').map(({ id }) => id)).toEqual([
    'untrusted-language:internal',
    'implicit-definer:private.on_ddl()',
  ]);
});

test("a function that another managed role's view needs is not closed behind its back", async () => {
  const db = await setUp(
    "CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'; CREATE VIEW v AS SELECT f()",
  );
  const viewer = { roles: { second: { read: ['v'] } }, ...accept('definer-function:public.f()') };
  await applyFor(db, undefined, viewer);
  expect(idsOf(await planFor(db, agent))).toEqual(['definer-function:public.f()']);
  await destroy({ db: db.url, role: 'second' });
  await applyFor(db, agent);
  expect(idsOf(await planFor(db, undefined, viewer))).toEqual(['definer-function:public.f()']);
});

test('a predefined role that a function runs as keeps what it had', async () => {
  const definer = (name, body) =>
    `CREATE FUNCTION ${name}() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT ${body}';`;
  const db = await setUp(definer('f', '1') + definer('g', 'public.f()'), 'ALTER FUNCTION g OWNER TO pg_database_owner');
  await applyFor(db, agent);
  expect(await db.as('app', 'SELECT g()')).toEqual([{ g: 1 }]);
});

test('nothing that an agent can make blocks the next apply', async () => {
  const db = await setUp('');
  const roles = { agent, second: agent };
  await applyFor(db, undefined, { roles });
  await asAgent(
    db,
    `SELECT lo_create(99999); COMMENT ON LARGE OBJECT 99999 IS 'postgres://a:a1B2c3D4@h'; GRANT ALL ON LARGE OBJECT 99999 TO PUBLIC, second;
    ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, second`,
  );
  await hold(
    db.urlOf('agent'),
    "BEGIN READ WRITE; CREATE FUNCTION pg_temp.f() RETURNS text LANGUAGE sql AS $$ SELECT 'postgres://a:a1B2c3D4@h' $$; COMMIT",
  );
  expect((await applyFor(db, undefined, { roles })).outcome).toBe('unchanged');
});

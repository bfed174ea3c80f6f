import { describe, expect, test } from 'vitest';
import { apply, destroy, disable, plan, rotate, url } from '../../src/index.js';
import {
  accept,
  applyFor,
  asAgent,
  column,
  DENIED,
  idsOf,
  optionsFor,
  outcome,
  planFor,
  sqlOf,
  stateOf,
} from '../support/agent.js';
import { PASSWORD, SUPPORT_DESK, useServer } from '../support/postgres.js';

const server = useServer({ settings: { log_statement: 'all' } });
const desk = (kind = 'plain', options = {}) => server.fixture(kind, { schema: SUPPORT_DESK, ...options });
const blockersOf = (planned) =>
  planned.blockers.map(({ message, sql = [] }) => [message, ...sql].join('\n')).join('\n');

test('the role has no attribute, membership or inheriting member, and has its limits', async () => {
  const db = await desk('neon');
  if (server.version >= 16) await db.superuser(`ALTER ROLE ${db.admin} SET createrole_self_grant = 'set, inherit'`);
  await applyFor(db, {
    read: ['products'],
    limits: { connections: 3, statementTimeout: '1500ms', expires: '2099-06-30' },
  });
  const [role] =
    await db.superuser(`SELECT rolsuper OR rolbypassrls OR rolcreatedb OR rolcreaterole OR rolreplication OR rolinherit AS power,
    rolconnlimit, rolvaliduntil, EXISTS (SELECT FROM pg_auth_members WHERE member = r.oid) AS member,
    pg_has_role('${db.admin}', oid, 'USAGE') AS inherited FROM pg_roles r WHERE rolname = 'agent'`);
  expect(role).toEqual({
    power: false,
    rolconnlimit: 3,
    rolvaliduntil: new Date('2099-06-30Z'),
    member: false,
    inherited: false,
  });
  expect(await column(db.as('agent', 'SHOW statement_timeout'))).toEqual(['1500ms']);
  expect(await outcome(db.as('agent', 'CREATE TEMP TABLE t ()'))).toBe('25006');
});

test('the database enforces the expiry, and removing it lifts it', async () => {
  const db = await desk();
  await applyFor(db, { read: ['products'], limits: { expires: '2020-01-01' } });
  expect(await outcome(asAgent(db, 'SELECT 1'))).toBe('28P01');
  await applyFor(db, { read: ['products'] });
  expect(await outcome(asAgent(db, 'SELECT 1'))).toBe('ok');
});

test('whatever else the role was given is revoked', async () => {
  const db = await desk();
  await applyFor(db, { read: ['customers'] });
  await db.as(
    db.admin,
    `GRANT ALL ON ALL TABLES IN SCHEMA public TO agent WITH GRANT OPTION; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO agent;
    GRANT ALL ON SCHEMA public TO agent; GRANT ALL ON DATABASE shop TO agent; CREATE ROLE writers; GRANT writers TO agent;
    ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO agent; ALTER ROLE agent CREATEDB INHERIT CONNECTION LIMIT -1;
    CREATE TYPE mood AS ENUM (); GRANT USAGE ON TYPE mood TO agent`,
  );
  await asAgent(db, 'ALTER ROLE agent RESET ALL; ALTER ROLE agent IN DATABASE shop SET statement_timeout = 0');
  await applyFor(db, { read: ['customers'] });
  await db.as(db.admin, 'CREATE TABLE later (id int)');
  for (const sql of [
    'SELECT password_hash FROM customers',
    'TABLE later',
    'DELETE FROM orders',
    'SET ROLE writers',
    'CREATE SCHEMA s',
    'CREATE TABLE t ()',
  ]) {
    expect(await outcome(asAgent(db, sql)), sql).toBe(DENIED);
  }
  expect(await column(db.as('agent', 'SHOW statement_timeout'))).toEqual(['30s']);
  expect(await asAgent(db, 'SELECT name FROM customers')).toHaveLength(3);
});

test("a grant made by another grantor is revoked as that grantor, or blocks with that role's SQL", async () => {
  const db = await desk();
  await applyFor(db, { read: ['products'] });
  await db.as(db.owner, 'GRANT SELECT ON orders TO app WITH GRANT OPTION');
  await db.as('app', 'GRANT SELECT ON orders TO agent');
  expect(blockersOf(await planFor(db, { read: ['products'] }))).toMatch(
    /GRANT app TO admin.*have app run:\nREVOKE ALL ON TABLE public.orders/,
  );
  await db.superuser('GRANT app TO admin');
  await applyFor(db, { read: ['products'] });
  expect(await outcome(asAgent(db, 'TABLE orders'))).toBe(DENIED);
  expect(await db.as('app', 'TABLE orders')).toHaveLength(5);
});

test('a privilege that the role passed on blocks, since its grantee would lose it', async () => {
  const db = await desk();
  await applyFor(db, { read: ['products'] });
  await db.as(db.owner, 'GRANT SELECT ON orders TO agent WITH GRANT OPTION');
  await asAgent(db, 'GRANT SELECT ON orders TO app');
  expect(blockersOf(await planFor(db, { read: ['products'] }))).toMatch(/granted privileges on public.orders to app/);
});

test('a member that would inherit the row policies blocks; the admin is taken out', async () => {
  const db = await desk();
  await applyFor(db);
  await db.as(db.admin, 'GRANT agent TO admin, app');
  expect(idsOf(await planFor(db))).toEqual(['member:app']);
  await applyFor(db, undefined, accept('member:app'));
  expect(await column(db.superuser("SELECT pg_has_role('admin', 'agent', 'USAGE')"))).toEqual([false]);
});

describe('an existing role', () => {
  const textbook = `CREATE ROLE agent LOGIN PASSWORD 'its-own-password'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent`;

  test('is left alone without adopt, and keeps its password with it', async () => {
    const db = await desk();
    await db.as(db.admin, textbook);
    const options = { ...(await optionsFor(db)), env: {} };
    await expect(apply(options)).rejects.toMatchObject({ exitCode: 3, message: expect.stringContaining('--adopt') });
    expect((await apply({ ...options, adopt: true })).logins).toMatchObject([{ kind: 'skipped' }]);
    expect(await outcome(db.as('agent', 'TABLE integration_tokens', 'its-own-password'))).toBe(DENIED);
    expect(sqlOf(await plan(options))).toEqual([]);
    await expect(url({ ...options, kind: 'postgres' })).rejects.toThrow(/not known here.*rotate/);
  });

  test.each([
    ['has members', 'plain', 'GRANT agent TO app', /has members \(app\)/],
    ['owns a table', 'plain', 'ALTER TABLE products OWNER TO agent', /owns table public.products/],
    [
      "came from Neon's console",
      'neon',
      'ALTER ROLE agent BYPASSRLS; GRANT neon_superuser TO agent',
      /neon_superuser and has BYPASSRLS.*Delete it there/,
    ],
    ['has BYPASSRLS', 'plain', 'ALTER ROLE agent BYPASSRLS', /a superuser run:\nALTER ROLE agent NOBYPASSRLS/],
  ])('is refused even with adopt if it %s', async (_, kind, sql, message) => {
    const db = await desk(kind);
    await db.as(db.admin, textbook);
    await db.superuser(sql);
    expect(blockersOf(await plan({ ...(await optionsFor(db)), adopt: true }))).toMatch(message);
  });

  test.each([
    ['plain', 'admin', /connected as/],
    ['supabase', 'authenticated', /Supabase reserves/],
    ['rds', 'rds_iam', /reserves/],
  ])('on %s, %s is refused', async (kind, role, message) => {
    const db = await desk(kind);
    expect(blockersOf(await plan({ db: db.url, role, read: ['public.*'], adopt: true }))).toMatch(message);
  });
});

describe('authority', () => {
  test("a table with another owner blocks before anything runs, with that owner's SQL and the one GRANT", async () => {
    const db = await desk();
    await db.superuser('ALTER TABLE products OWNER TO app');
    const before = await stateOf(db);
    const error = await apply(await optionsFor(db)).catch((error) => error);
    expect(error.exitCode).toBe(3);
    expect(error.plan.blockers).toMatchObject([
      { sql: ['GRANT SELECT (id, name, price) ON TABLE public.products TO agent'] },
    ]);
    expect(await stateOf(db)).toEqual(before);
    await db.superuser(/"(GRANT app TO admin[^"]*)"/.exec(error.message)[1]);
    await applyFor(db);
  });

  test('once the role exists, the owner alone can change its grants', async () => {
    const db = await desk('rds');
    await applyFor(db, { read: ['products'] });
    await applyFor({ url: db.urlOf(db.owner) }, { read: ['products', 'orders'] });
    expect(await asAgent(db, 'SELECT id FROM orders')).toHaveLength(5);
  });

  test("Supabase's postgres cannot grant USAGE on auth, and the plan knows", async () => {
    const db = await desk('supabase');
    expect(blockersOf(await planFor(db, { read: { 'auth.users': { rows: 'all' } } }))).toContain(
      'GRANT USAGE ON SCHEMA auth TO agent',
    );
    const all = await planFor(db, { read: ['*.*'] });
    expect(all.roles[0].reads.filter(({ table }) => !table.startsWith('public.'))).toEqual([]);
    expect(sqlOf(all).join()).not.toMatch(/DEFAULT PRIVILEGES|CURRENT_USER/);
  });

  test('a second admin is told what it lacks', async () => {
    const db = await desk();
    await applyFor(db);
    await db.superuser(`CREATE ROLE other LOGIN CREATEROLE PASSWORD '${PASSWORD}'`);
    const [other, policy] = [{ url: db.urlOf('other') }, { read: ['public.*'], limits: { connections: 2 } }];
    const grant = /"(GRANT agent TO other[^"]*)"/.exec(blockersOf(await planFor(other, policy)))?.[1];
    expect(grant !== undefined).toBe(server.version >= 16);
    if (grant) await db.as(db.admin, grant);
    await applyFor(other, policy);
  });

  test('stock PostgreSQL 14 needs a superuser once, to close CREATE on public', async () => {
    const db = await desk('plain', { stockPublic: true });
    const open = (await planFor(db)).findings.filter(({ status }) => status === 'open');
    expect(open.map(({ id }) => id)).toEqual(server.version === 14 ? ['schema-create:public'] : []);
    for (const { fix, fixBy } of open) {
      expect(fixBy).toContain('superuser');
      await db.superuser(fix.join(';'));
      await db.as('app', 'CREATE TABLE public.still_can ()');
    }
    await applyFor(db, { read: ['products'] });
    expect(await outcome(asAgent(db, 'CREATE TABLE public.t ()'))).toBe(DENIED);
  });
});

describe('passwords', () => {
  test('a generated one is saved, works, reaches no log, and survives a second apply', async () => {
    const db = await desk();
    const options = { ...(await optionsFor(db)), env: {} };
    const { passwords, logins } = await apply(options);
    expect(passwords).toMatchObject([
      { role: 'agent', file: expect.stringContaining(process.env.AGENTROLE_CONFIG_DIR) },
    ]);
    expect(logins).toMatchObject([{ kind: 'tried' }]);
    const { username, password } = new URL((await url({ ...options, kind: 'postgres' })).url);
    await db.as(db.owner, 'CREATE TABLE more (id int)');
    expect((await apply(options)).passwords).toEqual([]);
    expect(await db.as(username, 'TABLE more', password)).toEqual([]);
    expect(server.log()).toContain('SCRAM-SHA-256$');
    expect(server.log()).not.toContain(password);
    expect(server.log()).not.toMatch(/FROM pg_authid/i);
  });

  test('Neon is sent the plaintext, and the plan carries its notes', async () => {
    const db = await desk('neon');
    const options = { ...(await optionsFor(db)), env: { AGENTROLE_PASSWORD: 'only-neon-may-see-this' } };
    const result = await apply(options);
    expect(server.log()).toContain("PASSWORD 'only-neon-may-see-this'");
    expect(JSON.stringify(result)).not.toContain('only-neon');
    expect(result.plan.notes.join()).toMatch(/branch/);
    expect((await planFor(db, { read: ['products'] })).notes.join()).toMatch(/branch/);
    expect((await rotate({ ...options, env: {} })).notes.join()).toMatch(/branch/);
    expect((await url(options)).url).toBe(
      'https://mcp.neon.tech/mcp?readonly=true&projectId=quiet-river-12345678&category=querying&roleName=agent',
    );
    expect((await disable(options)).notes.join()).toMatch(/branch.*can still log in/);
    expect((await destroy(options)).plan.notes.join()).toMatch(/branch.*can still log in and read/);
  });

  test('a named source that fails stops the apply, and plan never asks it', async () => {
    const db = await desk();
    const agent = { read: ['products'], password: { command: ['false'] } };
    expect(sqlOf(await planFor(db, agent))).not.toEqual([]);
    await expect(applyFor(db, agent)).rejects.toThrow(/exited with status 1\b[\s\S]*Nothing was changed/);
    expect(await db.superuser("SELECT FROM pg_roles WHERE rolname = 'agent'")).toEqual([]);
  });
});

describe('log: true', () => {
  test('says so where the admin may not set it', async () => {
    const { plan } = await applyFor(await desk(), { read: ['products'], log: true });
    expect(plan.notes.join()).toMatch(/cannot be made to log/);
  });

  test('sets what the role cannot undo, and only that is reset later', async () => {
    const db = await desk();
    const admin = server.version >= 15 ? db : { url: db.urlOf('cluster_admin') };
    if (server.version >= 15) await db.superuser('GRANT SET ON PARAMETER log_statement TO admin');
    const setting = () =>
      column(db.superuser("SELECT c FROM pg_db_role_setting, unnest(setconfig) c WHERE c LIKE 'log%'"));
    await applyFor(admin, { read: ['products'], log: true });
    await asAgent(db, 'ALTER ROLE agent RESET ALL');
    expect(await setting()).toEqual(['log_statement=all']);
    await applyFor(admin, { read: ['products'] });
    expect(await setting()).toEqual([]);
  });
});

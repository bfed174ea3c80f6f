import { expect, test } from 'vitest';
import { audit } from '../../src/index.js';
import { accept, applyFor, idsOf, outcome } from '../support/agent.js';
import { PASSWORD, SUPPORT_DESK, useServer } from '../support/postgres.js';

const server = useServer();
const TEXTBOOK = `CREATE ROLE textbook LOGIN PASSWORD '${PASSWORD}'; ALTER ROLE textbook SET default_transaction_read_only = on;`;
const tableOf = (report, name) => report.tables.find(({ table }) => table === name);
const enforcer = (report, name) => report.guards.find(({ guard }) => guard === name).enforcedBy;

test('our own role passes, asked with its own connection string', async () => {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  await applyFor(db, { read: { 'public.*': null, orders: { rows: 'id = 1' } } });
  const report = await audit({ db: db.urlOf('agent') });
  expect(report).toMatchObject({ ok: true, role: 'agent', state: 'active' });
  expect(tableOf(report, 'public.customers')).toMatchObject({ unreadable: ['password_hash'], rows: 'all', writes: [] });
  expect(tableOf(report, 'public.orders').rows).toBe('some');
  expect([enforcer(report, 'No writes'), enforcer(report, 'Time limit')]).toEqual(['privilege', 'default']);
});

test.each([
  ['neondb_owner', 'ownership:neondb_owner'],
  ['cloud_admin', 'attribute:superuser'],
])('%s can do everything', async (role, id) => {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  const report = await audit({ db: db.urlOf('app'), role });
  expect(report.verdict).toEqual({ changesData: true, bypassesRowSecurity: true, readsSecrets: true });
  expect(idsOf(report)).toContain(id);
  expect(tableOf(report, 'public.orders').writes).toContain('DELETE');
});

test('a textbook role reads secrets, and only a default stops its writes', async () => {
  const schema = `${SUPPORT_DESK}; CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'`;
  const db = await server.fixture('plain', { schema });
  await db.as(db.admin, `${TEXTBOOK} GRANT SELECT ON ALL TABLES IN SCHEMA public TO textbook`);
  const report = await audit({ db: db.urlOf('textbook') });
  expect(idsOf(report)).toEqual([
    'secret-read:public.customers',
    'secret-read:public.integration_tokens',
    'definer-function:public.f()',
  ]);
  expect([enforcer(report, 'No writes'), enforcer(report, 'Row policies apply')]).toEqual(['default', 'nothing']);
  expect(report.findings.flatMap(({ fix }) => fix)).toEqual([
    'GRANT EXECUTE ON ROUTINE public.f() TO app',
    'REVOKE EXECUTE ON ROUTINE public.f() FROM PUBLIC',
  ]);
});

test("it shows what Supabase's read_only=true leaves open", async () => {
  const schema = `${SUPPORT_DESK}; ALTER TABLE tickets ENABLE ROW LEVEL SECURITY; ALTER TABLE customers ENABLE ROW LEVEL SECURITY;
    CREATE POLICY open ON tickets FOR INSERT TO anon WITH CHECK (true);
    REVOKE ALL ON products, orders, ticket_replies, integration_tokens FROM anon, authenticated`;
  const db = await server.fixture('supabase-legacy', { schema });
  const report = await audit({ db: db.url, role: 'supabase_read_only_user' });
  expect(report.verdict).toEqual({ changesData: false, bypassesRowSecurity: true, readsSecrets: true });
  expect(idsOf(report)).toEqual(
    expect.arrayContaining([
      'secret-read:auth.users',
      'secret-read:vault.decrypted_secrets',
      'row-bypass:public.tickets',
    ]),
  );
  expect(report.injectable).toEqual([
    { table: 'public.tickets', columns: ['subject', 'body', 'status'], writers: ['anon'] },
  ]);
  expect(await outcome(db.as('supabase_read_only_user', 'SELECT encrypted_password FROM auth.users'))).toBe('ok');
});

test('it follows SET ROLE, which has_table_privilege does not', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await db.as(
    db.admin,
    `${TEXTBOOK} ALTER ROLE textbook NOINHERIT; CREATE ROLE writers; GRANT DELETE ON orders TO writers; GRANT writers TO textbook`,
  );
  const report = await audit({ db: db.urlOf('textbook') });
  expect(report.findings.find(({ rule }) => rule === 'table-write').message).toMatch(
    /DELETE on table public.orders.*after SET ROLE writers/,
  );
});

test.each([
  ["an owner's view", 'CREATE VIEW v AS TABLE notes; GRANT SELECT ON v TO textbook', 'TABLE v'],
  [
    "a helper's setting",
    `CREATE FUNCTION team() RETURNS text LANGUAGE sql AS $$ SELECT current_setting('app.team', true) $$; GRANT SELECT ON notes TO textbook; CREATE POLICY p ON notes USING (team = team())`,
    "SET app.team = 'b'; TABLE notes",
  ],
  [
    'a setting beneath a view',
    "ALTER TABLE notes FORCE ROW LEVEL SECURITY; CREATE POLICY p ON notes USING (team = current_setting('app.team', true)); CREATE VIEW v AS TABLE notes; GRANT SELECT ON v TO textbook",
    "SET app.team = 'b'; TABLE v",
  ],
  ['a partition', 'GRANT SELECT ON rest TO textbook', 'TABLE rest'],
  [
    'a setting',
    "GRANT SELECT ON notes TO textbook; CREATE POLICY p ON notes USING (team = current_setting('app.team', true))",
    "SET app.team = 'b'; TABLE notes",
  ],
])('it sees row security bypassed through %s', async (_, sql, attempt) => {
  const schema = `CREATE TABLE notes (team text) PARTITION BY LIST (team); CREATE TABLE rest PARTITION OF notes DEFAULT;
    INSERT INTO notes VALUES ('b'); ALTER TABLE notes ENABLE ROW LEVEL SECURITY; ${TEXTBOOK}`;
  const db = await server.fixture('plain', { schema });
  expect((await audit({ db: db.urlOf('textbook') })).ok).toBe(true);
  await db.as(db.owner, sql);
  expect(idsOf(await audit({ db: db.urlOf('textbook') }))).toEqual(['row-bypass:public.notes']);
  expect(await db.as('textbook', attempt)).toHaveLength(1);
});

test('an unknown role gets a suggestion', async () => {
  const db = await server.fixture('plain');
  await expect(audit({ db: db.url, role: 'amdin' })).rejects.toThrow(/Did you mean "admin"/);
});

test('a policy that rests on opaque code is undecided, and its guard does not count as holding', async () => {
  const schema = `CREATE TABLE notes (team text); ALTER TABLE notes ENABLE ROW LEVEL SECURITY; ${TEXTBOOK} GRANT SELECT ON notes TO textbook;
    CREATE FUNCTION team() RETURNS text LANGUAGE sql AS $$ SELECT 'a' $$; CREATE POLICY p ON notes USING (team = team())`;
  const report = await audit({ db: (await server.fixture('plain', { schema })).urlOf('textbook') });
  expect(idsOf(report, 'listed')).toContain('opaque-policy:public.notes');
  expect(enforcer(report, 'Row policies apply')).toBe('nothing');
});

test("a managed role's dropped condition is seen with no policy at hand", async () => {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  await applyFor(db, { read: { orders: { rows: 'id = 1' } } });
  await db.as(db.owner, 'DROP POLICY "~agentrole:agent:rows" ON orders');
  expect(idsOf(await audit({ db: db.urlOf('agent') }))).toEqual(['edited-filter:public.orders']);
});

test('an accepted route does not fail the audit, but no guard holds against it', async () => {
  const db = await server.fixture('neon', { schema: `${SUPPORT_DESK}; GRANT INSERT ON products TO PUBLIC` });
  await applyFor(db, undefined, accept('table-write:public.products'));
  const { ok, guards } = await audit({ db: db.url, role: 'agent' });
  expect(ok).toBe(true);
  expect(guards[0]).toMatchObject({ guard: 'No writes', enforcedBy: 'default' });
});

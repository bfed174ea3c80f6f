import { expect, test } from 'vitest';
import { destroy } from '../../src/index.js';
import {
  accept,
  applyFor,
  asAgent,
  checkFor,
  column,
  hold,
  optionsFor,
  outcome,
  sqlOf,
  stateOf,
} from '../support/agent.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';

const server = useServer();

const schema = `${SUPPORT_DESK}; GRANT SELECT ON integration_tokens TO PUBLIC;
  CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'`;
const roles = {
  agent: { read: { orders: { rows: "region = 'EU'" }, customers: { mask: { email: 'email' } } } },
  second: { read: { orders: { rows: "region = 'US'" }, products: null } },
};
const publicReads = async (db, table) =>
  (await column(db.superuser(`SELECT has_table_privilege('public', '${table}', 'SELECT')`)))[0];

test.each([
  ['agent', 'second'],
  ['second', 'agent'],
])('removing %s and then %s leaves the other intact, and then nothing', async (first, last) => {
  const db = await server.fixture('neon', { schema });
  const before = await stateOf(db);
  await applyFor(db, undefined, { roles, rls: 'all' });
  await destroy({ db: db.url, role: first });
  expect((await checkFor(db, undefined, { roles: { [last]: roles[last] }, rls: 'all' })).ok).toBe(true);
  await destroy({ db: db.url, role: last });
  expect(await stateOf(db)).toEqual(before);
  expect((await destroy({ db: db.url, role: last })).outcome).toBe('unchanged');
});

test('a preview, or a no, changes nothing', async () => {
  const db = await server.fixture('neon', { schema });
  await applyFor(db, roles.agent);
  const [before, options] = [await stateOf(db), await optionsFor(db)];
  expect(sqlOf((await destroy({ ...options, dryRun: true })).plan)).toContain('DROP ROLE agent');
  expect((await destroy({ ...options, confirm: async () => false })).outcome).toBe('declined');
  expect(await stateOf(db)).toEqual(before);
  expect(await outcome(asAgent(db, 'SELECT 1'))).toBe('ok');
});

test('it ends the sessions, and clears what the agent left behind', async () => {
  const db = await server.fixture('rds', { schema });
  const before = await stateOf(db);
  await applyFor(db, { read: ['orders'] });
  await asAgent(db, 'SELECT lo_create(0); ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC');
  const session = await hold(
    db.urlOf('agent'),
    'BEGIN READ WRITE; CREATE TEMP TABLE t (); COMMIT; BEGIN; TABLE agentrole.ledger',
  );
  await destroy(await optionsFor(db));
  expect(await outcome(session.query('SELECT 1'))).not.toBe('ok');
  expect(await stateOf(db)).toEqual(before);
});

test.each([
  ['a table that the role owns', 'ALTER TABLE tickets OWNER TO agent', /owns table public.tickets/],
  ["the user's policy for it", 'CREATE POLICY mine ON tickets TO agent USING (true)', /mine on public.tickets/],
  ["the user's view on ours", 'CREATE VIEW mine AS TABLE agent.customers', /public.mine is built on agent.customers/],
])('it refuses to take %s', async (_, sql, message) => {
  const db = await server.fixture('neon', { schema });
  await applyFor(db, roles.agent);
  await db.superuser(sql);
  const before = await stateOf(db);
  await expect(destroy(await optionsFor(db))).rejects.toMatchObject({
    exitCode: 3,
    message: expect.stringMatching(message),
  });
  expect(await stateOf(db)).toEqual(before);
});

test('it leaves a role that is not ours', async () => {
  const db = await server.fixture('plain');
  await expect(destroy({ db: db.url, role: 'app' })).rejects.toThrow(/does not manage role app/);
});

test('it undoes an accepted FORCE, and a closure although a role has been created since', async () => {
  const db = await server.fixture('plain', { schema });
  const before = await stateOf(db);
  await applyFor(db, roles.second, accept('force-rls:public.orders'));
  await db.superuser('CREATE ROLE later');
  await destroy(await optionsFor(db));
  await db.superuser('DROP ROLE later');
  expect(await stateOf(db)).toEqual(before);
});

test('a forged ledger row opens nothing and runs nothing', async () => {
  const db = await server.fixture('plain', {
    schema: `${schema}; ALTER TABLE tickets ENABLE ROW LEVEL SECURITY; GRANT SELECT ON tickets TO app`,
  });
  await applyFor(db, { read: ['products'] });
  await db.superuser(`INSERT INTO agentrole.ledger SELECT *, 'agentrole.ledger'::regclass FROM (VALUES
    ('revoke', 'table', 'public.customers', 'customers'::regclass::oid, '', 'SELECT', 'admin', '{}'::text[]),
    ('enable', 'table', 'public.tickets', 'tickets'::regclass, '', '', '', '{}'),
    ('revoke', 'schema', 'public; DROP TABLE orders', 0, '', 'USAGE', 'admin', '{}'),
    ('revoke', 'table', 'public.orders', 'orders'::regclass, '', 'SELECT ON orders TO app; --', 'admin', '{}')) forged`);
  const { plan } = await destroy(await optionsFor(db));
  expect(plan.notes.join()).toMatch(/SELECT on table public.customers stays revoked: app would gain it/);
  expect([
    await publicReads(db, 'customers'),
    await publicReads(db, 'orders'),
    await publicReads(db, 'integration_tokens'),
  ]).toEqual([false, false, true]);
  expect(await db.as('app', 'TABLE tickets')).toEqual([]);
});

test('a grant that someone has since taken away on purpose is not given back through PUBLIC', async () => {
  const db = await server.fixture('plain', { schema });
  await applyFor(db, { read: ['products'] });
  await db.as(db.owner, 'REVOKE SELECT ON integration_tokens FROM app');
  await destroy(await optionsFor(db));
  expect(await publicReads(db, 'integration_tokens')).toBe(false);
});

test('after a dump and restore, apply converges and destroy still undoes everything', async () => {
  const db = await server.fixture('neon', { schema });
  const before = await stateOf(db);
  await applyFor(db, roles.agent);
  const dump = await db.dump(db.owner, '--inserts', '--clean', '--if-exists');
  await db.superuser(dump);
  await applyFor(db, roles.agent);
  expect(await asAgent(db, 'SELECT id FROM orders')).toHaveLength(3);
  await destroy(await optionsFor(db));
  expect(await stateOf(db)).toEqual(before);
});

test('an admin that inherits nothing can destroy', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await db.superuser(`ALTER ROLE ${db.admin} NOINHERIT`);
  const before = await stateOf(db);
  await applyFor(db);
  await asAgent(db, 'SELECT lo_create(0)');
  await destroy(await optionsFor(db));
  expect(await stateOf(db)).toEqual(before);
});

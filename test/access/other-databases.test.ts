import { expect, test } from 'vitest';
import { destroy } from '../../src/index.js';
import { applyFor, asAgent, checkFor, DENIED, idsOf, optionsFor, outcome, planFor, stateOf } from '../support/agent.js';
import { useServer } from '../support/postgres.js';
import { withLogin } from '../support/sql.js';

const server = useServer();

const inHr = (user, sql) => withLogin({ port: server.port, user, database: 'hr' }, (query) => query(sql));

async function twoDatabases(schema) {
  const db = await server.fixture('plain', { schema: 'CREATE TABLE products (id int)' });
  await db.as(db.admin, 'CREATE DATABASE hr');
  if (server.version === 14)
    await server.superuser('REVOKE CREATE ON SCHEMA public FROM PUBLIC; ALTER SCHEMA public OWNER TO admin', 'hr');
  await inHr('admin', `CREATE TABLE staff (id int); ${schema}`);
  return [db, { url: server.url('admin', 'hr') }];
}

test('CONNECT to a database with no route is left alone', async () => {
  const [db] = await twoDatabases('');
  expect(idsOf((await applyFor(db)).plan, 'closing')).toEqual([]);
  expect(await outcome(inHr('agent', 'TABLE staff'))).toBe(DENIED);
});

test('a route in another database is closed at its door, for the role alone', async () => {
  const [db] = await twoDatabases('GRANT SELECT ON staff TO PUBLIC');
  const before = await stateOf(db);
  expect(idsOf((await applyFor(db)).plan, 'closing')).toEqual(['other-database:hr']);
  expect([await outcome(inHr('agent', 'SELECT 1')), await outcome(inHr('app', 'TABLE staff'))]).toEqual([DENIED, 'ok']);
  await destroy(await optionsFor(db));
  expect(await stateOf(db)).toEqual(before);
});

test('closing a database keeps it open for a role that is managed there', async () => {
  const [db, hr] = await twoDatabases('GRANT SELECT (id) ON staff TO PUBLIC');
  await applyFor(hr, undefined, { roles: { second: { read: ['staff'] } } });
  await inHr('admin', 'REVOKE CONNECT ON DATABASE hr FROM second');
  await applyFor(db);
  expect(await outcome(inHr('second', 'SELECT id FROM staff'))).toBe('ok');
  await destroy(await optionsFor(db));
  expect(await outcome(inHr('second', 'SELECT id FROM staff'))).toBe('ok');
});

test('a database that cannot be entered is undecided, never green', async () => {
  const [db] = await twoDatabases('');
  await server.superuser('ALTER DATABASE hr CONNECTION LIMIT 0');
  expect((await planFor(db)).findings).toContainEqual(
    expect.objectContaining({ id: 'other-database:hr', class: 'undecided' }),
  );
});

test('one role can be managed in two databases, and goes with the last', async () => {
  const [db, hr] = await twoDatabases(
    "CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'; ALTER TABLE staff ENABLE ROW LEVEL SECURITY",
  );
  const before = await stateOf(db);
  const staff = { read: { staff: { rows: 'all' } } };
  await applyFor(hr, staff);
  await applyFor(db);
  expect([(await checkFor(db)).ok, (await checkFor(hr, staff)).ok]).toEqual([true, true]);

  const { plan } = await destroy(await optionsFor(hr));
  expect(plan.notes.join()).toMatch(/also has access in database shop/);
  expect([await outcome(inHr('agent', 'SELECT id FROM staff')), await outcome(inHr('agent', 'SELECT f()'))]).toEqual([
    DENIED,
    DENIED,
  ]);
  expect(await outcome(asAgent(db, 'SELECT id FROM products'))).toBe('ok');
  expect((await destroy(await optionsFor(db))).plan.notes.join()).toMatch(/still recorded in database hr/);
  await destroy(await optionsFor(hr));
  expect(await stateOf(db)).toEqual(before);
  expect(await inHr('admin', "SELECT FROM pg_namespace WHERE nspname = 'agentrole'")).toEqual([]);
});

test('a large object that the role left in another database does not stop destroy', async () => {
  const [db] = await twoDatabases('');
  const before = await stateOf(db);
  await applyFor(db);
  await inHr('agent', 'SET default_transaction_read_only = off; COMMIT; SELECT lo_create(0)');
  expect((await destroy(await optionsFor(db))).plan.elsewhere).toMatchObject([{ database: 'hr' }]);
  expect(await stateOf(db)).toEqual(before);
});

test("destroy refuses to take the user's policy for the role in another database", async () => {
  const [db] = await twoDatabases('');
  await applyFor(db);
  await inHr('cluster_admin', 'CREATE TABLE kept (id int); CREATE POLICY mine ON kept TO agent USING (true)');
  await expect(destroy(await optionsFor(db))).rejects.toThrow(/in database hr name agent: mine on public.kept/);
});

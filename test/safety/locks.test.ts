import { expect, test } from 'vitest';
import { resolveAddress, roleAddress } from '../../src/connection/address.js';
import { connect } from '../../src/connection/connect.js';
import { savedPasswords } from '../../src/connection/credentials.js';
import { apply, destroy, disable, plan, planScript } from '../../src/index.js';
import {
  applyFor,
  asAgent,
  column,
  hold,
  manyTables,
  optionsFor,
  outcome,
  planFor,
  sqlOf,
  stateOf,
} from '../support/agent.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';
import { startRelay } from '../support/relay.js';

const server = useServer();
const filtered = { read: { 'public.*': null, orders: { rows: 'id = 1' } } };
const waitingBackends = (db) => column(db.superuser('SELECT count(*)::int FROM pg_locks WHERE NOT granted'));

test('the plan says which lock each step takes', async () => {
  const { steps } = await planFor(await server.fixture('neon', { schema: SUPPORT_DESK }), filtered);
  const locks = Object.fromEntries(steps.map(({ table, lock }) => [table, lock]));
  expect(locks).toMatchObject({ 'public.orders': 'ACCESS EXCLUSIVE', 'public.products': 'ACCESS SHARE' });
});

test('behind a long reader it gives up, names the session, and has changed nothing', async () => {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  const before = await stateOf(db);
  const reader = await hold(db.url, 'BEGIN; TABLE orders');
  await expect(apply({ ...(await optionsFor(db, filtered)), lockWait: 500 })).rejects.toThrow(
    new RegExp(
      `session ${reader.processID} \\(role neondb_owner, holder.*lock on public.orders[\\s\\S]*Nothing was changed`,
    ),
  );
  expect(await stateOf(db)).toEqual(before);
});

test('it lets queries through while it waits, and finishes once the reader has', async () => {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  const reader = await hold(db.url, 'BEGIN; TABLE orders');
  const applying = apply(await optionsFor(db, filtered));
  await expect.poll(() => waitingBackends(db), { interval: 10 }).toEqual([1]);
  expect(await db.as(db.owner, 'TABLE orders')).toHaveLength(5);
  await reader.query('COMMIT');
  expect((await applying).ok).toBe(true);
});

test('a second apply takes no table lock', async () => {
  const db = await server.fixture('neon', { schema: `${SUPPORT_DESK}; CREATE VIEW v AS SELECT id FROM products` });
  const policy = { read: { ...filtered.read, customers: { mask: { email: 'email' } } } };
  await applyFor(db, policy);
  await hold(db.url, 'BEGIN; LOCK orders, customers, products, tickets, v, agent.customers');
  expect((await apply({ ...(await optionsFor(db, policy)), lockWait: 0 })).outcome).toBe('unchanged');
});

test('an abort rolls back, and says what had been committed', async () => {
  const db = await server.fixture('neon', { schema: `${manyTables(150)}; CREATE TABLE z (id int)` });
  await hold(db.url, 'BEGIN; TABLE z');
  const stop = new AbortController();
  const onProgress = ({ kind }) => kind === 'waiting' && stop.abort();
  await expect(
    apply({ ...(await optionsFor(db, undefined, { rls: 'all' })), signal: stop.signal, onProgress }),
  ).rejects.toThrow(/^Interrupted. \d+ statements had been committed/);
  expect(await outcome(asAgent(db, 'SELECT 1'))).toMatch(/^28/);
});

test('table DDL beside an open apply waits, and does not fail', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await applyFor(db, { read: ['orders'] });
  const relay = await startRelay(server, { delay: 300 });
  const applying = apply({ ...(await optionsFor(db, { read: ['products'] })), db: relay.url(db.url) });
  const granting =
    "SELECT count(*)::int FROM pg_stat_activity WHERE state = 'idle in transaction' AND backend_xid IS NOT NULL";
  await expect.poll(() => column(db.superuser(granting)), { interval: 10 }).toEqual([1]);
  await Promise.all([
    db.as(db.owner, 'ALTER TABLE products ALTER name DROP NOT NULL'),
    db.as(db.owner, 'ALTER TABLE orders ADD x int; TRUNCATE orders'),
  ]);
  expect((await applying).ok).toBe(true);
  await relay.stop();
});

test("an agent that holds the applies' advisory lock does not stop one", async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await applyFor(db);
  await hold(db.urlOf('agent'), 'SELECT pg_advisory_lock(1634166126, 1919904869)');
  expect((await apply({ ...(await optionsFor(db, { read: ['products'] })), lockWait: 0 })).outcome).toBe('done');
});

test.each([
  ['one transaction', 5],
  ['batches', 220],
])('concurrent applies of the same and of different policies all succeed, in %s', async (_, tables) => {
  const schema = `${manyTables(tables, 'INSERT INTO t_N VALUES (1)')}; CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'`;
  const db = await server.fixture('neon', { schema });
  const policies = ['agent', 'second'].map((name) => ({ roles: { [name]: { read: ['public.*'] } }, rls: 'all' }));
  const results = await Promise.all(
    [...policies, ...policies, ...policies].map(async (top) => apply(await optionsFor(db, undefined, top))),
  );
  expect(results.map(({ ok }) => ok)).toEqual(Array(6).fill(true));
  for (const top of policies) expect(sqlOf(await planFor(db, undefined, top))).toEqual([]);
  for (const role of ['agent', 'second']) expect(await asAgent(db, `SELECT id FROM t${tables}`, role)).toHaveLength(1);
});

test('a plan that changes while it is being confirmed is confirmed again', async () => {
  const db = await server.fixture('plain', { schema: 'CREATE TABLE first (id int)' });
  const asked = [];
  const confirm = async (plan) => {
    asked.push(plan.roles[0].reads.length);
    await db.as(db.owner, 'CREATE TABLE IF NOT EXISTS second (id int)');
    return true;
  };
  await apply({ ...(await optionsFor(db)), confirm });
  expect(asked).toEqual([1, 2]);
});

test('what changes behind our back inside the transaction is caught before COMMIT', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await db.superuser(`CREATE FUNCTION widen() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
      IF current_setting('x.busy', true) IS DISTINCT FROM 'on' THEN
        PERFORM set_config('x.busy', 'on', true); GRANT SELECT ON public.integration_tokens TO agent;
      END IF; END $$;
    CREATE EVENT TRIGGER widen ON ddl_command_end WHEN TAG IN ('GRANT') EXECUTE FUNCTION widen()`);
  await expect(applyFor(db)).rejects.toThrow(/not what was planned[\s\S]*integration_tokens[\s\S]*Nothing was changed/);
  expect(await db.superuser("SELECT FROM pg_roles WHERE rolname = 'agent'")).toEqual([]);
});

test('an apply under way does not undo disable', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await applyFor(db);
  const options = await optionsFor(db, { read: ['public.*'], limits: { statementTimeout: '5s' } });
  const session = await connect(resolveAddress(db.url));
  let switched = null;
  const run = async (statements, controls) => {
    if (statements.some((sql) => sql.startsWith('COMMENT ON ROLE'))) switched ??= disable(options);
    await switched;
    return session.run(statements, controls);
  };
  await apply({ ...options, db: { version: session.version, run, close: session.close } });
  await session.close();
  expect((await plan(options)).roles[0].state).toBe('disabled');
  expect(await outcome(asAgent(db, 'SELECT 1'))).toBe('28000');
});

test('tries that fail put no password in the log, and the loser of two first applies keeps none', async () => {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  const reader = await hold(db.url, 'BEGIN; TABLE orders');
  const logged = server.log().length;
  const applying = [0, 1].map(async () => apply({ ...(await optionsFor(db, filtered)), env: {} }));
  await expect
    .poll(
      () =>
        server
          .log()
          .slice(logged)
          .match(/canceling statement/g)?.length,
    )
    .toBeGreaterThan(3);
  await reader.query('COMMIT');
  const results = await Promise.all(applying);
  expect(results.map(({ ok, passwords }) => `${ok} ${passwords.length}`).sort()).toEqual(['true 0', 'true 1']);
  expect(await savedPasswords(roleAddress(resolveAddress(db.url), 'agent', ''))).toHaveLength(1);
  expect(server.log()).not.toContain('ALTER ROLE agent PASSWORD');
});

test('a destroy that gives up leaves the admin outside the role, and says that the role is disabled', async () => {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  await applyFor(db, filtered);
  await hold(server.url('agent', 'postgres'), 'BEGIN READ WRITE; SELECT lo_create(0); COMMIT');
  await hold(db.url, 'BEGIN; TABLE orders');
  await expect(destroy({ ...(await optionsFor(db)), lockWait: 0 })).rejects.toThrow(/agent has been disabled/);
  expect(await column(db.superuser(`SELECT pg_has_role('${db.admin}', 'agent', 'USAGE')`))).toEqual([false]);
});

test('tables that cannot be locked beforehand go a few to a transaction', async () => {
  const db = await server.fixture('neon', {
    schema: manyTables(9, 'REVOKE UPDATE, DELETE, TRUNCATE ON t_N FROM neondb_owner'),
  });
  await db.superuser('REVOKE pg_write_all_data FROM neon_superuser');
  expect(planScript(await planFor(db, undefined, { rls: 'all' })).match(/^COMMIT;/gm)).toHaveLength(4);
});

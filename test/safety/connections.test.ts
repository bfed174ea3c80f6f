import { expect, onTestFinished, test } from 'vitest';
import { apply, audit, check, destroy, detach, disable, enable, plan, rotate, url } from '../../src/index.js';
import { applyFor, column, optionsFor, sqlOf, stateOf } from '../support/agent.js';
import { startPgBouncer } from '../support/pgbouncer.js';
import { PASSWORD, SUPPORT_DESK, startServer, useServer } from '../support/postgres.js';
import { withLogin } from '../support/sql.js';
import { startStandby } from '../support/standby.js';
import { createCertificateAuthority } from '../support/tls.js';

const server = useServer();
const schema = `${SUPPORT_DESK}; CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'`;
const agent = { read: { orders: { rows: 'id = 1' }, customers: { mask: { email: 'email' } } } };

async function everyCommand(db, adminUrl) {
  const before = await stateOf(db);
  const options = { ...(await optionsFor({ url: adminUrl }, agent)), env: {} };
  expect(sqlOf(await plan(options))).not.toEqual([]);
  expect(await apply(options)).toMatchObject({ ok: true, logins: [{ kind: 'tried' }] });
  expect(await check(options)).toMatchObject({ ok: true, roles: [{ login: { kind: 'tried' } }] });
  await detach(options);
  await disable(options);
  await enable(options);
  expect((await rotate(options)).ok).toBe(true);
  await apply(options);
  expect((await audit({ db: (await url({ ...options, kind: 'postgres' })).url })).ok).toBe(true);
  await destroy(options);
  expect(await stateOf(db)).toEqual(before);
}

test('every command works through PgBouncer in transaction mode, and leaves no session state', async () => {
  const db = await server.fixture('neon', { schema });
  const bouncer = await startPgBouncer(server, { settings: { default_pool_size: 1, server_login_retry: 0 } });
  onTestFinished(() => bouncer.stop());
  await everyCommand(db, bouncer.url(db.admin, db.name));
  const state = `SELECT name FROM pg_settings WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding', 'DateStyle', 'TimeZone', 'standard_conforming_strings')
    UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' UNION ALL SELECT name FROM pg_prepared_statements`;
  expect(
    await column(withLogin({ port: bouncer.port, user: db.admin, database: db.name }, (query) => query(state))),
  ).toEqual([]);
});

test('every command works over TLS with a private CA', async () => {
  const ca = createCertificateAuthority();
  const secure = await startServer(ca.serverOptions);
  onTestFinished(() => secure.stop().then(ca.remove));
  const db = await secure.fixture('neon', { schema });
  await everyCommand(db, `${db.url.replace('127.0.0.1', 'localhost')}?sslmode=verify-full&sslrootcert=${ca.rootCert}`);
});

test('a standby is fine for plan, check and audit, and refused for changes', async () => {
  const db = await server.fixture('neon', { schema });
  await applyFor(db, agent);
  const standby = await startStandby(server);
  onTestFinished(() => standby.stop());
  await standby.catchUp();
  const replica = { url: standby.url(db.admin, db.name) };
  const options = await optionsFor(replica, agent);
  expect(await check(options)).toMatchObject({ ok: true, roles: [{ login: { kind: 'tried' } }] });
  expect((await audit({ db: standby.url('agent', db.name) })).ok).toBe(true);
  expect(sqlOf(await plan(await optionsFor(replica, { read: { orders: { rows: 'id = 2' } } })))).not.toEqual([]);
  for (const command of [apply, destroy, detach, disable, enable, rotate])
    await expect(command(options)).rejects.toThrow(/standby/);
});

test('a pooler is left with no connection to the other databases, so they can be copied and dropped', async () => {
  const db = await server.fixture('neon', { schema });
  const bouncer = await startPgBouncer(server, { users: { [db.admin]: PASSWORD } });
  onTestFinished(() => bouncer.stop());
  const { findings } = await plan(await optionsFor({ url: bouncer.url(db.admin, db.name) }));
  expect(findings.filter((each) => each.class === 'undecided')).toEqual([]);
  await expect
    .poll(() => column(db.superuser(`SELECT DISTINCT datname FROM pg_stat_activity WHERE usename = '${db.admin}'`)))
    .toEqual([db.name]);
});

test("the kill switch needs only one of a pooler's client slots", async () => {
  const db = await server.fixture('neon', { schema });
  await applyFor(db);
  const bouncer = await startPgBouncer(server, { settings: { max_client_conn: 1 } });
  onTestFinished(() => bouncer.stop());
  expect((await disable({ db: bouncer.url(db.admin, db.name), role: 'agent' })).roles[0].changed).toBe(true);
});

import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { parseAddress } from '../../src/connection/address.js';
import { connect } from '../../src/connection/connect.js';
import { loginAs } from '../../src/connection/login.js';
import { scramVerifier } from '../../src/connection/scram.js';
import { startPgBouncer } from '../support/pgbouncer.js';
import { type Fixture, PASSWORD, useServer } from '../support/postgres.js';
import { startRelay } from '../support/relay.js';
import { createCertificateAuthority } from '../support/tls.js';

const server = useServer();
const ca = createCertificateAuthority();
afterAll(ca.remove);
let db: Fixture;
beforeEach(async () => {
  db = await server.fixture('plain');
});

async function pooler(options = {}) {
  const bouncer = await startPgBouncer(server, options);
  onTestFinished(bouncer.stop);
  return bouncer;
}

const candidates = (target, ...passwords) =>
  passwords.map((password) => parseAddress(target.url(db.app, db.name, password)));

async function acceptedPassword(addresses, options = {}) {
  const { session, address } = await loginAs(addresses, options);
  await session.close();
  return address.password;
}

test.each([
  ['in the clear', undefined],
  ['over TLS', ca.server],
])('through PgBouncer %s, a new role logs in, runs and cancels', async (_how, tls) => {
  const bouncer = await pooler({ tls });
  await db.as(db.admin, `CREATE ROLE late LOGIN PASSWORD '${await scramVerifier('pw')}'`);
  vi.stubEnv('PGOPTIONS', '-c work_mem=77');
  const session = await connect(
    parseAddress(`${bouncer.url('late', db.name, 'pw')}?pgbouncer=true&options=-c%20jit%3Doff`),
  );
  onTestFinished(() => session.close());
  expect(session.version).toBe(server.version);
  await expect(session.run(['SELECT pg_sleep(600)'], { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
    code: '57014',
  });
  expect(await session.run(['SELECT user'])).toEqual([[{ user: 'late' }]]);
});

test('each password is tried in turn, directly and through the pooler', async () => {
  for (const target of [server, await pooler()]) {
    expect(await acceptedPassword(candidates(target, 'stale', PASSWORD))).toBe(PASSWORD);
    await expect(loginAs(candidates(target, 'a', 'b'))).rejects.toMatchObject({ wrongPassword: true });
  }
  await expect(loginAs([])).rejects.toThrow('agentrole rotate');
});

test('a fresh password is retried until the pooler drops the old one, which it would still accept', async () => {
  const bouncer = await pooler({ users: { app: PASSWORD } });
  await db.superuser("ALTER ROLE app PASSWORD 'rotated'");
  const accepted = acceptedPassword(candidates(bouncer, 'rotated', PASSWORD), { fresh: true, retryDelay: 1000 });
  await expect.poll(bouncer.log).toContain('authentication failed');
  bouncer.setUsers({ app: 'rotated' });
  expect(await accepted).toBe('rotated');
});

test('a pooler that keeps the old password does not make it look current', async () => {
  const bouncer = await pooler({ users: { app: PASSWORD } });
  const login = loginAs(candidates(bouncer, 'rotated', PASSWORD), { fresh: true, retryDelay: 1 });
  await expect(login).rejects.toMatchObject({ wrongPassword: true });
  expect(bouncer.log().match(/login attempt/g)).toHaveLength(4);
});

test('Postgres itself is asked once, and a failure that is not about the password ends the search', async () => {
  const relay = await startRelay(server);
  onTestFinished(relay.stop);
  const through = (...passwords) =>
    candidates(server, ...passwords).map((address) => ({ ...address, port: relay.port }));
  await expect(loginAs(through('wrong'), { fresh: true })).rejects.toMatchObject({ code: '28P01' });
  await db.superuser('ALTER ROLE app NOLOGIN');
  await expect(loginAs(through(PASSWORD, 'other'))).rejects.toMatchObject({ code: '28000' });
  expect(relay.totals().connections).toBe(2);
});

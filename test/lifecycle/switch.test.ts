import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { apply, disable, enable, rotate, url } from '../../src/index.js';
import { applyFor, asAgent, checkFor, hold, optionsFor, outcome, stateOf } from '../support/agent.js';
import { PASSWORD, SUPPORT_DESK, useServer } from '../support/postgres.js';

const server = useServer();

async function applied(kind = 'plain') {
  const db = await server.fixture(kind, { schema: SUPPORT_DESK });
  await applyFor(db);
  return db;
}

test.each(['plain', 'rds', 'supabase'])(
  'on %s, disable ends sessions and logins until enable, and no apply undoes it',
  async (kind) => {
    const db = await applied(kind);
    const before = await stateOf(db);
    const session = await hold(db.urlOf('agent'));
    expect((await disable(await optionsFor(db))).roles).toEqual([{ name: 'agent', changed: true, sessionsEnded: 1 }]);
    expect(await outcome(session.query('SELECT 1'))).not.toBe('ok');
    await applyFor(db, { read: ['products'] });
    await applyFor(db);
    expect(await outcome(asAgent(db, 'SELECT 1'))).toBe('28000');
    expect((await checkFor(db)).ok).toBe(true);
    await enable(await optionsFor(db));
    expect(await outcome(asAgent(db, 'SELECT id FROM orders'))).toBe('ok');
    expect(await stateOf(db)).toEqual(before);
  },
);

test('nothing that the agent holds keeps disable from working, nor does a broken policy file', async () => {
  const db = await applied();
  const cwd = process.env.AGENTROLE_CONFIG_DIR;
  writeFileSync(join(cwd, 'agentrole.yaml'), 'roles: [');
  const begin = 'BEGIN READ WRITE;';
  await hold(
    db.urlOf('agent'),
    `${begin} SELECT pg_advisory_lock(1634166126, 1919904869); SELECT id FROM orders; ALTER ROLE agent PASSWORD 'mine'`,
  );
  await hold(
    db.urlOf('agent'),
    `${begin} ALTER ROLE agent RESET ALL ${server.version === 14 ? '; GRANT agent TO admin' : ''}`,
  );
  expect((await disable({ db: db.url, role: 'agent', cwd })).roles[0].sessionsEnded).toBe(2);
  await enable({ db: db.url, role: 'agent', cwd });
  expect(await outcome(asAgent(db, 'SELECT 1'))).toBe('ok');
});

test('a role that is not ours is never switched', async () => {
  const db = await applied();
  await expect(disable({ db: db.url, role: 'app' })).rejects.toThrow(/manages no role app.*agent/);
  await expect(rotate({ db: db.url, role: 'app' })).rejects.toThrow(/manages no role app/);
  await expect(disable({ db: db.urlOf('app'), role: 'agent' })).rejects.toThrow(/app may not alter agent/);
});

test('rotate replaces a generated password, even one that the agent changed', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const options = { ...(await optionsFor(db)), env: {}, kind: 'postgres' };
  const current = async () => new URL((await url(options)).url).password;
  await apply(options);
  const first = await current();
  await db.as('agent', "BEGIN READ WRITE; ALTER ROLE agent PASSWORD 'mine'; COMMIT", first);
  await expect(current()).rejects.toThrow(/no longer works.*rotate/);
  const result = await rotate(options);
  expect(result).toMatchObject({ ok: true, roles: [{ login: true }] });
  expect(result.notes.join()).toMatch(/locked out/);
  expect(await outcome(db.as('agent', 'SELECT 1', 'mine'))).toBe('28P01');
  expect(await outcome(db.as('agent', 'SELECT 1', await current()))).toBe('ok');
});

test('rotate fails if its source gives the current password, also while the role is disabled', async () => {
  const db = await applied();
  const options = await optionsFor(db);
  await expect(rotate(options)).rejects.toThrow(/AGENTROLE_PASSWORD_AGENT gives agent's current password/);
  await disable(options);
  await expect(rotate(options)).rejects.toThrow(/current password/);
  await rotate({ ...options, env: { AGENTROLE_PASSWORD: 'another-password' } });
  await enable(options);
  expect([
    await outcome(db.as('agent', '', PASSWORD)),
    await outcome(db.as('agent', 'SELECT 1', 'another-password')),
  ]).toEqual(['28P01', 'ok']);
});

test('disable stops the roles that it can, and fails for one whose comment was overwritten', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const top = { roles: { agent: { read: ['products'] }, second: { read: ['products'] } } };
  await applyFor(db, undefined, top);
  await db.superuser("COMMENT ON ROLE second IS 'the reporting bot'");
  await expect(disable(await optionsFor(db, undefined, top))).rejects.toThrow(
    /second is NOT disabled.*\nagent is disabled/,
  );
  expect(await outcome(asAgent(db, 'SELECT 1'))).toBe('28000');
  await expect(disable({ db: db.url, role: 'second' })).rejects.toThrow('ALTER ROLE second NOLOGIN');
});

test("rotate does not give a role that the file lacks the password of the file's own", async () => {
  const db = await applied();
  const other = await optionsFor(db, undefined, { roles: { second: { read: ['products'] } } });
  const { plan } = await apply(other);
  expect(plan.notes.join()).toContain('left alone: agent');
  await expect(rotate({ ...other, role: 'agent', env: { AGENTROLE_PASSWORD: 'for-second' } })).rejects.toThrow(
    'Set AGENTROLE_PASSWORD_AGENT',
  );
});

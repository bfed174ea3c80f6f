import { expect, test } from 'vitest';
import { check } from '../../src/index.js';
import { applyFor, checkFor, hold, idsOf, optionsFor } from '../support/agent.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';

const server = useServer();
const agent = { read: { customers: null, products: null, orders: { rows: "region IN ('EU') and total > 1.50" } } };

async function applied() {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  await applyFor(db, agent);
  return db;
}

test('an unchanged database passes, for any role that asks, and reads and writes were tried', async () => {
  const db = await applied();
  await db.as(
    db.owner,
    'ALTER TABLE orders RENAME TO o; ALTER TABLE o RENAME TO orders; ALTER TABLE orders ALTER status TYPE varchar',
  );
  const { ok, roles } = await checkFor({ url: db.urlOf('app') }, agent);
  expect(ok).toBe(true);
  expect(roles[0].login).toMatchObject({
    kind: 'tried',
    trial: { tables: 6, writes: 18, inconclusive: 0, failures: [] },
  });
});

test('without the password it says that nothing was tried', async () => {
  const db = await applied();
  const { ok, roles } = await check({ ...(await optionsFor(db, agent)), env: {} });
  expect([ok, roles[0].login.kind]).toEqual([true, 'skipped']);
});

test('a role that does not exist is drift', async () => {
  const { ok, roles } = await checkFor(await server.fixture('neon', { schema: SUPPORT_DESK }), agent);
  expect([ok, roles[0].drift]).toMatchObject([false, [{ message: 'The role does not exist.' }]]);
});

test.each([
  ['GRANT SELECT (password_hash) ON customers TO agent', 'wider'],
  ['GRANT SELECT ON products TO agent', 'wider'],
  ['GRANT pg_monitor TO agent', 'wider'],
  ['ALTER ROLE agent BYPASSRLS', 'wider'],
  ['ALTER POLICY "~agentrole:agent:rows" ON orders USING (true)', 'wider'],
  [`ALTER POLICY "~agentrole:agent:rows" ON orders USING (region IN ('EU') and total > 1.49)`, 'wider'],
  ['ALTER POLICY "~agentrole:agent:rows" ON orders TO app', 'wider'],
  ['DROP POLICY "~agentrole:agent:rows" ON orders', 'wider'],
  ['DROP POLICY "~agentrole:agent:no_delete" ON orders', 'wider'],
  ['ALTER TABLE orders DISABLE ROW LEVEL SECURITY', 'wider'],
  ['REVOKE SELECT (name) ON products FROM agent', 'narrower'],
  ['ALTER TABLE products ADD colour text', 'narrower'],
  ['DROP POLICY "~agentrole:agent:read" ON orders', 'narrower'],
  ['ALTER ROLE agent NOLOGIN', 'narrower'],
  ['ALTER ROLE agent RESET statement_timeout', 'other'],
])('%s is drift: %s', async (sql, kind) => {
  const db = await applied();
  await db.superuser(sql);
  const { ok, roles } = await checkFor(db, agent);
  expect([ok, [...new Set(roles[0].drift.map((drift) => drift.kind))]]).toEqual([false, [kind]]);
  await applyFor({ url: db.urlOf('cluster_admin') }, agent);
  expect((await checkFor(db, agent)).ok).toBe(true);
});

test('a new definer function is an open route, and a dropped table is drift', async () => {
  const db = await applied();
  await db.as(db.owner, "CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'");
  const report = await checkFor(db, agent);
  expect([report.ok, idsOf(report.roles[0])]).toEqual([false, ['definer-function:public.f()']]);
  await db.as(db.owner, 'DROP FUNCTION f; DROP TABLE orders');
  expect(await checkFor(db, agent)).toMatchObject({ ok: false, warnings: [{ drift: true }] });
});

test('a write that is allowed is reported as tried, yet changes nothing and fires no trigger', async () => {
  const db = await applied();
  await db.as(
    db.owner,
    `GRANT ALL ON ticket_replies TO PUBLIC; CREATE SEQUENCE fired; GRANT ALL ON fired TO PUBLIC;
    CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('fired'); RETURN NULL; END $$;
    CREATE TRIGGER fire BEFORE INSERT OR UPDATE OR DELETE ON ticket_replies EXECUTE FUNCTION fire()`,
  );
  const before = await db.dump(db.owner, '--data-only');
  const { login } = (await checkFor(db, agent)).roles[0];
  expect(login.trial.failures.map(({ sql }) => sql.replace('EXPLAIN ', '').split(' ')[0])).toEqual([
    'SELECT',
    'INSERT',
    'UPDATE',
    'DELETE',
  ]);
  expect(await db.dump(db.owner, '--data-only')).toBe(before);
});

test('a locked table is inconclusive, not waited for', async () => {
  const db = await applied();
  await hold(db.url, 'BEGIN; LOCK orders, products');
  const { ok, roles } = await checkFor(db, agent);
  expect(ok).toBe(true);
  expect(roles[0].login.trial.inconclusive).toBe(8);
});

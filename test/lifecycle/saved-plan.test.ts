import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { apply, disable, plan, planScript, rotate } from '../../src/index.js';
import { applyFor, asAgent, env, manyTables, optionsFor, planFor, sqlOf } from '../support/agent.js';
import { PASSWORD, SUPPORT_DESK, useServer } from '../support/postgres.js';

const server = useServer();

const POLICY = "version: 1\nroles:\n  agent:\n    read:\n      public.*:\n      orders: { rows: region = 'EU' }\n";

async function saved() {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  const cwd = process.env.AGENTROLE_CONFIG_DIR;
  writeFileSync(join(cwd, 'prod.yaml'), POLICY);
  await plan({ db: db.url, cwd, config: 'prod.yaml', out: 'saved.json' });
  return { db, cwd, file: join(cwd, 'saved.json'), run: () => apply({ db: db.url, cwd, env, plan: 'saved.json' }) };
}

test('a saved plan applies once, whatever else has happened that it does not rely on', async () => {
  const { db, cwd, run } = await saved();
  await db.as(
    db.owner,
    "CREATE SCHEMA other; CREATE TABLE other.t (); INSERT INTO products (name, price) VALUES ('x', 1)",
  );
  writeFileSync(join(cwd, 'prod.yaml'), `# A comment moves every line.\n${POLICY}`);
  expect((await run()).outcome).toBe('done');
  expect(await asAgent(db, 'SELECT id FROM orders')).toHaveLength(3);
  await expect(run()).rejects.toThrow(/no longer holds/);
});

test.each([
  'ALTER TABLE products ADD colour text',
  "CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'",
  'DROP TABLE ticket_replies; CREATE TABLE ticket_replies (id int, ticket_id int, body text)',
])('it is refused after %s', async (sql) => {
  const { db, run } = await saved();
  await db.as(db.owner, sql);
  await expect(run()).rejects.toThrow(/the database has changed/);
  expect(await db.superuser("SELECT FROM pg_roles WHERE rolname = 'agent'")).toEqual([]);
});

test('it is refused after a change to the policy or to the file, whose SQL never runs', async () => {
  const { cwd, file, run } = await saved();
  const text = readFileSync(file, 'utf8');
  writeFileSync(file, text.replace('"statements": [', '"statements": ["DROP TABLE orders CASCADE",'));
  await expect(run()).rejects.toThrow(/- DROP TABLE orders/);
  writeFileSync(file, text.replace('"version": 1', '"version": 2'));
  await expect(run()).rejects.toThrow(/newer agentrole/);
  writeFileSync(file, text.slice(0, 100));
  await expect(run()).rejects.toThrow(/not a plan/);
  writeFileSync(file, `\uFEFF${text.replaceAll('\n', '\r\n')}`);
  writeFileSync(join(cwd, 'prod.yaml'), POLICY.replace('EU', 'US'));
  await expect(run()).rejects.toThrow(/the policy has changed/);
});

test('--out never overwrites a file that is not a plan', async () => {
  const { db, cwd } = await saved();
  await expect(plan({ db: db.url, cwd, config: 'prod.yaml', out: 'prod.yaml' })).rejects.toThrow(/not a saved plan/);
  expect(readFileSync(join(cwd, 'prod.yaml'), 'utf8')).toBe(POLICY);
});

const psql = (db, input, role = db.admin) =>
  execFileSync(server.bin('psql'), ['-Xq', '-v', 'ON_ERROR_STOP=1', db.urlOf(role)], { input, stdio: 'pipe' });

test.each([
  ['one transaction', 2],
  ['batches', 150],
])('the script runs in psql as %s; rotate then sets the password, and the plan is empty', async (_, tables) => {
  const schema = `${SUPPORT_DESK}; ${manyTables(tables)}; CREATE FUNCTION f() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'`;
  const db = await server.fixture('neon', { schema });
  const policy = [
    { read: { 'public.*': null, orders: { rows: 'id = 1 -- :DBNAME' }, customers: { mask: { email: 'email' } } } },
    { rls: 'all' },
  ];
  const script = planScript(await planFor(db, ...policy));
  expect(script).toBe(planScript(await planFor(db, ...policy)));
  expect(script).not.toMatch(new RegExp(`PASSWORD '|${PASSWORD}`));
  psql(db, script);
  expect(sqlOf(await planFor(db, ...policy))).toEqual([]);
  await rotate(await optionsFor(db));
  expect(await asAgent(db, 'SELECT id FROM orders')).toEqual([{ id: 1 }]);
});

test("the script fails where a grant did nothing, and does not take over someone else's role", async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const script = planScript(await planFor(db));
  await db.superuser('ALTER TABLE products OWNER TO app; GRANT SELECT ON products TO admin');
  expect(() => psql(db, script)).toThrow(/Not so after these statements: agent reads public.products/);
  await db.as(db.admin, 'CREATE ROLE agent');
  expect(() => psql(db, script)).toThrow(/did not create it/);
});

test('the script fails where a revoke did nothing', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await applyFor(db);
  const script = planScript(await planFor(db, { read: ['public.*'], hide: ['public.customers.phone'] }));
  await db.as(db.owner, 'GRANT SELECT ON customers TO app');
  expect(() => psql(db, script, 'app')).toThrow(/Not so after these statements: agent has lost/);
});

test('running the script again does not undo disable', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const script = planScript(await planFor(db));
  psql(db, script);
  psql(db, script);
  await disable(await optionsFor(db));
  expect(() => psql(db, script)).toThrow(/has been disabled/);
});

test('the role stub for a restored dump is finished by the next apply', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await db.as(
    db.admin,
    `CREATE ROLE agent; COMMENT ON ROLE agent IS 'agentrole:1 {"state":"provisioning","databases":[]}'`,
  );
  await applyFor(db);
  expect(await asAgent(db, 'SELECT id FROM orders')).toHaveLength(5);
});

import { describe, expect, test } from 'vitest';
import { apply, destroy, plan } from '../../src/index.js';
import { applyFor, asAgent, column, DENIED, optionsFor, outcome, planFor, sqlOf, stateOf } from '../support/agent.js';
import { FIXTURE_KINDS, SUPPORT_DESK, useServer } from '../support/postgres.js';

const server = useServer();

const schema = `${SUPPORT_DESK};
  ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
  CREATE POLICY application ON orders TO app USING (true);
  CREATE TABLE payroll (id int, salary int)`;

const agent = {
  read: {
    'public.customers': null,
    'public.products': null,
    'public.tickets': { columns: ['id', 'subject'] },
    'public.orders': { rows: "region = 'EU'" },
  },
  hide: ['public.*.phone'],
};

const WRITES = [
  "INSERT INTO products (id, name, price) VALUES (9, 'x', 1)",
  "UPDATE products SET name = 'x'",
  "UPDATE orders SET status = 'x'",
  'DELETE FROM ticket_replies',
  'TRUNCATE ticket_replies',
  "SELECT nextval('products_id_seq')",
  'CREATE TABLE public.planted ()',
  'CREATE SCHEMA planted',
  'ALTER TABLE products ADD x int',
  'DROP TABLE payroll',
  'SELECT id FROM products FOR UPDATE',
];

describe.each(FIXTURE_KINDS)('on %s', (kind) => {
  test('the role reads what the policy lists and nothing else', async () => {
    const db = await server.fixture(kind, { schema, appAccess: true });
    await applyFor(db, agent);
    await db.as(db.owner, 'ALTER TABLE customers ADD nickname text; CREATE TABLE invoices (id int)');

    expect(await asAgent(db, 'SELECT name, email FROM customers')).toHaveLength(3);
    expect(await column(asAgent(db, 'SELECT id FROM orders ORDER BY id'))).toEqual([1, 2, 5]);
    for (const what of [
      'password_hash FROM customers',
      'phone FROM customers',
      'nickname FROM customers',
      'to_jsonb(c) FROM customers c',
      'body FROM tickets',
      'count(*) FROM integration_tokens',
      'count(*) FROM payroll',
      'count(*) FROM invoices',
    ]) {
      expect(await outcome(db.as(db.owner, `SELECT ${what}`)), what).toBe('ok');
      expect(await outcome(asAgent(db, `SELECT ${what}`)), what).toBe(DENIED);
    }
  });

  test('every write fails on privileges', async () => {
    const db = await server.fixture(kind, { schema, appAccess: true });
    await applyFor(db, agent);
    for (const sql of WRITES) {
      expect(await outcome(db.as(db.owner, `BEGIN; ${sql}; ROLLBACK`)), sql).toBe('ok');
      expect(await outcome(asAgent(db, sql)), sql).toBe(DENIED);
    }
  });

  test.each(['auto', 'all'])('with rls: %s nobody else notices, and destroy leaves no trace', async (rls) => {
    const db = await server.fixture(kind, { schema, appAccess: true });
    const observe = async () => ({
      data: await db.dump(db.owner, '--data-only', '--schema=public'),
      seen: await Promise.all(
        [db.owner, db.app].map((role) =>
          db.as(
            role,
            `SELECT (SELECT count(*) FROM orders) a, (SELECT count(*) FROM customers) b, count(*) FROM products`,
          ),
        ),
      ),
      updated: await db.as(db.app, 'UPDATE ticket_replies SET body = body WHERE false; SELECT count(*) FROM tickets'),
    });
    const [before, state] = [await observe(), await stateOf(db)];
    await applyFor(db, agent, { rls });
    expect(await observe()).toEqual(before);
    await destroy(await optionsFor(db));
    expect(await stateOf(db)).toEqual(state);
  });
});

test('a pattern opens a new table at the next apply, but no new secret', async () => {
  const db = await server.fixture('plain', { schema: 'CREATE TABLE users (id int)' });
  await applyFor(db);
  await db.as(
    db.owner,
    'CREATE TABLE invoices (id int); CREATE TABLE api_tokens (id int, token text); ALTER TABLE users ADD otp_secret text',
  );
  expect(sqlOf((await applyFor(db)).plan)).toEqual(['GRANT SELECT (id) ON TABLE public.invoices TO agent']);
});

test('naming a secret column under columns overrides detection, and the plan says so', async () => {
  const db = await server.fixture('plain', { schema });
  const { plan } = await applyFor(db, { read: { customers: { columns: ['id', 'password_hash'] } } });
  expect(plan.roles[0].reads[0].overridden).toEqual(['password_hash']);
  expect(await asAgent(db, 'SELECT password_hash FROM customers')).toHaveLength(3);
});

test('withhold: personal keeps back contact details', async () => {
  const db = await server.fixture('plain', { schema });
  await applyFor(db, { read: ['customers'], withhold: ['secrets', 'personal'] });
  expect(await asAgent(db, 'SELECT id, created_at FROM customers')).toHaveLength(3);
  expect(await outcome(asAgent(db, 'SELECT email FROM customers'))).toBe(DENIED);
});

test('narrowing the policy takes tables and columns away', async () => {
  const db = await server.fixture('plain', { schema });
  await applyFor(db, agent);
  const { plan } = await applyFor(db, { read: { customers: { columns: ['id'] } } });
  expect(plan.roles[0].changes.map(({ table, kind }) => `${table} ${kind}`)).toEqual([
    'public.customers changed',
    'public.orders lost',
    'public.products lost',
    'public.tickets lost',
  ]);
  expect(await outcome(asAgent(db, 'SELECT name FROM customers'))).toBe(DENIED);
  expect(await outcome(asAgent(db, 'SELECT id FROM orders'))).toBe(DENIED);
  expect(await column(db.superuser('SELECT polname FROM pg_policy'))).toEqual(['application']);
});

test('with no policy, apply creates agent_reader but never widens it', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const options = { db: db.url, cwd: process.env.AGENTROLE_CONFIG_DIR };
  await apply({ ...options, read: ['products'] });
  await expect(apply(options)).rejects.toThrow(/no policy file here.*would widen agent_reader/);
  expect((await apply({ ...options, read: ['public.*'] })).outcome).toBe('done');
  expect((await apply(options)).outcome).toBe('unchanged');
  expect((await plan(options)).roles[0].reads).toHaveLength(5);
});

test('with no policy, apply leaves alone a role that came from a file', async () => {
  const db = await server.fixture('plain', { schema: 'CREATE SCHEMA app; CREATE TABLE app.t (id int)' });
  await applyFor(db, { read: ['app.*'] });
  await expect(apply({ db: db.url, role: 'agent', cwd: process.env.AGENTROLE_CONFIG_DIR })).rejects.toThrow(
    /last applied from one/,
  );
  expect(await asAgent(db, 'SELECT id FROM app.t')).toEqual([]);
});

test('a missing name under read is a warning; a new role that reads nothing is refused', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const { warnings } = await planFor(db, { read: ['products', 'public.ticket'] });
  expect(warnings).toMatchObject([{ drift: true, message: expect.stringContaining('public.tickets') }]);
  await expect(planFor(db, { read: ['nothing.*'] })).rejects.toThrow(/would read nothing.*public\.customers/);
});

test('awkward names converge in one apply, and stay names', async () => {
  const long = 'n'.repeat(63);
  const names = [
    'Mixed Case',
    'select',
    'a"b',
    "it's",
    'x$$y',
    'back\\slash',
    'line\nbreak; DROP TABLE t',
    '日本語',
    '%s %I',
    '##[error]',
    long,
  ];
  const quote = (name) => `"${name.replaceAll('"', '""')}"`;
  const tables = names.map(quote).map(
    (name) => `CREATE TABLE ${name} (${name} int, note text); INSERT INTO ${name} VALUES (1, 'a'), (2, 'b');
      CREATE FUNCTION ${name}(${name}) RETURNS int LANGUAGE sql SECURITY DEFINER RETURN 1;`,
  );
  const db = await server.fixture('neon', { schema: `CREATE SCHEMA empty; ${tables.join('')}` });
  await db.superuser(`CREATE ROLE "odd,=/""{role}\\" LOGIN`);
  const before = await stateOf(db);
  const role = `${'r'.repeat(60)}"'$`;
  const roles = {
    agent: { read: { 'public.*': { rows: "note = 'a' -- $$ only these" }, 'empty.*': null } },
    [role]: { read: { 'public.*': { mask: { note: 'redact' } } } },
  };
  const options = await optionsFor(db, undefined, { roles });
  await applyFor(db, undefined, { roles });
  for (const name of names.map(quote)) expect(await column(asAgent(db, `SELECT ${name} FROM ${name}`))).toEqual([1]);
  await destroy(options);
  expect(await stateOf(db)).toEqual(before);
});

test('a table dropped and recreated converges', async () => {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  await applyFor(db, { read: ['ticket_replies'] }, { rls: 'all' });
  await db.as(db.owner, 'DROP TABLE ticket_replies; CREATE TABLE ticket_replies AS SELECT 1 AS id');
  await applyFor(db, { read: ['ticket_replies'] }, { rls: 'all' });
  expect(await asAgent(db, 'SELECT id FROM ticket_replies')).toEqual([{ id: 1 }]);
  expect(await db.superuser('SELECT change FROM agentrole.ledger')).toHaveLength(2);
});

describe('a citext column', () => {
  const setUp = async (more = '') => {
    const db = await server.fixture('supabase');
    await db.superuser(`CREATE EXTENSION citext SCHEMA extensions; ${more}`);
    await db.as(db.owner, "CREATE TABLE people (email citext); INSERT INTO people VALUES ('ann@example.com')");
    return db;
  };

  test('compares for the role as it does for the owner', async () => {
    const db = await setUp();
    await applyFor(db);
    expect(await asAgent(db, "SELECT 1 FROM people WHERE email = 'ANN@example.com'")).toHaveLength(1);
  });

  test('is named in the plan where its schema would open a route', async () => {
    const db = await setUp('CREATE EXTENSION dblink SCHEMA extensions');
    const { plan } = await applyFor(db);
    expect(plan.notes.join()).toMatch(/no USAGE on schema extensions.*extension:dblink.*public\.people\.email/);
    expect(await outcome(asAgent(db, 'SELECT extensions.dblink_get_connections()'))).toBe(DENIED);
  });
});

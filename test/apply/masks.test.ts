import { expect, test } from 'vitest';
import { detach } from '../../src/index.js';
import { applyFor, asAgent, checkFor, column, DENIED, idsOf, optionsFor, outcome, planFor } from '../support/agent.js';
import { useServer } from '../support/postgres.js';

const server = useServer();

const schema = `CREATE TABLE people (id int PRIMARY KEY, email text, card text, note text, city text, team text);
  INSERT INTO people VALUES (1, 'first@example.com', '4242424242424242', 'classified', 'Lisbon', 'a'),
    (2, 'x@example.com', '1234', NULL, NULL, 'a'), (3, 'not an address', NULL, 'classified', 'Classified', 'b');
  CREATE INDEX ON people (email); ANALYZE people`;
const mask = { email: 'email', card: 'last4', note: 'redact', city: { sql: 'left(city, 1)' } };
const agent = { read: { people: { mask, rows: "team = 'a'" } } };

test('the role sees masked values through a view, and not the table', async () => {
  const db = await server.fixture('plain', { schema, appAccess: true });
  await applyFor(db, agent);
  expect(await asAgent(db, 'SELECT * FROM people ORDER BY id')).toEqual([
    { id: 1, email: 'f***@example.com', card: '****4242', note: '[redacted]', city: 'L', team: 'a' },
    { id: 2, email: '***', card: '****', note: null, city: null, team: 'a' },
  ]);
  expect(await outcome(asAgent(db, 'SELECT id FROM public.people'))).toBe(DENIED);
  expect(await db.as('app', 'SELECT email FROM people')).toHaveLength(3);
  expect((await checkFor(db, agent)).ok).toBe(true);
});

test('no predicate, error or EXPLAIN gives a value away', async () => {
  const db = await server.fixture('plain', { schema });
  await applyFor(db, agent);
  expect(await asAgent(db, "SELECT id FROM people WHERE email = 'first@example.com' OR note LIKE 'c%'")).toEqual([]);
  const spy = `CREATE FUNCTION pg_temp.spy(text) RETURNS boolean COST 0.0001 LANGUAGE plpgsql AS $$
    BEGIN IF $1 <> 'a' THEN RAISE '%', $1; END IF; RETURN true; END $$`;
  expect(await asAgent(db, `${spy}; SELECT id FROM people WHERE pg_temp.spy(team)`)).toHaveLength(2);
  const said = await Promise.all(
    [
      'SELECT email::int FROM people',
      'SELECT id FROM people WHERE note::int = 1',
      'SELECT id FROM people WHERE card::boolean',
      `${spy}; SELECT id FROM people WHERE pg_temp.spy(email)`,
      "EXPLAIN (ANALYZE, VERBOSE) SELECT * FROM people WHERE email > 'f'",
      "SELECT * FROM pg_stats WHERE tablename = 'people'",
    ].map((sql) => asAgent(db, sql).then(JSON.stringify, (error) => error.message)),
  );
  expect(said.join()).not.toMatch(/first@|classified|42424242|Lisbon/i);
  const guess = (email) =>
    column(
      asAgent(
        db,
        `EXPLAIN (ANALYZE, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT id FROM people WHERE email = '${email}'`,
      ),
    );
  expect((await guess('first@example.com')).join().replace('first', 'other')).toBe(
    (await guess('other@example.com')).join(),
  );
});

test('a mask that could quote its input, be steered, or show a withheld column is refused', async () => {
  const db = await server.fixture('plain', { schema });
  const masked = (sql) => ({ read: { people: { mask: { card: { sql } } } }, hide: ['public.people.note'] });
  expect(idsOf(await planFor(db, masked('card::bigint % 100')))).toEqual(['mask:public.people']);
  expect(idsOf(await planFor(db, masked("CASE WHEN current_setting('x.y') = '' THEN card END")))).toEqual([
    'mask:public.people',
  ]);
  await expect(planFor(db, masked('note'))).rejects.toThrow(/uses note, which is withheld/);
  await expect(planFor(db, masked('left(crad, 1)'))).rejects.toThrow(/column "crad" does not exist/);
});

test('the view gives other roles nothing', async () => {
  const db = await server.fixture('plain', {
    schema: `${schema}; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO app; ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO app`,
  });
  await applyFor(db, agent);
  expect(await outcome(db.as('app', 'TABLE agent.people'))).toBe(DENIED);
  expect(await outcome(db.as('app', 'CREATE TABLE agent.planted ()'))).toBe(DENIED);
  await db.superuser('GRANT pg_read_all_data, pg_write_all_data TO app');
  expect(await db.as('app', 'TABLE agent.people')).toEqual([]);
  expect(await outcome(db.as('app', 'INSERT INTO agent.people (id) VALUES (9)'))).toBe('55000');
  expect(await db.dump('app')).toContain('first@example.com');
});

test("row security that applies to the view's owner blocks", async () => {
  const db = await server.fixture('plain', {
    schema: `${schema}; ALTER TABLE people ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY`,
  });
  expect(idsOf(await planFor(db, agent))).toEqual(['view-owner:public.people']);
});

test('two masked tables of one name get a view each, and unmasking removes the schema', async () => {
  const db = await server.fixture('plain', {
    schema: `${schema}; CREATE SCHEMA hr; CREATE TABLE hr.people AS SELECT 'x' AS note`,
  });
  await applyFor(db, { read: { '*.people': { mask: { note: 'redact' } } } });
  expect(await asAgent(db, 'TABLE "hr.people"')).toEqual([{ note: '[redacted]' }]);
  expect(await asAgent(db, 'TABLE people')).toHaveLength(3);
  await applyFor(db, { read: ['public.people'] });
  expect(await column(asAgent(db, 'SELECT note FROM people WHERE id = 1'))).toEqual(['classified']);
  expect(await db.superuser("SELECT FROM pg_namespace WHERE nspname = 'agent'")).toEqual([]);
});

test('an edited view is drift, and apply puts it back', async () => {
  const db = await server.fixture('plain', { schema });
  await applyFor(db, agent);
  await db.as(db.owner, 'CREATE OR REPLACE VIEW agent.people WITH (security_barrier) AS TABLE public.people');
  const [role] = (await checkFor(db, agent)).roles;
  expect(role.drift).toMatchObject([{ kind: 'wider', message: expect.stringContaining('agent.people') }]);
  expect(idsOf(role)).toEqual(['edited-filter:agent.people']);
  await applyFor(db, agent);
  expect(await asAgent(db, 'TABLE people')).toHaveLength(2);
});

test('detach, migrate, apply works and exposes nothing in between', async () => {
  const db = await server.fixture('neon', {
    schema: `${schema}; CREATE TABLE orders AS SELECT 1 AS region UNION SELECT 2; CREATE TABLE plain (id int)`,
  });
  const before = { read: { ...agent.read, orders: { rows: 'region = 1' }, plain: null } };
  await applyFor(db, before);
  const migration = 'ALTER TABLE people DROP card; ALTER TABLE orders ALTER region TYPE bigint';
  expect(await outcome(db.as(db.owner, migration))).toBe('2BP01');
  await detach(await optionsFor(db));
  await db.as(db.owner, migration);
  for (const table of ['people', 'orders']) expect(await outcome(asAgent(db, `SELECT FROM ${table}`))).toBe(DENIED);
  expect(await outcome(asAgent(db, 'SELECT id FROM plain'))).toBe('ok');
  await applyFor(db, { read: { ...before.read, people: { mask: { email: 'email' } } } });
  expect(await asAgent(db, 'TABLE orders')).toEqual([{ region: '1' }]);
});

test.each([
  ['extract(year FROM date(note))', true],
  ['left(born::text, 4)', true],
  ["'' || born", true],
  ['seen::date', true],
  ["date_trunc('month', seen)", true],
  ['extract(year FROM born)', false],
  ["to_char(born, 'YYYY')", false],
  ["(seen AT TIME ZONE 'UTC')::date", false],
])('the mask %s blocks: %s', async (sql, blocks) => {
  const db = await server.fixture('plain', {
    schema: 'CREATE TABLE d (x int, note text, born date, seen timestamptz)',
  });
  expect(idsOf(await planFor(db, { read: { d: { mask: { x: { sql } } } } }))).toEqual(blocks ? ['mask:public.d'] : []);
});

test("a mask applies where PUBLIC's default privileges are closed in the same plan, and shadows no other table", async () => {
  const more = 'ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC';
  const db = await server.fixture('plain', {
    schema: `${schema}; CREATE SCHEMA crm; CREATE TABLE crm.people (note text); ${more}`,
  });
  await applyFor(db, { read: { 'public.people': null, 'crm.people': { mask: { note: 'redact' } } } });
  expect(await asAgent(db, 'SELECT id FROM people')).toHaveLength(3);
  expect(await column(db.superuser(`SELECT has_table_privilege('app', 'agent."crm.people"', 'SELECT')`))).toEqual([
    false,
  ]);
});

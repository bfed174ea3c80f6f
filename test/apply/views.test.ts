import { describe, expect, test } from 'vitest';
import { audit, url } from '../../src/index.js';
import { accept, applyFor, asAgent, column, DENIED, idsOf, outcome, planFor } from '../support/agent.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';

const server = useServer();
const skippedOf = (planned) => Object.fromEntries(planned.roles[0].skipped.map(({ table, reason }) => [table, reason]));
const readsOf = (planned) => planned.roles[0].reads.map(({ table }) => table);

const VIEWS = `${SUPPORT_DESK};
  CREATE FUNCTION peek() RETURNS text LANGUAGE sql SECURITY DEFINER RETURN (SELECT max(token) FROM integration_tokens);
  CREATE FUNCTION wrapped() RETURNS text LANGUAGE sql RETURN peek();
  CREATE VIEW harmless AS SELECT id, upper(name) AS name FROM customers;
  CREATE VIEW stacked AS SELECT count(*) FROM harmless;
  CREATE VIEW renamed AS SELECT password_hash AS p FROM customers;
  CREATE VIEW above_renamed AS SELECT p AS q FROM renamed;
  CREATE VIEW whole_row AS SELECT id, to_jsonb(c) AS doc FROM customers c;
  CREATE VIEW in_filter AS SELECT id FROM customers WHERE password_hash LIKE 'a%';
  CREATE VIEW in_subquery AS WITH t AS (SELECT (SELECT max(phone) FROM customers) AS x) SELECT x FROM t;
  CREATE VIEW counted AS SELECT count(*) FROM integration_tokens;
  CREATE VIEW all_orders AS SELECT id FROM orders;
  CREATE VIEW calling AS SELECT wrapped();
  CREATE MATERIALIZED VIEW snapshot AS SELECT id FROM products`;
const policy = (more = {}) => ({
  read: { 'public.*': null, orders: { rows: "region = 'EU'" }, ...more },
  hide: ['public.customers.phone'],
});

test('a pattern takes only the views that show nothing withheld', async () => {
  const db = await server.fixture('neon', { schema: VIEWS });
  await db.superuser(
    'CREATE VIEW hashes AS SELECT rolpassword AS h FROM pg_authid; GRANT SELECT ON hashes TO neondb_owner WITH GRANT OPTION',
  );
  const { plan } = await applyFor(db, policy());
  expect(skippedOf(plan)).toEqual({
    'public.above_renamed': expect.any(String),
    'public.all_orders': 'would show every row of public.orders',
    'public.calling': 'calls public.peek(), which is SECURITY DEFINER',
    'public.counted': 'reads public.integration_tokens, which the role cannot',
    'public.hashes': 'reads pg_catalog.pg_authid, which the role cannot',
    'public.in_filter': expect.stringContaining('password_hash'),
    'public.in_subquery': expect.stringContaining('phone'),
    'public.integration_tokens': expect.any(String),
    'public.renamed': expect.stringContaining('password_hash'),
    'public.snapshot': expect.stringContaining('materialized view'),
    'public.whole_row': expect.stringContaining('phone'),
  });
  expect(await column(asAgent(db, 'SELECT count FROM stacked'))).toEqual(['3']);
  expect(await outcome(asAgent(db, 'SELECT p FROM renamed'))).toBe(DENIED);
});

test('a named view is published, unless it uses something hidden or secret', async () => {
  const db = await server.fixture('neon', { schema: VIEWS });
  const named = policy({
    above_renamed: null,
    in_subquery: null,
    all_orders: null,
    snapshot: { rows: 'id = 1' },
    calling: null,
  });
  const blocking = [
    'definer-function:public.peek()',
    'view-exposes:public.above_renamed',
    'view-exposes:public.in_subquery',
  ];
  expect(idsOf(await planFor(db, named))).toEqual(blocking);
  await applyFor(db, named, accept(...blocking));
  expect(await asAgent(db, 'SELECT id FROM all_orders')).toHaveLength(5);
  expect(await asAgent(db, 'SELECT id FROM snapshot')).toHaveLength(1);
  expect(await asAgent(db, 'SELECT wrapped FROM calling')).toHaveLength(1);
});

test('a view that is redefined to leak is taken away at the next apply', async () => {
  const db = await server.fixture('neon', { schema: VIEWS });
  await applyFor(db, policy());
  await db.as(db.owner, 'CREATE OR REPLACE VIEW harmless AS SELECT id, password_hash AS name FROM customers');
  await applyFor(db, policy());
  expect(await outcome(asAgent(db, 'SELECT name FROM harmless'))).toBe(DENIED);
});

test("a security_invoker view keeps the role's filter", async ({ skip }) => {
  skip(server.version < 15, 'security_invoker came with 15');
  const db = await server.fixture('neon', { schema: `${VIEWS}; ALTER VIEW all_orders SET (security_invoker = on)` });
  await applyFor(db, policy());
  expect(await asAgent(db, 'SELECT id FROM all_orders')).toHaveLength(3);
});

describe('partitions and inheritance', () => {
  const schema = `CREATE TABLE events (day int, note text, ip text) PARTITION BY RANGE (day);
    CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (0) TO (10);
    CREATE TABLE events_new PARTITION OF events DEFAULT;
    INSERT INTO events VALUES (1), (20);
    CREATE TABLE people (id int, ssn text); CREATE TABLE staff (desk int) INHERITS (people)`;

  test('only the parent is granted', async () => {
    const db = await server.fixture('neon', { schema });
    const { plan } = await applyFor(db, { read: { 'public.*': null, events: { rows: 'day > 10' } } });
    expect(readsOf(plan)).toEqual(['public.events', 'public.people', 'public.staff']);
    expect(await column(asAgent(db, 'SELECT day FROM events'))).toEqual([20]);
    expect(await outcome(asAgent(db, 'SELECT day FROM events_old'))).toBe(DENIED);
  });

  test('a parent is withheld if it would expose a hidden child', async () => {
    const db = await server.fixture('neon', { schema });
    const planned = await planFor(db, { read: ['public.*', 'events_new'], hide: ['events_old', 'staff'] });
    expect(skippedOf(planned)).toMatchObject({ 'public.events': /events_old/, 'public.people': /staff/ });
    expect(readsOf(planned)).toEqual(['public.events_new']);
  });

  test('a hidden column is hidden in the whole family', async () => {
    const db = await server.fixture('neon', { schema });
    await applyFor(db, { read: ['public.*', 'events_new'], hide: ['public.events.ip', 'public.staff.ssn'] });
    for (const what of ['ip FROM events_new', 'ssn FROM people', 'ssn FROM staff']) {
      expect(await outcome(asAgent(db, `SELECT ${what}`)), what).toBe(DENIED);
    }
  });

  test("a pattern skips a child that would show its parent's filtered rows", async () => {
    const db = await server.fixture('neon', { schema });
    expect(skippedOf(await planFor(db, { read: { 'public.*': null, people: { rows: 'id = 1' } } }))).toHaveProperty([
      'public.staff',
    ]);
  });
});

test('a generated column follows its source', async () => {
  const schema = `CREATE TABLE cards (id int, pan text, holder text, tail text GENERATED ALWAYS AS (right(pan, 8)) STORED,
    initial text GENERATED ALWAYS AS (left(holder, 1)) STORED, twice int GENERATED ALWAYS AS (id * 2) STORED)`;
  const db = await server.fixture('plain', { schema });
  const { plan } = await applyFor(db, { read: { cards: { mask: { holder: 'redact' } } }, hide: ['public.cards.pan'] });
  expect(plan.roles[0].reads[0].columns).toEqual(['id', 'holder', 'twice']);
});

test.each([
  ['a mask', { mask: { email: 'redact' } }],
  ['a condition', { rows: 'id = 1' }],
  ['fewer columns', { columns: ['id'] }],
])('a restricted parent is still withheld if its child has %s', async (_, child) => {
  const db = await server.fixture('neon', {
    schema: 'CREATE TABLE ev (id int, email text); CREATE TABLE vip () INHERITS (ev)',
  });
  const planned = await planFor(db, { read: { ev: { columns: ['id', 'email'], rows: 'id > 0' }, vip: child } });
  expect(readsOf(planned)).toEqual(['public.vip']);
});

test('listing a generated copy of a masked column does not show it', async () => {
  const db = await server.fixture('plain', {
    schema: 'CREATE TABLE u (email text, copy text GENERATED ALWAYS AS (lower(email)) STORED)',
  });
  const { roles } = await planFor(db, { read: { u: { columns: ['email', 'copy'], mask: { email: 'email' } } } });
  expect(roles[0].reads[0].withheld).toEqual([{ column: 'copy', reason: 'generated from email' }]);
});

test.each([
  ['a generated column', 'CREATE VIEW v AS SELECT copy FROM p'],
  ["a child's masked column", 'CREATE TABLE k () INHERITS (p); CREATE VIEW v AS SELECT note FROM k'],
  [
    'a function',
    'CREATE FUNCTION f() RETURNS int RETURN (SELECT max(pay) FROM p); CREATE MATERIALIZED VIEW v AS SELECT f()',
  ],
  [
    'a function that is only text',
    "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT max(pay) FROM public.p'; CREATE MATERIALIZED VIEW v AS SELECT f()",
  ],
])('a named view that gets at a withheld value through %s blocks', async (_, sql) => {
  const db = await server.fixture('plain', {
    schema: `CREATE TABLE p (note text, pay int, copy int GENERATED ALWAYS AS (pay) STORED); ${sql}`,
  });
  expect(
    idsOf(await planFor(db, { read: { v: null, p: { mask: { note: 'redact' } } }, hide: ['public.p.pay'] })),
  ).toEqual(['view-exposes:public.v']);
});

test("a table stays readable when its index inlines a function from an extension's schema", async () => {
  const db = await server.fixture('supabase');
  await db.superuser('CREATE EXTENSION unaccent SCHEMA extensions');
  await db.as(
    db.owner,
    `CREATE TABLE a (title text); CREATE FUNCTION plain(text) RETURNS text LANGUAGE sql IMMUTABLE
    AS $$ SELECT extensions.unaccent('extensions.unaccent', $1) $$; CREATE INDEX ON a (plain(title))`,
  );
  await applyFor(db);
  expect(await asAgent(db, 'SELECT title FROM a')).toEqual([]);
});

describe('a named view that filters rows', () => {
  const schema = `CREATE TABLE posts (id int, title text, version int, password_hash text);
    INSERT INTO posts VALUES (1, 'out', 1), (2, 'embargoed', 1);
    CREATE TABLE shown (id int); INSERT INTO shown VALUES (1);
    CREATE VIEW live AS SELECT id, title FROM posts WHERE id < 2;
    CREATE VIEW above AS SELECT title FROM live;
    CREATE VIEW barred WITH (security_barrier) AS SELECT title FROM live`;
  const pry = (db, view) =>
    asAgent(
      db,
      `CREATE FUNCTION pg_temp.pry(text) RETURNS boolean LANGUAGE plpgsql COST 0.0001
        AS $$ BEGIN IF $1 <> 'out' THEN RAISE '%', $1; END IF; RETURN true; END $$;
      SELECT title FROM ${view} WHERE pg_temp.pry(title)`,
    ).then(column, (error) => error.message);

  test('blocks without a barrier, since the rows can be pried out, and its fix works', async () => {
    const db = await server.fixture('neon', { schema });
    const read = ['live', 'above', 'barred'];
    const ids = ['above', 'live'].map((name) => `view-barrier:public.${name}`);
    const { findings } = await planFor(db, { read });
    expect(idsOf({ findings }).sort()).toEqual(ids);
    await applyFor(db, { read }, accept(...ids));
    expect([await pry(db, 'live'), await pry(db, 'barred')]).toEqual(['embargoed', ['out']]);
    await db.as(db.owner, findings.flatMap(({ id, fix }) => (ids.includes(id) ? fix : [])).join(';'));
    await applyFor(db, { read });
    expect([await pry(db, 'live'), await pry(db, 'above')]).toEqual([['out'], ['out']]);
  });

  test.each([
    ['SELECT title FROM posts JOIN shown USING (id)', true],
    ['SELECT title FROM posts WHERE id = version', true],
    ['SELECT title FROM posts WHERE id IN (TABLE shown)', true],
    ['SELECT title FROM posts WHERE id IN (SELECT id FROM shown LIMIT 1)', true],
    ['SELECT title FROM (SELECT id, title, (SELECT count(*) FROM shown) AS n FROM posts) p WHERE id = 1', true],
    ['SELECT title FROM posts GROUP BY title HAVING min(id) = 1', true],
    ["SELECT title FROM posts INTERSECT SELECT 'out'", true],
    ['SELECT title FROM posts WHERE id = 1 LIMIT 5', false],
    ['SELECT title FROM posts WHERE id = 1 OFFSET 0', false],
    ['SELECT max(title) AS title FROM posts WHERE id = 1', false],
    ['SELECT (SELECT title FROM posts p WHERE p.id = s.id) FROM shown s', false],
  ])('as %s is a finding just if it leaks: %s', async (query, leaks) => {
    const db = await server.fixture('neon', { schema: `${schema}; CREATE VIEW v AS ${query}` });
    const { plan } = await applyFor(db, { read: ['v'] }, accept('view-barrier:public.v'));
    expect(idsOf(plan, 'accepted')).toEqual(leaks ? ['view-barrier:public.v'] : []);
    expect(await pry(db, 'v')).toEqual(leaks ? 'embargoed' : ['out']);
    expect(idsOf(await audit({ db: db.url, role: 'agent' }))).toEqual([]);
  });

  test.each([
    ['CREATE OR REPLACE VIEW barred AS SELECT title FROM live', 'view-barrier'],
    [
      'CREATE OR REPLACE VIEW barred WITH (security_barrier) AS SELECT password_hash AS title FROM posts',
      'view-exposes',
    ],
  ])('is refused with no policy at hand after %s', async (sql, rule) => {
    const db = await server.fixture('neon', { schema });
    await applyFor(db, { read: ['barred'] });
    const options = { db: db.url, role: 'agent' };
    await url(options);
    await db.as(db.owner, sql);
    await expect(url(options)).rejects.toThrow(`${rule}:public.barred`);
  });

  test('may use a secret where the policy withholds none, and needs each of its findings accepted', async () => {
    const db = await server.fixture('neon', {
      schema: `${schema}; CREATE VIEW v AS SELECT password_hash AS h FROM posts WHERE id = 1`,
    });
    const barrier = accept('view-barrier:public.v');
    expect(idsOf(await planFor(db, { read: ['v'] }, accept('view-exposes:public.v')))).toEqual([
      'view-barrier:public.v',
    ]);
    await applyFor(db, { read: ['v'], withhold: [] }, barrier);
    expect((await url({ db: db.url, role: 'agent' })).kind).toBe('neon');
  });

  test('is safe behind a view of ours, which no other view then gets round', async () => {
    const db = await server.fixture('neon', { schema });
    const { plan } = await applyFor(db, { read: { live: { view: true }, 'public.ab*': null } });
    expect(skippedOf(plan)).toEqual({ 'public.above': 'would let a query past the filter of public.live' });
    expect(await pry(db, 'live')).toEqual(['out']);
  });

  test('needs no barrier where the role reads those rows anyway', async () => {
    const db = await server.fixture('neon', { schema });
    expect(idsOf(await planFor(db, { read: ['posts', 'live'] }))).toEqual([]);
  });
});

test('a pattern never takes a foreign table, and USAGE on a wrapper is a route', async () => {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  await db.superuser(`CREATE FOREIGN DATA WRAPPER stub; CREATE SERVER remote FOREIGN DATA WRAPPER stub;
    CREATE FOREIGN TABLE far (id int) SERVER remote; ALTER FOREIGN TABLE far OWNER TO ${db.owner};
    GRANT USAGE ON FOREIGN DATA WRAPPER stub TO PUBLIC`);
  const planned = await planFor(db);
  expect(skippedOf(planned)['public.far']).toBe('is a foreign table; name it to include it');
  expect(idsOf(planned)).toEqual(['foreign-wrapper:stub']);
  expect(readsOf(await planFor(db, { read: ['far'] }))).toEqual(['public.far']);
});

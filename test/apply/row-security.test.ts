import { describe, expect, test } from 'vitest';
import { audit } from '../../src/index.js';
import { accept, applyFor, asAgent, checkFor, column, idsOf, outcome, planFor, sqlOf } from '../support/agent.js';
import { useServer } from '../support/postgres.js';

const server = useServer();

const NOTES = `CREATE TABLE notes (id int PRIMARY KEY, team text); INSERT INTO notes SELECT i, CASE WHEN i <= 10 THEN 'a' ELSE 'b' END FROM generate_series(1, 30) i;`;
const GUARDED = `${NOTES} ALTER TABLE notes ENABLE ROW LEVEL SECURITY;`;
const rows = (rows) => ({ read: { notes: { rows } } });
const visible = async (db, role = 'agent') => (await db.as(role, 'SELECT id FROM notes')).length;
const switches = async (db) =>
  Object.values(
    (await db.superuser("SELECT relrowsecurity, relforcerowsecurity FROM pg_class WHERE relname = 'notes'"))[0],
  );

test('a table with row security is never silently empty', async () => {
  const schema = `${GUARDED} CREATE POLICY own ON notes TO authenticated USING (true); CREATE TABLE other (id int)`;
  const db = await server.fixture('supabase', { schema });
  expect((await planFor(db)).roles[0].skipped).toEqual([
    { table: 'public.notes', reason: expect.stringContaining('{ rows: all }') },
  ]);
  await expect(planFor(db, { read: ['notes'] })).rejects.toThrow(
    /agentrole.yaml:1:\d+ .*public.notes has row security/,
  );
  const { plan } = await applyFor(db, rows('all'));
  expect(await visible(db)).toBe(30);
  expect(plan.rowSecurity).toMatchObject({ forced: 1, heldBack: 0 });
  expect(await switches(db)).toEqual([true, true]);
});

test('FORCE is held back where it would filter the owner, until that is accepted', async () => {
  const db = await server.fixture('plain', { schema: GUARDED });
  const { plan } = await applyFor(db, rows("team = 'a'"));
  expect(plan.heldBack).toMatchObject([{ id: 'force-rls:public.notes', affected: ['admin'] }]);
  expect([await visible(db), await visible(db, db.owner)]).toEqual([10, 30]);
  expect(await db.as(db.owner, 'UPDATE notes SET team = team RETURNING id')).toHaveLength(30);
  expect(await db.dump()).toContain('30\tb');

  const forced = await applyFor(db, rows("team = 'a'"), accept('force-rls:public.notes'));
  expect(await visible(db, db.owner)).toBe(0);
  expect((await planFor(db, rows("team = 'a'"), accept('force-rls:public.notes'))).warnings).toEqual(
    forced.plan.warnings,
  );
});

test.each([
  ['a table grant', 'GRANT SELECT ON notes TO app'],
  ['a column grant', 'GRANT UPDATE (team) ON notes TO app'],
  ['pg_read_all_data', 'GRANT pg_read_all_data TO app'],
  ['a group', 'CREATE ROLE readers; GRANT readers TO app; GRANT SELECT ON notes TO readers'],
  ['PUBLIC', 'GRANT INSERT ON notes TO PUBLIC'],
])('ENABLE is held back for a role that uses the table through %s', async (_, sql) => {
  const db = await server.fixture('neon', { schema: NOTES });
  await db.superuser(sql);
  const { plan } = await applyFor(db, { read: ['notes'] }, { rls: 'all' });
  expect(plan.heldBack).toMatchObject([{ action: 'ENABLE', affected: expect.arrayContaining(['app']) }]);
  expect(await switches(db)).toEqual([false, false]);

  const blocked = await planFor(db, rows("team = 'a'"));
  expect(blocked.findings.filter(({ status }) => status === 'open')).toMatchObject([
    { id: 'enable-rls:public.notes', advice: expect.stringContaining('view: true') },
  ]);
  await applyFor(db, { read: { notes: { rows: "team = 'a'", view: true } } });
  expect(await visible(db)).toBe(10);
});

test('rls: all needs no rows where the row security is ours, and auto undoes it', async () => {
  const db = await server.fixture('neon', { schema: `${NOTES} CREATE POLICY dormant ON notes TO app USING (false)` });
  await applyFor(db, undefined, { rls: 'all' });
  expect([await switches(db), await visible(db)]).toEqual([[true, true], 30]);
  await applyFor(db);
  expect([await switches(db), await visible(db)]).toEqual([[false, false], 30]);
  expect(await db.superuser("SELECT FROM pg_namespace WHERE nspname = 'agentrole'")).toEqual([]);
});

test.each([
  ['added a policy', 'CREATE POLICY theirs ON notes TO app USING (id < 3)', /given policy theirs/],
  ['granted the table, counting on it', 'GRANT SELECT ON notes TO app', /app would see more rows/],
])('row security stays on once someone has %s', async (_, sql, note) => {
  const db = await server.fixture('neon', { schema: `${NOTES} CREATE TABLE other (id int)` });
  await applyFor(db, rows('id < 5'));
  await db.as(db.owner, sql);
  const { plan } = await applyFor(db, { read: ['other'] });
  expect(plan.notes.join()).toMatch(note);
  expect((await switches(db))[0]).toBe(true);
});

test('a condition for one role leaves another role of the policy all its rows', async () => {
  const db = await server.fixture('neon', { schema: NOTES });
  await applyFor(db, undefined, { roles: { agent: rows('id <= 2'), second: { read: ['notes'] } } });
  expect([await visible(db), await visible(db, 'second')]).toEqual([2, 30]);
});

test("a role of another policy file counts as someone else's", async () => {
  const db = await server.fixture('neon', { schema: NOTES });
  await applyFor(db, undefined, { roles: { second: { read: ['notes'] } } });
  expect((await planFor(db, rows('id <= 2'))).heldBack).toMatchObject([{ affected: ['second'] }]);
});

describe("the application's PUBLIC policies", () => {
  test("neither widen nor break the role's reads", async () => {
    const schema = `${GUARDED} CREATE TABLE members (team text);
      CREATE POLICY tenant ON notes USING (team = current_setting('app.team'));
      CREATE POLICY member ON notes USING (team IN (SELECT team FROM members))`;
    const db = await server.fixture('plain', { schema });
    await applyFor(db, rows('id <= 2'));
    expect(await visible(db)).toBe(2);
    expect(await asAgent(db, "SET app.team = 'b'; SELECT id FROM notes")).toHaveLength(2);
  });

  test('do not let a stray grant write', async () => {
    const db = await server.fixture('plain', { schema: `${GUARDED} CREATE POLICY anyone ON notes USING (true)` });
    await applyFor(db, rows('all'));
    await db.as(db.owner, 'GRANT ALL ON notes TO agent');
    expect(await asAgent(db, 'DELETE FROM notes RETURNING id')).toEqual([]);
    expect(await asAgent(db, "UPDATE notes SET team = 'x' RETURNING id")).toEqual([]);
    expect(await outcome(asAgent(db, 'INSERT INTO notes VALUES (99)'))).toBe('42501');
  });

  test.each([
    ['restrictive', 'CREATE POLICY p ON notes AS RESTRICTIVE USING (id > 100)'],
    ['self-referring', 'CREATE POLICY p ON notes USING (team IN (SELECT team FROM notes))'],
  ])('block where one is %s', async (_, sql) => {
    const db = await server.fixture('neon', { schema: `${GUARDED} ${sql}; CREATE TABLE other (id int)` });
    expect(idsOf(await planFor(db, rows('all')))).toEqual(['policy-conflict:public.notes']);
    expect((await planFor(db, { read: { 'public.*': { rows: 'all' } } })).roles[0].skipped).toMatchObject([
      { table: 'public.notes' },
    ]);
    await applyFor(db, { read: { notes: { rows: 'all', view: true } } });
    expect(await visible(db)).toBe(30);
  });
});

describe('a condition', () => {
  const schema = `${GUARDED} CREATE TABLE teams (name text, api_key text); INSERT INTO teams VALUES ('a');
    CREATE FUNCTION opaque() RETURNS text LANGUAGE sql AS $$ SELECT 'a' $$;
    CREATE FUNCTION plain() RETURNS text LANGUAGE sql RETURN 'a';
    CREATE FUNCTION sly() RETURNS text LANGUAGE sql RETURN current_setting('app.team', true);
    CREATE FUNCTION hidden(notes) RETURNS boolean LANGUAGE sql RETURN $1.team = sly();
    CREATE FUNCTION same(text, int) RETURNS boolean LANGUAGE sql RETURN $1 = sly();
    CREATE OPERATOR = (LEFTARG = text, RIGHTARG = int, FUNCTION = same);
    CREATE AGGREGATE setting(boolean) (SFUNC = current_setting, STYPE = text, INITCOND = 'app.team');
    CREATE TABLE lines (note int REFERENCES notes)`;

  test.each([
    "team = current_setting('app.team')",
    'team = auth.uid()::text',
    'team = opaque()',
    'team = sly()',
    "team = (SELECT setting FROM pg_settings WHERE name = 'application_name')",
    'team = current_schema',
    'team = (SELECT setting(true))',
    'team = (SELECT setting(true) OVER ())',
    'notes.hidden',
    '(notes).hidden',
    "team = ('app.team'::text).current_setting",
    'id < extract(day FROM current_date)',
    "now()::date > '2020-01-01'",
  ])('blocks if it is %s', async (condition) => {
    const db = await server.fixture('supabase', { schema });
    expect(idsOf(await planFor(db, rows(condition)))).toContain('condition:public.notes');
  });

  test.each([
    [{ rows: 'team = 1' }, 'condition'],
    [{ rows: 'team = 1', view: true }, 'condition'],
    [{ mask: { team: { sql: "CASE WHEN team = 1 THEN team ELSE '' END" } }, rows: 'all' }, 'mask'],
  ])('that hides a call behind an operator is caught before COMMIT: %j', async (notes, rule) => {
    const db = await server.fixture('neon', { schema });
    await expect(applyFor(db, { read: { notes } })).rejects.toThrow(
      new RegExp(`${rule}:public.notes[^]*Nothing was changed`),
    );
    expect(await db.superuser("SELECT FROM pg_roles WHERE rolname = 'agent'")).toEqual([]);
    const accepted = accept(`${rule}:public.notes`);
    await applyFor(db, { read: { notes } }, accepted);
    expect((await checkFor(db, { read: { notes } }, accepted)).ok).toBe(true);
    expect((await audit({ db: db.url, role: 'agent' })).findings).toContainEqual(
      expect.objectContaining({ id: `${rule}:public.notes`, status: 'accepted' }),
    );
  });

  test.each([false, true])(
    'whose function comes to read a setting is a route with no policy at hand (view: %s)',
    async (view) => {
      const db = await server.fixture('neon', { schema });
      await applyFor(db, { read: { notes: { rows: 'team = plain()', view } } });
      await db.as(db.owner, 'CREATE OR REPLACE FUNCTION plain() RETURNS text LANGUAGE sql RETURN sly()');
      expect(idsOf(await audit({ db: db.url, role: 'agent' }))).toEqual(['condition:public.notes']);
    },
  );

  test.each([
    ['team = plain()', 10],
    ['team IN (SELECT name FROM teams)', 10],
    ["team LIKE 'a\\%' OR id = 11", 1],
    ['true', 30],
    ['false', 0],
  ])('may be %s', async (condition, count) => {
    const db = await server.fixture('neon', { schema });
    await applyFor(db, { read: { notes: { rows: condition }, teams: null } });
    expect(await visible(db)).toBe(count);
  });

  test.each([
    ["tema = 'a'", /agentrole.yaml:1:\d+ .*column "tema" does not exist/],
    ['id', /must be type boolean/],
    ['team IN (SELECT api_key FROM teams)', /reads public.teams.api_key, which the role cannot/],
    ['id IN (SELECT note FROM lines)', /reads public.lines, which the role cannot/],
    ['id IN (SELECT id FROM notes)', /its own table/],
  ])('is refused while planning if it is %s', async (condition, message) => {
    const db = await server.fixture('neon', { schema });
    await expect(planFor(db, { read: { notes: { rows: condition }, teams: null } })).rejects.toThrow(message);
  });

  test('fails closed when its column is dropped with CASCADE', async () => {
    const db = await server.fixture('neon', { schema });
    const { plan } = await applyFor(db, { read: { notes: { rows: "team = 'a'" }, lines: null } });
    expect(plan.roles[0].reads[1].tied).toEqual(['team']);
    expect(plan.notes.join()).toMatch(/some rows of public.notes, but every row of public.lines/);
    await db.as(db.owner, 'ALTER TABLE notes DROP team CASCADE');
    expect(await visible(db)).toBe(0);
  });

  test('moves to a new column that takes the old name', async () => {
    const db = await server.fixture('neon', { schema: GUARDED });
    await applyFor(db, rows("team = 'a'"));
    await db.as(
      db.owner,
      "ALTER TABLE notes RENAME team TO old; ALTER TABLE notes ADD team text; UPDATE notes SET team = 'a' WHERE id = 1",
    );
    expect(sqlOf((await applyFor(db, rows("team = 'a'"))).plan).join()).toContain('CREATE POLICY');
    expect(await column(asAgent(db, 'SELECT id FROM notes'))).toEqual([1]);
  });
});

test('a publication of all tables blocks the ledger, which would stop its subscribers', async () => {
  const db = await server.fixture('neon', { schema: NOTES });
  await db.superuser('CREATE PUBLICATION everything FOR ALL TABLES');
  expect(idsOf(await planFor(db))).toEqual([]);
  expect(idsOf(await planFor(db, undefined, { rls: 'all' }))).toEqual(['published-ledger:everything']);
  await applyFor(db, undefined, { rls: 'all', ...accept('published-ledger:everything') });
});

test("an application's policy whose helper uses a closed schema does not break the role's reads", async () => {
  const schema = `${GUARDED} CREATE FUNCTION me() RETURNS text LANGUAGE sql STABLE AS 'SELECT auth.email()';
    CREATE POLICY tenant_isolation ON notes USING (team = me())`;
  const db = await server.fixture('supabase', { schema });
  await applyFor(db, rows('all'));
  expect(await visible(db)).toBe(30);
  await db.as(db.owner, 'ALTER POLICY tenant_isolation ON notes RENAME TO "über"');
  expect(idsOf(await planFor(db, rows('all')))).toEqual(['policy-conflict:public.notes']);
});

test.each([false, true])(
  'a condition moves to a table or function that takes the old name (view: %s)',
  async (view) => {
    const make = (team, most) =>
      `CREATE TABLE teams AS SELECT '${team}' AS name; CREATE FUNCTION most() RETURNS int RETURN ${most};`;
    const db = await server.fixture('neon', { schema: NOTES + make('a', 30) });
    const policy = {
      read: { teams: null, notes: { rows: 'team IN (SELECT name FROM teams) AND id <= most()', view } },
    };
    await applyFor(db, policy);
    await db.as(db.owner, "ALTER TABLE teams RENAME TO old; CREATE TABLE teams AS SELECT 'b' AS name");
    await applyFor(db, policy);
    expect(await visible(db)).toBe(20);
    await db.as(db.owner, 'ALTER FUNCTION most RENAME TO was; CREATE FUNCTION most() RETURNS int RETURN 12');
    await applyFor(db, policy);
    expect(await visible(db)).toBe(2);
  },
);

test('two conditions that read each other are refused', async () => {
  const db = await server.fixture('neon', { schema: `${NOTES} CREATE TABLE other (id int)` });
  const read = { notes: { rows: 'id IN (SELECT id FROM other)' }, other: { rows: 'id IN (SELECT id FROM notes)' } };
  await expect(planFor(db, { read })).rejects.toThrow(/leads back to its own table/);
});

import { expect, onTestFinished, test } from 'vitest';
import { takeSnapshot } from '../../src/catalog/take-snapshot.js';
import { Site } from '../../src/connection/site.js';
import { sampleTables } from '../../src/init/sample.js';
import { contextOf } from '../../src/plan/context.js';
import { candidates } from '../../src/plan/reads/selection.js';
import { postgres } from '../../src/providers/postgres.js';
import { DENIED, hold, manyTables } from '../support/agent.js';
import { useServer } from '../support/postgres.js';
import { project } from './support.js';

const server = useServer();

const FILLER = 'x'.repeat(24);
const JWT = `eyJ${FILLER}.eyJ${FILLER}.${FILLER}`;
const SCHEMA = `
  CREATE TABLE people (id int, a text, b varchar, c jsonb, d json, e text[], f bytea, bio text, prefs jsonb);
  INSERT INTO people VALUES (1, '$2b$10$${FILLER}', '$argon2id$v=19$m=65536,t=3,p=4$${FILLER}', '{"x": ["${JWT}"]}',
    '{"smtp": {"Password":"${FILLER}"}}', ARRAY['sk_test_${FILLER}'], 'pbkdf2_sha256$600000$${FILLER}',
    'I forgot my password: it cost $2 at https://example.com/a', '{"password": "[FILTERED]", "token_count": "1234567"}');
  CREATE VIEW renamed AS SELECT a AS z FROM people;
  CREATE TABLE events (n int, body text) PARTITION BY LIST (n);
  CREATE TABLE events_1 (body text, n int); ALTER TABLE events ATTACH PARTITION events_1 DEFAULT;
  INSERT INTO events VALUES (1, 'Bearer ${JWT}');
  CREATE TABLE late AS SELECT CASE WHEN i > 20000 THEN '${JWT}' ELSE repeat('a', 80) END AS v FROM generate_series(1, 40000) i`;

/** A session that notes what the server sends back. */
async function watched(db) {
  const site = await Site.open(db.url);
  onTestFinished(() => site.close());
  const replies = [];
  const run = async (...args) => {
    const reply = await site.session.run(...args);
    replies.push(reply);
    return reply;
  };
  return { site, replies, session: { version: site.session.version, run, close: async () => {} } };
}

test('what it finds stays withheld, and no value leaves the server', async () => {
  const db = await server.fixture('plain', { schema: SCHEMA });
  const p = project(db);
  const { session, replies } = await watched(db);
  const { sample } = await p.init({ sample: true, db: session });
  expect(sample.found.map(({ column }) => column).sort()).toEqual([
    'public.events.body',
    'public.late.v',
    ...[...'abcdef'].map((name) => `public.people.${name}`),
  ]);
  expect(JSON.stringify(replies) + p.read()).not.toContain(FILLER);
  await p.apply();
  expect(await p.tries('SELECT id, bio, prefs FROM people')).toBe('ok');
  for (const sql of ['c FROM people', 'z FROM renamed', 'body FROM events']) {
    expect(await p.tries(`SELECT ${sql}`)).toBe(DENIED);
  }
});

test('an update hides what it finds, and points out a column that the user listed', async () => {
  const p = project(await server.fixture('plain', { schema: SCHEMA }));
  await p.init();
  p.edit((text) => text.replace('public.events:', 'public.events: { columns: [n, body] }'));
  const { notes, plan } = await p.update({ sample: true });
  expect(notes[0]).toContain('public.events lists body');
  expect(plan.findings.filter(({ status }) => status === 'open').map(({ id }) => id)).toEqual([
    'view-exposes:public.renamed',
  ]);
  p.edit((text) => text.replace('public.renamed', '# public.renamed'));
  await p.apply();
  expect(await p.tries('SELECT a FROM people')).toBe(DENIED);
});

test('it names the tables that it could not sample', async () => {
  const db = await server.fixture('plain', {
    schema: `CREATE TABLE forced (v text); ALTER TABLE forced ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
      CREATE TABLE unread (v text); REVOKE SELECT ON unread FROM admin; CREATE TABLE busy (v text); CREATE TABLE fine (v text)`,
  });
  await hold(db.url, 'BEGIN; LOCK busy');
  const { sample } = await project(db).init({ sample: true });
  expect(sample.tested).toBe(1);
  expect(Object.fromEntries(sample.untested.map(({ table, reason }) => [table, reason]))).toEqual({
    'public.forced': 'row security',
    'public.unread': 'no privilege to read it',
    'public.busy': 'locked',
  });
});

test('it takes one round trip, frees each lock before the next, and stops when its time is up', async () => {
  const db = await server.fixture('plain', { schema: manyTables(300) });
  const { site, session, replies } = await watched(db);
  const context = contextOf({ snapshot: await takeSnapshot(site, []), provider: postgres }, []);
  const tables = candidates(context);
  const locks = 'SELECT count(*)::int AS n FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384';
  const counting = { ...session, run: (statements) => session.run(statements.toSpliced(-2, 0, locks)) };
  expect((await sampleTables(counting, context, tables)).tested).toBe(300);
  expect(replies.map((reply) => reply.at(-3))).toEqual([[{ n: 0 }]]);

  await hold(db.url, `BEGIN; LOCK ${tables.map(({ label }) => label).join()}`);
  const { untested } = await sampleTables(session, context, tables, { budget: 1000 });
  expect(untested.at(-1).reason).toBe('out of time');
  expect(untested).toHaveLength(300);
});

import { expect, test } from 'vitest';
import { templateNames } from '../../src/init/templates.js';
import { DENIED } from '../support/agent.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';
import { project } from './support.js';

const server = useServer();

const SCHEMA = `${SUPPORT_DESK}
  ALTER TABLE customers ADD ssn text;
  CREATE TABLE payroll (id int, amount int);
  CREATE TYPE mood AS ENUM ('up'); CREATE TYPE pair AS (a text); CREATE DOMAIN prose AS text;
  CREATE TABLE kinds (n int, u uuid, m mood, d date[], j jsonb, b bytea, v tsvector, p pair, s prose, ss prose[], x xml);
  CREATE TABLE events (at date, body text) PARTITION BY RANGE (at);
  CREATE TABLE events_rest PARTITION OF events DEFAULT;
  CREATE TABLE labels (label text);
  CREATE VIEW ids AS SELECT id FROM tickets`;

const PROBES = ['email FROM customers', 'ssn FROM customers', 'amount FROM payroll', 'body FROM tickets'];
const READS = {
  analyst: ['amount FROM payroll', 'body FROM tickets'],
  developer: PROBES,
  operations: ['amount FROM payroll'],
  support: ['email FROM customers', 'body FROM tickets'],
};

test.each(templateNames())(
  '%s reads what it says, and works on a schema that it knows nothing of',
  async (template) => {
    const p = project(await server.fixture('neon', { schema: SCHEMA }));
    await p.init({ template });
    await p.apply();
    for (const probe of [...PROBES, 'password_hash FROM customers', '1 FROM integration_tokens']) {
      expect([probe, await p.tries(`SELECT ${probe}`)]).toEqual([
        probe,
        READS[template].includes(probe) ? 'ok' : DENIED,
      ]);
    }
    const q = project(
      await server.fixture('plain', { schema: 'CREATE SCHEMA "Lager"; CREATE TABLE "Lager".k (nr int)' }),
    );
    await q.init({ template });
    await q.apply();
    expect(await q.tries('SELECT nr FROM "Lager".k')).toBe('ok');
  },
);

test.each(['plain', 'supabase-legacy'])('operations reads no text on %s, nor after a migration', async (kind) => {
  const db = await server.fixture(kind, { schema: SCHEMA });
  const p = project(db);
  await p.init({ template: 'operations' });
  expect(p.read().includes('text that anon and authenticated can write')).toBe(kind !== 'plain');
  await db.as(db.owner, 'ALTER TABLE orders ADD gift text; CREATE TABLE reviews (stars smallint, body text)');
  await p.update();
  await p.apply();
  const types =
    await p.rows(`SELECT DISTINCT format_type(atttypid, NULL) AS type FROM pg_attribute a JOIN pg_class c ON c.oid = attrelid
    WHERE relnamespace = 'public'::regnamespace AND attnum > 0 AND has_column_privilege(attrelid, attnum, 'SELECT')`);
  expect(types.map(({ type }) => type).sort()).toEqual([
    'date',
    'date[]',
    'integer',
    'mood',
    'numeric',
    'smallint',
    'timestamp with time zone',
    'uuid',
  ]);
  expect(await p.tries('SELECT id FROM ids')).toBe(DENIED);
});

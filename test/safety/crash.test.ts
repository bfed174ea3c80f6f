// The apply is stopped at each statement and at random bytes. Whatever had been committed must be safe, and finishable.

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resolveAddress } from '../../src/connection/address.js';
import { connect } from '../../src/connection/connect.js';
import { listConnections } from '../../src/connection/credentials.js';
import { apply, destroy, plan, url } from '../../src/index.js';
import { column, optionsFor, sqlOf } from '../support/agent.js';
import { useServer } from '../support/postgres.js';
import { startRelay } from '../support/relay.js';
import { runs, seed } from '../support/runs.js';

// So small a lock table that a few tables make several batches.
const server = useServer({ settings: { max_connections: 20, max_locks_per_transaction: 10 } });

const NAMES = ['a', 'b', 'c', 'd', 'private.e'];
const FILLER = 50;
const schema = `CREATE SCHEMA private; CREATE SCHEMA filler;
  ${NAMES.map((name) => `CREATE TABLE ${name} AS SELECT i AS id, 'note ' || i AS note, i AS extra FROM generate_series(1, 3) i;`).join('')}
  CREATE TABLE private.open AS SELECT 1 AS id; GRANT SELECT ON private.open TO PUBLIC;
  ${Array.from({ length: FILLER }, (_, i) => `CREATE TABLE public.b${i} (id int);`).join('')}`;

const OLD = { read: { a: { rows: 'id = 1' }, b: { mask: { note: 'redact' } }, c: { columns: ['id', 'extra'] } } };
const NEW = {
  read: {
    'public.*': null,
    a: { columns: ['id'] },
    b: { rows: 'id = 2' },
    c: { mask: { extra: 'redact' }, rows: 'id = 3' },
    d: { rows: 'id > 1' },
    'private.e': null,
  },
};

/** Every cell that the role can see, by table, asked as the role would ask. Nothing, if it cannot log in. */
async function cells(db) {
  const rows = await db.superuser(`CREATE TEMP TABLE seen (name text, cell text); GRANT ALL ON seen TO PUBLIC;
    DO $$ DECLARE r record; BEGIN
      IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'agent' AND rolcanlogin) THEN RETURN; END IF;
      SET LOCAL SESSION AUTHORIZATION agent;
      FOR r IN SELECT attrelid::regclass AS t, relname, attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        WHERE attnum > 0 AND relname IN ('a', 'b', 'c', 'd', 'e', 'open') LOOP
        BEGIN EXECUTE format('INSERT INTO seen SELECT %L, %L || %I FROM %s', r.relname, r.attname || '=', r.attname, r.t);
        EXCEPTION WHEN insufficient_privilege THEN NULL; END;
      END LOOP;
    END $$; SELECT name, array_agg(cell) AS cells FROM seen GROUP BY 1`);
  return Object.fromEntries(rows.map(({ name, cells }) => [name, cells]));
}

describe.each([
  ['a new role', undefined],
  ['an active role', OLD],
])('starting from %s', (_, old) => {
  async function scene() {
    const db = await server.fixture('neon', { schema });
    const relay = await startRelay(server);
    const options = async (policy) => ({
      ...(await optionsFor({ url: relay.url(db.url) }, policy)),
      env: {},
      kind: 'postgres',
    });
    const [next, previous] = [await options(NEW), old && (await options(old))];
    const rewind = () => (previous ? apply(previous) : destroy(next));
    await rewind();
    const before = await cells(db);
    relay.reset();
    expect((await apply(next)).plan.batch).toBeDefined();
    const { bytes } = relay.totals();
    const after = await cells(db);

    async function expectSafe(when) {
      const idle =
        "SELECT count(*)::int FROM pg_stat_activity WHERE application_name = 'agentrole' AND backend_xid IS NOT NULL";
      await expect.poll(() => column(db.superuser(idle)), { interval: 5 }).toEqual([0]);
      for (const [table, seen] of Object.entries(await cells(db))) {
        const within = (policy) => seen.every((cell) => policy[table]?.includes(cell));
        expect(within(before) || within(after), `${table} shows ${seen} ${when}`).toBe(true);
      }
    }
    async function expectConvergence() {
      await apply(next);
      expect(sqlOf(await plan(next))).toEqual([]);
      expect(await cells(db)).toEqual(after);
      // It logs in before it answers, so this shows that the password was not lost.
      expect((await url(next)).url).toContain('agent:');
      expect(await listConnections()).toHaveLength(1);
    }
    return { db, relay, next, rewind, bytes, expectSafe, expectConvergence };
  }

  test('what each commit leaves is safe', async () => {
    const { db, relay, next, rewind, expectSafe } = await scene();
    await rewind();
    // Sends one statement at a time. A kill at any boundary leaves what the last COMMIT left.
    const real = await connect(resolveAddress(db.url));
    let commits = 0;
    const run = async (statements) => {
      const results = [];
      for (const sql of statements) {
        results.push(...(await real.run([sql])));
        if (sql === 'COMMIT') await expectSafe(`after commit ${++commits}`);
      }
      return results;
    };
    await apply({ ...next, db: { version: real.version, run, close: real.close } });
    await real.close();
    expect(commits).toBeGreaterThan(2);
    await relay.stop();
  });

  test('a cut after each message, or at any byte, is safe and the next apply converges', { timeout: 0 }, async () => {
    const { relay, next, rewind, bytes, expectSafe, expectConvergence } = await scene();
    const cuts = [
      ...[1, 2, 3, 4, 5, 6, 7].map((cutAfterMessages) => ({ cutAfterMessages })),
      ...fc
        .sample(fc.noBias(fc.integer({ min: 1, max: bytes })), { seed, numRuns: runs(3) })
        .map((cutAfterBytes) => ({ cutAfterBytes })),
    ];
    for (const cut of cuts) {
      await rewind();
      relay.reset(cut);
      await apply(next).catch((error) => expect(error.exitCode).toBe(1));
      relay.reset({});
      await expectSafe(JSON.stringify(cut));
      await expectConvergence();
    }
    await relay.stop();
  });

  test('a backend killed in the middle of a message is safe and the next apply converges', { timeout: 0 }, async () => {
    const { db, relay, next, rewind, expectSafe, expectConvergence } = await scene();
    await db.superuser(`CREATE SCHEMA fuse; CREATE SEQUENCE fuse.left INCREMENT -1 MINVALUE -1000000 MAXVALUE 1000000 START -1;
      CREATE FUNCTION fuse.burn() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
        BEGIN IF nextval('fuse.left') = 0 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF; END $$;
      CREATE EVENT TRIGGER fuse ON ddl_command_end EXECUTE FUNCTION fuse.burn()`);
    await rewind();
    const [start] = await column(db.superuser('SELECT last_value::int FROM fuse.left'));
    await apply(next);
    const statements = start - (await column(db.superuser('SELECT last_value::int FROM fuse.left')))[0];
    const all = Array.from({ length: statements }, (_, index) => index + 1);
    const count = Math.min(statements, runs(4));
    const [chosen] = fc.sample(fc.shuffledSubarray(all, { minLength: count, maxLength: count }), { seed, numRuns: 1 });
    for (const statement of chosen) {
      await rewind();
      await db.superuser(`SELECT setval('fuse.left', ${statement})`);
      await expect(apply(next)).rejects.toThrow(/terminating connection/);
      await expectSafe(`after statement ${statement}`);
      await expectConvergence();
    }
    await relay.stop();
  });
});

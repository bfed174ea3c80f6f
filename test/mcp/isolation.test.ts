import { describe, expect, onTestFinished, test } from 'vitest';
import { applyFor, env, hold } from '../support/agent.js';
import { startPgBouncer } from '../support/pgbouncer.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';
import { startRelay } from '../support/relay.js';
import { connectTo, logged, running } from './support.js';

const server = useServer({ settings: { max_prepared_transactions: 5 } });

const STATE = `SELECT (SELECT count(*) FROM pg_prepared_statements) + (SELECT count(*) FROM pg_listening_channels())
  + (SELECT count(*) FROM pg_cursors WHERE name NOT IN ('', 'agentrole')) AS left, current_setting('work_mem') AS work_mem`;

const SHARED = `SELECT (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory') + (SELECT count(*) FROM pg_prepared_xacts)
  + (SELECT count(*) FROM pg_class WHERE relpersistence = 't') + (SELECT count(*) FROM pg_largeobject_metadata)
  + (SELECT count(*) FROM pg_stat_activity WHERE usename = 'agent' AND state <> 'idle')
  + (SELECT count(*) FROM pg_db_role_setting WHERE setconfig::text LIKE '%work_mem%') AS left`;

const LIFT = "PERFORM set_config('transaction_read_only', NULL, true)";

/** Each with the SQLSTATE that it must end in, if any. */
const STATEMENTS = [
  ['SELECT pg_advisory_lock(1)'],
  ['SELECT pg_advisory_lock(2), 1 / (random() * 0)::int', '22012'],
  ['PREPARE kept AS SELECT 1'],
  ["DO $$ BEGIN EXECUTE 'PREPARE kept AS SELECT 1'; RAISE 'no'; END $$", 'P0001'],
  ['LISTEN news'],
  ["SET work_mem = '77MB'"],
  ['DECLARE kept CURSOR WITH HOLD FOR SELECT 1'],
  ['COMMIT'],
  ['COMMIT AND CHAIN'],
  ['ROLLBACK'],
  ['BEGIN'],
  ['SAVEPOINT s'],
  ['-- nothing'],
  ["PREPARE TRANSACTION 'kept'", '0A000'],
  ['SET TRANSACTION READ WRITE', '25001'],
  ['BEGIN READ WRITE', '25001'],
  ['COMMIT; DELETE FROM tickets', '42601'],
  ['CREATE TEMP TABLE kept ()', '25006'],
  ["ALTER ROLE agent SET work_mem = '77MB'", '25006'],
  ['DO $$ BEGIN COMMIT; END $$', '2D000'],
  ['CALL commits()', '2D000'],
  ['COPY tickets FROM STDIN', /42501|25006/],
  ['COPY tickets TO STDOUT'],
  ['VACUUM', '25001'],
  ['SELECT $1::int', '08P01'],
  // Before version 16 this does lift read-only, and only the rollback stands in the way.
  [`DO $$ BEGIN ${LIFT}; ALTER ROLE agent SET work_mem = '77MB'; PERFORM lo_create(0); END $$`, /^(0A000|25006|)$/],
];

describe.each(['direct', 'pooled'])('%s', (way) => {
  async function setUp(limits = {}) {
    const schema = `${SUPPORT_DESK}; CREATE PROCEDURE commits() LANGUAGE plpgsql AS 'BEGIN COMMIT; END'`;
    const db = await server.fixture('plain', { schema });
    await applyFor(db, { read: ['public.*'], limits });
    const pooler = way === 'pooled' ? await startPgBouncer(server) : undefined;
    const relay = await startRelay(pooler ?? server);
    onTestFinished(() => relay.stop().then(() => pooler?.stop()));
    const url = (pooler ?? server).url('agent', db.name, env.AGENTROLE_PASSWORD_AGENT);
    return { db, url, relay, start: (to = url) => connectTo({ env: { AGENTROLE_AGENT_URL: to } }) };
  }

  test('no statement leaves anything behind', async () => {
    const { db, url, start } = await setUp();
    const { query, rows } = await start();
    const neighbour = await hold(url);
    const backend = await rows('SELECT pg_backend_pid()');
    for (const [sql, code = /^$/] of STATEMENTS) {
      const answer = await query(sql);
      expect(answer.isError ? answer.data.code : '', sql).toMatch(code);
      await expect.poll(() => db.superuser(SHARED), { message: sql }).toEqual([{ left: '0' }]);
      expect((await neighbour.query(STATE)).rows, sql).toEqual([{ left: '0', work_mem: '4MB' }]);
      expect(await rows(STATE), sql).toEqual([['0', '4MB']]);
    }
    expect(await rows('SELECT pg_backend_pid()')).toEqual(backend);
  });

  test('a call costs one round trip, an error two, and a refusal with its help three', async () => {
    const { url, relay, start } = await setUp();
    const { query } = await start(relay.url(url));
    for (const [sql, trips] of [
      ['SELECT id FROM orders', 1],
      ['SELECT generate_series(1, 1000000)', 1],
      ['SELEC', 2],
      ['SELECT * FROM customers', 3],
    ]) {
      relay.reset();
      await query(sql);
      expect(relay.roundTrips().shop, sql).toBe(trips);
    }
  });

  test('SQL cannot lift the deadline', async () => {
    const { db, start } = await setUp({ statementTimeout: '300ms' });
    await db.as('agent', 'SET default_transaction_read_only = off; COMMIT; ALTER ROLE agent SET statement_timeout = 0');
    const { query, rows } = await start();
    for (const sql of [
      "SELECT set_config('statement_timeout', '0', false), pg_advisory_lock(1), pg_sleep(600)",
      `DO $$ BEGIN PERFORM set_config('client_connection_check_interval', '0', true);
        LOOP BEGIN PERFORM pg_sleep(600); EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$`,
    ]) {
      expect((await query(sql)).text).toContain('cancelled at the limit of 0.3 s');
      await expect.poll(() => db.superuser(SHARED)).toEqual([{ left: '0' }]);
      expect(await rows('SELECT 1')).toEqual([[1]]);
    }
  });

  test('a flood of notices is stopped, and its backend does not outlive the call', async () => {
    const { db, start } = await setUp({ statementTimeout: '10min' });
    const { query } = await start();
    const answer = await query(`DO $$ BEGIN SET client_connection_check_interval = 0;
      LOOP BEGIN RAISE INFO '%', repeat('x', 9000000); PERFORM pg_sleep(600); EXCEPTION WHEN query_canceled THEN END;
      END LOOP; END $$`);
    expect(answer.isError).toBe(true);
    await expect.poll(() => db.superuser(SHARED)).toEqual([{ left: '0' }]);
  });

  test("the client's cancellation stops the query", async () => {
    const { db, start } = await setUp({ statementTimeout: '10min' });
    const { query, rows } = await start();
    const stop = new AbortController();
    const call = query('SELECT pg_sleep(600)', { signal: stop.signal });
    await expect.poll(() => running(db, 'SELECT pg_sleep%')).toHaveLength(1);
    stop.abort();
    await expect(call).rejects.toThrow();
    await expect.poll(() => running(db, 'SELECT pg_sleep%')).toHaveLength(0);
    await expect.poll(logged).toMatchObject([{ outcome: 'cancelled' }]);
    expect(await rows('SELECT 1')).toEqual([[1]]);
  });
});

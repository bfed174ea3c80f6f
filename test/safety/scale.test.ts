import { expect, test } from 'vitest';
import { apply, audit, check, destroy, plan } from '../../src/index.js';
import { asAgent, column, manyTables, optionsFor } from '../support/agent.js';
import { startServer, useServer } from '../support/postgres.js';
import { startRelay } from '../support/relay.js';

const server = useServer();

test.each([
  [3, 'auto'],
  [1000, 'auto'],
  [1000, 'all'],
])('round trips do not grow with the tables: %i, rls %s', async (tables, rls) => {
  const db = await server.fixture('neon', { schema: manyTables(tables) });
  const relay = await startRelay(server);
  const options = await optionsFor(
    { url: relay.url(db.url) },
    { read: { 'public.*': null, t1: { rows: 'id = 1' } } },
    { rls },
  );
  const trips = async (command) => {
    relay.reset();
    await command(options);
    return Math.max(...Object.values(relay.roundTrips()));
  };
  const counted = {
    plan: await trips(plan),
    apply: await trips(apply),
    again: await trips(apply),
    check: await trips(check),
    audit: await trips(audit),
  };
  expect(counted).toEqual({ plan: 2, apply: 5, again: 2, check: 3, audit: 1 });
  await relay.stop();
});

test('more tables than the lock table holds go in batches', async () => {
  const small = await startServer({
    settings: {
      max_connections: 12,
      max_locks_per_transaction: 10,
      autovacuum_max_workers: 1,
      max_worker_processes: 1,
      max_wal_senders: 0,
      wal_level: 'minimal',
    },
  });
  try {
    const db = await small.fixture('neon', { schema: `CREATE TABLE first (id int)` });
    await db.as(db.owner, manyTables(1500, '').replace('END LOOP', 'COMMIT; END LOOP'));
    const options = await optionsFor(db, undefined, { rls: 'all' });
    expect((await apply(options)).plan.rowSecurity.forced).toBe(1501);
    expect(await asAgent(db, 'SELECT id FROM t1500')).toEqual([]);
    await destroy(options);
    expect(await column(db.superuser('SELECT count(*)::int FROM pg_class WHERE relrowsecurity'))).toEqual([0]);
  } finally {
    await small.stop();
  }
});

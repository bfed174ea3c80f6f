import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { apply, check } from '../src/index.js';
import { asAgent, column, DENIED, outcome } from './support/agent.js';
import { PASSWORD, SUPPORT_DESK, useServer } from './support/postgres.js';

const server = useServer();

const VARIABLES = ['SUPPORT_AGENT', 'EU_ANALYST', 'OPERATIONS_AGENT'].map((role) => `AGENTROLE_PASSWORD_${role}`);
const env = Object.fromEntries([...VARIABLES, 'CODING_AGENT_PASSWORD'].map((name) => [name, PASSWORD]));

async function run(example, kind, options = {}) {
  const db = await server.fixture(kind, { schema: SUPPORT_DESK, ...options });
  const cwd = fileURLToPath(new URL(`../examples/${example}`, import.meta.url));
  expect((await apply({ db: db.url, cwd, env })).ok).toBe(true);
  expect(await check({ db: db.url, cwd, env })).toMatchObject({ ok: true, warnings: [] });
  return (role) => ({
    reads: (sql) => column(asAgent(db, `SELECT ${sql} ORDER BY id`, role)),
    async cannotRead(...queries) {
      for (const sql of [...queries, 'id FROM integration_tokens', 'password_hash FROM public.customers']) {
        expect([sql, await outcome(asAgent(db, `SELECT ${sql}`, role))]).toEqual([sql, DENIED]);
      }
    },
  });
}

test('postgres', async () => {
  const agent = (await run('postgres', 'plain', { appAccess: true }))('coding_agent');
  expect(await agent.reads('id FROM tickets')).toEqual([2]);
  expect(await agent.reads('email FROM customers')).toHaveLength(3);
  await agent.cannotRead('phone FROM customers', 'id FROM public.tickets', 'id FROM ticket_replies');
});

test('neon', async () => {
  const agent = (await run('neon', 'neon'))('eu_analyst');
  expect(await agent.reads('region FROM orders')).toEqual(['EU', 'EU', 'EU']);
  await agent.cannotRead('email FROM customers', 'id FROM tickets');
});

test.each(['supabase', 'supabase-legacy'])('%s', async (kind) => {
  const guards = [...SUPPORT_DESK.matchAll(/CREATE TABLE (\w+)/g)].map(
    ([, table]) => `ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY;`,
  );
  const agent = (await run('supabase', kind, { schema: SUPPORT_DESK + guards.join('') }))('support_agent');
  expect(await agent.reads('id FROM tickets')).toEqual([1, 3]);
  expect(await agent.reads('ticket_id FROM ticket_replies')).toEqual([1]);
  await agent.cannotRead('phone FROM customers', 'id FROM auth.users');
});

test.each(['plain', 'neon', 'supabase'])('three roles on %s', async (kind) => {
  const as = await run('three-roles', kind, { appAccess: true });
  expect(await as('support_agent').reads('phone FROM customers')).toEqual(['****0101', '****0102', null]);
  await as('support_agent').cannotRead('email FROM public.customers');
  expect(await as('eu_analyst').reads('id FROM orders')).toEqual([1, 2, 5]);
  await as('eu_analyst').cannotRead('name FROM customers', 'id FROM public.orders', 'id FROM tickets');
  expect(await as('operations_agent').reads('status FROM tickets')).toEqual(['open', 'closed', 'open']);
  await as('operations_agent').cannotRead('body FROM tickets');
});

import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';
import { project, roleExists } from './support.js';

const server = useServer();
const desk = () => server.fixture('plain', { schema: SUPPORT_DESK });
const refusal = (why: string) => ({ code: 1, stderr: expect.stringMatching(new RegExp(`${why}.*add --yes`)) });

test('with no terminal, apply shows its plan and refuses, unless CI is set and there is a policy file', async () => {
  const db = await desk();
  const { run } = project(db);
  for (const CI of [undefined, '', 'false', 'FALSE', '0']) {
    expect(await run('apply', { CI })).toMatchObject({
      ...refusal('no terminal'),
      stdout: expect.stringContaining('CREATE ROLE'),
    });
  }
  expect(await project(db, null).run('apply --read public.products', { CI: 'true' })).toMatchObject(
    refusal('policy file'),
  );
  expect([await roleExists(db), await roleExists(db, 'agent_reader')]).toEqual([false, false]);

  const { code, stderr } = await run('apply', { CI: 'true' });
  expect([code, await roleExists(db)]).toEqual([0, true]);
  expect(stderr).toMatch(/goes with this CI runner.*AGENTROLE_PASSWORD_SUPPORT_AGENT/);

  for (const command of ['detach', 'destroy'])
    expect(await run(command, { CI: 'true' })).toMatchObject(refusal('no terminal'));
  expect(await roleExists(db)).toBe(true);
  expect((await run('disable')).code).toBe(0);
});

test('CI is not enough to revoke CONNECT on a database', async () => {
  const db = await desk();
  await db.as(db.admin, 'CREATE DATABASE other');
  await server.superuser('CREATE TABLE open (a int); GRANT SELECT ON open TO PUBLIC', 'other');
  const { run } = project(db);
  expect(await run('apply', { CI: 'true' })).toMatchObject(refusal('revokes CONNECT on database other'));
  expect(await roleExists(db)).toBe(false);
  expect((await run('apply --yes', { CI: 'true' })).code).toBe(0);
});

async function lockedOut() {
  const db = await desk();
  const holder = new pg.Client(db.url).on('error', () => {});
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('BEGIN; LOCK TABLE products');
  return db;
}

test.each(['SIGINT', 'SIGTERM'] as const)('%s during a lock wait rolls back and says so', async (signal) => {
  const db = await lockedOut();
  const { child, output, done } = project(db).start('apply --yes');
  await expect.poll(() => output.stderr).toContain('Waiting for');
  child.kill(signal);
  expect(await done).toMatchObject({ code: 1, stderr: expect.stringMatching(/Interrupted. Nothing was changed.\n$/) });
  expect(await roleExists(db)).toBe(false);
});

test('--lock-wait bounds the wait', async () => {
  const { code, stderr } = await project(await lockedOut()).run('apply --yes --lock-wait 200ms');
  expect([code, stderr]).toEqual([1, expect.stringContaining('Gave up waiting')]);
});

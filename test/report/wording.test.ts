import { expect, test } from 'vitest';
import { DEFINER, project } from '../cli/support.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';

const server = useServer();

test('a verdict that rests on no policy file says so', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const [bare, filed] = [project(db, null), project(db, 'roles:\n  agent_reader:\n    read: [public.*]\n')];
  await filed.run('apply --yes');
  for (const line of ['check', 'apply --yes']) {
    expect((await bare.run(line)).stdout).toMatch(/matches the policy.*There is no policy file/s);
    expect((await filed.run(line)).stdout).not.toContain('no policy file');
  }
  await db.as(db.owner, 'GRANT INSERT ON orders TO agent_reader');
  expect((await bare.run('check')).stdout).toMatch(/The check failed.*There is no policy file/s);
});

test('a destroy that finds only shared changes left says what it undid', async () => {
  const db = await server.fixture('plain', { schema: `${SUPPORT_DESK}; ${DEFINER}` });
  const { run } = project(db, 'roles:\n  gone:\n    read: [orders]\n');
  await run('apply --yes');
  await db.superuser('DROP OWNED BY gone; DROP ROLE gone');
  const { stdout } = await run('destroy --yes');
  expect(stdout).toContain('Undid the shared changes');
  expect(stdout).not.toContain('loses no table');
});

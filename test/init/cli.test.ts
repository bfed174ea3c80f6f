import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { templateNames } from '../../src/init/templates.js';
import { cli, folderWith } from '../support/cli.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';

const server = useServer();

test('without a terminal it needs --yes, and it ends with the next command', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const options = { cwd: folderWith(), env: { DATABASE_URL: db.url } };
  expect(await cli(['init'], options)).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
  expect(readdirSync(options.cwd)).toEqual([]);

  const args = ['init', '--yes', '--config', 'my policy.yaml'];
  const { code, stdout } = await cli(args, options);
  expect(code).toBe(0);
  expect(stdout).toMatch(/public.customers.password_hash[\s\S]*agentrole plan --config 'my policy.yaml'\n$/);
  expect(await cli(args, options)).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
  expect((await cli([...args, '--update'], options)).stdout).toContain('up to date');
});

test('it prints what would block, with the fix', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await db.superuser('CREATE FUNCTION peek() RETURNS int LANGUAGE sql SECURITY DEFINER RETURN 1');
  const { stdout } = await cli(['init', '--yes', '--db', db.url]);
  expect(stdout).toMatch(/Blocked[\s\S]*definer-function:public.peek\(\)[\s\S]*REVOKE EXECUTE/);
  expect(stdout).not.toContain(db.url);
});

test('its help names every template', async () => {
  const { stdout } = await cli(['init', '--help']);
  for (const name of templateNames()) expect(stdout).toContain(name);
});

import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { listConnections, login } from '../../src/index.js';
import { applyFor } from '../support/agent.js';
import { cli, folderWith } from '../support/cli.js';
import { type Fixture, PASSWORD, SUPPORT_DESK, useServer } from '../support/postgres.js';
import { connectTo, policyText } from './support.js';

const server = useServer();
let db: Fixture;
const bare = (role = 'agent') => db.urlOf(role).replace(`:${PASSWORD}`, '');

beforeAll(async () => {
  db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await applyFor(db);
});

const onDisk = () =>
  readdirSync(process.env.AGENTROLE_CONFIG_DIR, { recursive: true })
    .filter((name) => name.endsWith('.json'))
    .some((name) => readFileSync(join(process.env.AGENTROLE_CONFIG_DIR, name), 'utf8').includes(PASSWORD));

test.each([
  ['stdin', ['--password-stdin'], { stdin: `${PASSWORD}\r\n` }],
  ['a variable', [], { env: { AGENTROLE_PASSWORD: PASSWORD } }],
])('a password from %s is tested and saved, and serve uses it by name', async (_from, flags, options) => {
  const { code, stdout, stderr } = await cli(['login', bare(), '--name', 'staging', ...flags], options);
  expect([code, (stdout + stderr).includes(PASSWORD)]).toEqual([0, false]);
  const { rows } = await connectTo({ args: ['--connection', 'staging'] });
  expect(await rows('SELECT current_user')).toEqual([['agent']]);
  expect((await cli(['login', '--list'])).stdout).toBe(`staging  agent@127.0.0.1:${server.port}/shop\n`);
  expect((await cli(['login', '--forget', 'staging'])).code).toBe(0);
  expect([await listConnections(), onDisk()]).toEqual([[], false]);
});

test('a source is saved in place of the password', async () => {
  const env = { SHOP_PASSWORD: PASSWORD };
  expect((await cli(['login', bare(), '--password-env', 'SHOP_PASSWORD'], { env })).code).toBe(0);
  expect(await (await connectTo({ env })).rows('SELECT 1')).toEqual([[1]]);
  expect(onDisk()).toBe(false);

  const cwd = folderWith({ secret: PASSWORD });
  const policy = folderWith({ 'p.yaml': policyText({ password: { command: ['cat', join(cwd, 'secret')] } }) });
  expect((await cli(['login', bare(), '--config', 'p.yaml'], { cwd: policy })).code).toBe(0);
  expect(await (await connectTo()).rows('SELECT 1')).toEqual([[1]]);
  expect(onDisk()).toBe(false);
});

test("a saved command runs in the folder that it was saved from, and never in the agent's", async () => {
  const policy = policyText({ password: { command: ['sh', 'secret.sh'] } });
  const cwd = folderWith({ 'p.yaml': policy, 'secret.sh': `echo ${PASSWORD}` });
  expect((await cli(['login', bare(), '--config', 'p.yaml'], { cwd })).code).toBe(0);
  const serve = (script) => cli(['serve'], { cwd: folderWith({ 'secret.sh': script }), stdin: '' });
  expect((await serve('echo wrong')).code).toBe(0);
  rmSync(cwd, { recursive: true });
  expect(await serve(`echo ${PASSWORD}`)).toMatchObject({ code: 1, stderr: expect.stringContaining('"sh" exited') });
});

test('it asks only when the server wants a password', async () => {
  const asked = [];
  const askPassword = async (who) => asked.push(who) && PASSWORD;
  await login({ url: db.urlOf('agent'), askPassword });
  await login({ url: bare(), askPassword });
  expect(asked).toEqual([`agent@127.0.0.1:${server.port}/shop`]);
});

test("nothing is saved for an admin's login, a wrong password or a missing one", async () => {
  const admin = await cli(['login', bare(db.admin), '--password-stdin'], { stdin: PASSWORD });
  expect(admin).toMatchObject({ code: 3, stderr: expect.stringContaining('privileged or can write') });
  expect((await cli(['login', bare(), '--password-stdin'], { stdin: 'wrong' })).code).toBe(1);
  expect(await cli(['login', bare()])).toMatchObject({ code: 1, stderr: expect.stringContaining('--password-stdin') });
  expect((await cli(['login'], { env: { DATABASE_URL: db.url } })).stderr).toContain("Give the role's URL");
  expect([await listConnections(), onDisk()]).toEqual([[], false]);
});

test('serve does not choose between --connection and a URL for somewhere else', async () => {
  const options = { env: { AGENTROLE_AGENT_URL: db.urlOf('agent') }, stdin: '' };
  expect((await cli(['serve', '--connection', 'production'], options)).stderr).toContain('Drop one of them');
  expect((await cli(['serve', '--connection', `agent@127.0.0.1:${server.port}/shop`], options)).code).toBe(0);
});

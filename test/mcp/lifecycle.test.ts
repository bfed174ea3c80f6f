import { mkdirSync, rmSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { apply, disable, enable, queryLog, rotate, serve } from '../../src/index.js';
import { accept, applyFor, hold } from '../support/agent.js';
import { cli, folderWith, startCli } from '../support/cli.js';
import { PASSWORD, SUPERUSER, SUPPORT_DESK, useServer } from '../support/postgres.js';
import { connectTo, desk, logged, running } from './support.js';

const server = useServer();

const DEFINER =
  "CREATE FUNCTION peek() RETURNS text SECURITY DEFINER LANGUAGE sql AS 'SELECT max(token) FROM integration_tokens'";
const sessions = (db) => db.superuser("SELECT FROM pg_stat_activity WHERE usename = 'agent'");
const serveOnce = (env = {}, cwd = folderWith()) => cli(['serve'], { env, cwd, stdin: '' });

test.each([
  ['ALTER ROLE agent BYPASSRLS', 'attribute:bypassrls'],
  ['GRANT pg_read_all_data TO agent', 'membership:pg_read_all_data'],
  ['ALTER TABLE products OWNER TO agent', 'ownership:agent'],
  ['GRANT INSERT ON ticket_replies TO agent', 'table-write:public.ticket_replies'],
  ['GRANT CREATE ON SCHEMA public TO agent', 'schema-create:public'],
])('it refuses to start after %s', async (sql, finding) => {
  const { db } = await desk(server);
  expect(await serveOnce()).toMatchObject({ code: 0, stdout: '' });
  await db.superuser(sql);
  expect(await serveOnce()).toMatchObject({ code: 3, stdout: '', stderr: expect.stringContaining(finding) });
});

test('an unmanaged login is served only while it cannot write', async () => {
  const { db } = await desk(server);
  const as = (role) => serveOnce({ AGENTROLE_AGENT_URL: db.urlOf(role) });
  expect(await as('app')).toMatchObject({ code: 0, stderr: expect.stringContaining('does not manage app') });
  await db.superuser('GRANT UPDATE ON products TO PUBLIC');
  for (const role of ['app', db.admin, SUPERUSER]) {
    const { code, stderr } = await as(role);
    expect([code, stderr.includes(PASSWORD)]).toEqual([3, false]);
  }
});

test("it takes nothing from an admin's variables or from .env", async () => {
  const db = await server.fixture('plain');
  const url = db.urlOf('app');
  const pg = {
    PGHOST: '127.0.0.1',
    PGPORT: `${server.port}`,
    PGUSER: 'app',
    PGPASSWORD: PASSWORD,
    PGDATABASE: db.name,
  };
  const cwd = folderWith({ '.env': `AGENTROLE_AGENT_URL=${url}\nDATABASE_URL=${url}` });
  const unsaved = await serveOnce({ DATABASE_URL: url, AGENTROLE_DATABASE_URL: url, ...pg }, cwd);
  expect(unsaved).toMatchObject({ code: 1, stderr: expect.stringContaining('No connection is saved') });
  const bare = await serveOnce({ ...pg, AGENTROLE_AGENT_URL: url.replace(`:${PASSWORD}`, '') });
  expect(bare).toMatchObject({ code: 1, stderr: expect.stringContaining('No password is known') });
});

test('an open route stops queries, with its fix, until it is closed', async () => {
  const { db, options } = await desk(server);
  await db.as(db.owner, `${DEFINER}; GRANT DELETE ON products TO PUBLIC`);
  const { query, call } = await connectTo({ args: ['--recheck', '100ms'] });
  const { text, isError } = await query('SELECT peek()');
  expect(isError).toBe(true);
  expect(text).toMatch(/definer-function:public\.peek\(\).*REVOKE EXECUTE/s);
  expect((await call('list_tables')).isError).toBe(false);
  expect((await logged())[0]).toMatchObject({ outcome: 'blocked', code: 'open-route' });
  await apply(options);
  await expect.poll(async () => (await query('SELECT 1')).isError).toBe(false);
  await db.as(db.owner, 'GRANT SELECT ON integration_tokens TO PUBLIC');
  await expect.poll(async () => (await query('SELECT 1')).text).toContain('table-read:public.integration_tokens');
});

test('a route in another database still stops queries after a rotate, or once it cannot be looked at', async () => {
  const { db, options } = await desk(server);
  const { query, rows } = await connectTo({ args: ['--recheck', '0'] });
  await rotate(options);
  await server.superuser('CREATE TABLE notes (id int); GRANT SELECT ON notes TO PUBLIC');
  expect((await query('SELECT 1')).text).toContain('other-database:postgres');
  await db.superuser('ALTER ROLE agent CONNECTION LIMIT 1');
  expect((await query('SELECT 1')).text).toContain('other-database:postgres');
  await server.superuser('ALTER ROLE agent CONNECTION LIMIT 10; DROP TABLE notes');
  expect(await rows('SELECT 1')).toEqual([[1]]);
});

test('an accepted route does not', async () => {
  await desk(server, {}, { schema: DEFINER, top: accept('definer-function:public.peek()') });
  expect(await (await connectTo()).rows('SELECT peek()')).toEqual([['placeholder-payments-token']]);
});

test('no query runs while the check cannot be done', async () => {
  const { db } = await desk(server);
  const { query, rows } = await connectTo({ args: ['--recheck', '0'] });
  await db.superuser('REVOKE SELECT ON pg_policy FROM PUBLIC');
  expect(await query('SELECT 1')).toMatchObject({ isError: true, text: expect.stringContaining('Nothing was run') });
  await db.superuser('GRANT SELECT ON pg_policy TO PUBLIC');
  expect(await rows('SELECT 1')).toEqual([[1]]);
});

test('a database that is out of reach at the start is checked before the first query', async () => {
  const { db } = await desk(server);
  await db.superuser('ALTER ROLE agent CONNECTION LIMIT 0 BYPASSRLS');
  const { query } = await connectTo();
  expect((await query('SELECT 1')).text).toContain('too many connections');
  await db.superuser('ALTER ROLE agent CONNECTION LIMIT 5');
  expect((await query('SELECT 1')).text).toContain('attribute:bypassrls');

  const down = await serveOnce({ AGENTROLE_AGENT_URL: `postgresql://agent@/shop?host=${folderWith()}` });
  expect(down).toMatchObject({ code: 0, stderr: expect.stringContaining('checked before the first call') });
});

test('it survives a restart and a rotate, and obeys disable', async () => {
  const { options } = await desk(server);
  const { query, rows } = await connectTo();
  await server.restart();
  expect(await rows('SELECT 1')).toEqual([[1]]);
  await rotate(options);
  await server.restart();
  expect(await rows('SELECT 2')).toEqual([[2]]);
  expect((await query('SELECT pg_terminate_backend(pg_backend_pid())')).isError).toBe(true);
  await disable(options);
  expect((await query('SELECT 1')).isError).toBe(true);
  await enable(options);
  expect(await rows('SELECT 3')).toEqual([[3]]);
});

test.each([
  [1, 0],
  [3, 0],
  [4, 3],
])('calls queue within a limit of %i connections, %i of them taken', async (connections, taken) => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await applyFor(db, { read: ['public.*'], limits: { connections } });
  await expect.poll(() => sessions(db)).toHaveLength(0);
  for (let n = 0; n < taken; n++) await hold(db.urlOf('agent'));
  const { rows } = await connectTo({ env: { AGENTROLE_AGENT_URL: db.urlOf('agent') } });
  const numbers = [...Array(12).keys()];
  const results = await Promise.all(numbers.map((n) => rows(`SELECT ${n} FROM pg_sleep(0.02)`)));
  expect(results.flat(2)).toEqual(numbers);
});

test.each(['stdin', 'SIGTERM'])('on %s it cancels the query, logs it and exits', async (how) => {
  const { db } = await desk(server, { limits: { statementTimeout: '10min' } });
  const { child, done } = startCli(['serve']);
  const send = (id, method, params) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
  send(1, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'raw', version: '1' } });
  send(2, 'tools/call', { name: 'query', arguments: { sql: 'SELECT pg_sleep(600)' } });
  await expect.poll(() => running(db, 'SELECT pg_sleep%')).toHaveLength(1);
  if (how === 'stdin') child.stdin.end();
  else child.kill(how);
  expect((await done).code).toBe(0);
  expect(await logged()).toMatchObject([{ outcome: 'cancelled', client: 'raw/1' }]);
  await expect.poll(() => sessions(db)).toHaveLength(0);
});

test('idle connections are closed', async () => {
  const { db } = await desk(server);
  const [input, output, notes] = [new PassThrough(), new PassThrough(), []];
  const serving = serve({ input, output, idleTimeout: 50, onNote: (note) => notes.push(note) });
  onTestFinished(() => input.end() && serving);
  await expect.poll(() => notes).toEqual([expect.stringContaining('Serving agent@')]);
  await expect.poll(() => sessions(db), { timeout: 10_000 }).toHaveLength(0);
});

test('nothing is served while the log cannot be written', async () => {
  await desk(server);
  const { query, rows } = await connectTo();
  const { file } = await queryLog();
  rmSync(file);
  mkdirSync(file);
  const refused = await query('SELECT name FROM products');
  expect(refused).toMatchObject({ isError: true, text: expect.stringContaining('Cannot write the query log') });
  expect((await serveOnce()).code).toBe(1);
  rmSync(file, { recursive: true });
  expect(await rows('SELECT 1')).toEqual([[1]]);
});

test('several servers share one log', async () => {
  await desk(server);
  const servers = await Promise.all([connectTo(), connectTo(), connectTo()]);
  await Promise.all(servers.flatMap(({ rows }) => Array.from({ length: 150 }, (_, n) => rows(`SELECT ${n}`))));
  expect(await queryLog()).toMatchObject({ ok: true, total: 450, torn: [] });
});

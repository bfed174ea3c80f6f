import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { POLICY, project } from '../cli/support.js';
import { connectTo } from '../mcp/support.js';
import { CLI, folderWith } from '../support/cli.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';
import { run } from '../support/processes.js';
import { blocksOf, expectGenerated, read, section } from './support.js';

const server = useServer();

const ROW_SECURITY = [...SUPPORT_DESK.matchAll(/CREATE TABLE (\w+)/g)]
  .map(([, table]) => `ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY;`)
  .join('');

/** Runs a page's steps in bash, with the fixture's URL in place of the one from the provider's console. */
async function follow(page, db) {
  const bin = folderWith({ agentrole: `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  chmodSync(join(bin, 'agentrole'), 0o755);
  const cwd = folderWith();
  const { AGENTROLE_CONFIG_DIR } = process.env;
  const env = { PATH: `${bin}${delimiter}${process.env.PATH}`, HOME: folderWith(), AGENTROLE_CONFIG_DIR };

  const [connecting, ...blocks] = blocksOf(section(page, 'Walk-through'), 'sh');
  expect(connecting).toMatch(/^export AGENTROLE_DATABASE_URL='postgresql:[^']+'\n$/);
  const shell = (script) => run('bash', ['-ec', `export AGENTROLE_DATABASE_URL='${db.url}'\n${script}`], { cwd, env });
  const last = blocks.findIndex((block) => block.includes('unset AGENTROLE_DATABASE_URL'));
  await shell(blocks.slice(0, last + 1).join(''));

  const servers = () => JSON.parse(readFileSync(join(cwd, '.mcp.json'), 'utf8')).mcpServers;
  async function expectPinnedAgent() {
    const agent = await connectTo({ launch: { ...servers()['agentrole-agent_reader'], cwd, env } });
    expect(await agent.rows('SELECT current_user, count(id)::int FROM customers')).toEqual([['agent_reader', 3]]);
    for (const sql of ['SELECT token FROM integration_tokens', 'SELECT password_hash FROM customers']) {
      expect((await agent.query(sql)).text).toContain('permission denied');
    }
  }
  return { shell, servers, expectPinnedAgent, afterwards: blocks.slice(last + 1).join('') };
}

test('Neon', async () => {
  const page = 'docs/neon.md';
  const { shell, servers, expectPinnedAgent } = await follow(
    page,
    await server.fixture('neon', { schema: SUPPORT_DESK }),
  );
  const [url] = blocksOf(read(page), 'text');
  expect(servers()).toEqual({ 'neon-agent_reader': { type: 'http', url: url.trim() } });
  await shell(blocksOf(section(page, 'Pinning one branch'), 'sh').join(''));
  await expectPinnedAgent();
});

test.each(['supabase', 'supabase-legacy'])('Supabase, on %s', async (kind) => {
  const db = await server.fixture(kind, { schema: SUPPORT_DESK + ROW_SECURITY });
  const { shell, servers, expectPinnedAgent, afterwards } = await follow('docs/supabase.md', db);
  expect(servers()['supabase-hosted'].url).toMatch(/features=docs$/);
  await expectPinnedAgent();
  expect(await shell(`${afterwards.trim()} || test $? = 2`)).toContain('auth.users');
});

test.each(['plain', 'rds'])('other Postgres, on %s', async (kind) => {
  const db = await server.fixture(kind, { schema: SUPPORT_DESK, appAccess: true });
  const { shell, expectPinnedAgent, afterwards } = await follow('docs/postgres.md', db);
  await expectPinnedAgent();
  const { username, password } = new URL(await shell(afterwards));
  expect(await db.as(username, 'SELECT current_user', password)).toEqual([{ current_user: 'agent_reader' }]);
});

test('an RDS admin who is not the owner is told the GRANT that the page shows', async () => {
  const db = await server.fixture('rds', { schema: SUPPORT_DESK });
  await db.superuser('REVOKE app_owner FROM master');
  const [grant] = blocksOf(read('docs/postgres.md'), 'sql');
  const { run } = project(db, null);
  expect(await run('plan')).toMatchObject({ code: 3, stdout: expect.stringContaining(grant.replace(/;\n$/, '')) });
  await db.superuser(grant);
  expect((await run('apply --yes')).code).toBe(0);
});

// A stock extension, renamed, that holds objects with pg_net's grants.
const PG_NET = `CREATE SCHEMA net; CREATE EXTENSION tcn SCHEMA net;
  CREATE TABLE net.http_request_queue (id bigserial, url text, headers jsonb);
  CREATE TABLE net._http_response (id bigint, content text);
  CREATE FUNCTION net.http_get(url text) RETURNS void LANGUAGE plpgsql
    AS 'BEGIN INSERT INTO net.http_request_queue (url) VALUES (url); END';
  ALTER EXTENSION tcn ADD TABLE net.http_request_queue;
  ALTER EXTENSION tcn ADD SEQUENCE net.http_request_queue_id_seq;
  ALTER EXTENSION tcn ADD TABLE net._http_response;
  ALTER EXTENSION tcn ADD FUNCTION net.http_get;
  UPDATE pg_extension SET extname = 'pg_net' WHERE extname = 'tcn';
  GRANT USAGE ON SCHEMA net TO PUBLIC;
  GRANT ALL ON ALL TABLES IN SCHEMA net TO PUBLIC;
  GRANT ALL ON ALL SEQUENCES IN SCHEMA net TO PUBLIC`;

test("pg_net blocks until the page's entry accepts it, and serve then queues nothing", async () => {
  const db = await server.fixture('supabase', { schema: SUPPORT_DESK + ROW_SECURITY });
  await db.superuser(PG_NET);
  const [policy, accept] = blocksOf(read('docs/supabase.md'), 'yaml');
  expect((await project(db, policy).run('apply --yes')).code).toBe(3);
  expect(await project(db, policy + accept).run('apply --yes')).toMatchObject({ code: 0 });
  const agent = await connectTo();
  expect(await agent.rows('SELECT id FROM tickets ORDER BY id')).toEqual([[1], [3]]);
  expect((await agent.query("SELECT net.http_get('nowhere')")).text).toContain('read-only transaction');
  expect(await db.superuser('SELECT FROM net.http_request_queue')).toEqual([]);
});

test('the nightly check needs no admin rights', async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const { run } = project(db, POLICY);
  await run('apply --yes');
  expect(await run('check', { DATABASE_URL: db.urlOf(db.app) })).toMatchObject({ code: 0 });
});

test("the README's plan is real", async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK, appAccess: true });
  const { code, stdout } = await project(db, blocksOf(read('README.md'), 'yaml')[0]).run('plan', { COLUMNS: '110' });
  expect(code).toBe(0);
  // On 14, the stock databases add a residual each.
  const shown = stdout.replace(/^ {2}It can create objects in database (postgres|template1),.*\n/gm, '');
  await expectGenerated('README.md', 'plan', `\n\`\`\`text\n${shown.trim()}\n\`\`\`\n`);
});

test('commands.md lists the fields of each JSON result', async () => {
  const { run } = project(await server.fixture('plain', { schema: SUPPORT_DESK }));
  const rows = [...section('docs/commands.md', 'JSON').matchAll(/^\| `(\w+)` \|(.*)/gm)];
  const env = { CI: '1', AGENTROLE_LOG_FILE: join(folderWith({ log: '' }), 'log') };
  expect(rows).toHaveLength(5);
  for (const [, name, fields] of rows) {
    const { version, command, ...result } = JSON.parse((await run(`${name} --format json`, env)).stdout);
    expect([version, command]).toEqual([1, name]);
    expect(Object.keys(result).filter((key) => !fields.includes(`\`${key}\``))).toEqual([]);
  }
});

import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { NEON_PROJECT_ID } from '../fixtures/neon.js';
import { connectTo, desk, policyText } from '../mcp/support.js';
import { CLI, cli, folderWith } from '../support/cli.js';
import { PASSWORD, useServer } from '../support/postgres.js';

const server = useServer();

const REF = 'abcdefghijklmnopqrst';
const NEON = ['--neon', '--project-id', NEON_PROJECT_ID];
const NEON_URL = `https://mcp.neon.tech/mcp?readonly=true&projectId=${NEON_PROJECT_ID}&category=querying&roleName=agent`;
const SERVE = { command: 'agentrole', args: ['serve', '--connection', 'agent'] };
const reference = (name) => `\${${name}}`;

/** A project, and a home folder that is not the developer's. */
function project(files = {}, policy = policyText()) {
  const [cwd, home] = [folderWith({ 'agentrole.yaml': policy, ...files }), folderWith()];
  const unset = { XDG_CONFIG_HOME: undefined, CODEX_HOME: undefined, CLAUDE_CONFIG_DIR: undefined, APPDATA: undefined };
  const url = (...args) => cli(['url', ...args], { cwd, env: { HOME: home, USERPROFILE: home, ...unset } });
  return { cwd, home, url, read: (name) => readFileSync(join(cwd, name), 'utf8') };
}

describe('with no database', () => {
  test('only the URL goes to stdout', async () => {
    const { url } = project();
    const neon = await url(...NEON);
    expect(neon).toMatchObject({ code: 0, stdout: `${NEON_URL}\n` });
    expect(neon.stderr).toContain('could not confirm');
    expect((await url('--project-ref', REF)).stdout).toBe(
      `https://mcp.supabase.com/mcp?project_ref=${REF}&read_only=true&features=docs\n`,
    );
    expect((await url(...NEON, '--category', 'querying,schema', '--unpinned')).stdout).toContain('category=schema');
  });

  test.each([
    [['--neon', '--postgres'], 'cannot be used with'],
    [[...NEON, '--category', 'schema'], '--unpinned'],
    [['--project-ref', REF, '--features', 'database'], '--unpinned'],
    [[...NEON, '--write'], '--write needs --client'],
    [['--client', 'cursor', '--token-env', 'KEY'], 'for the hosted servers'],
    [[...NEON, '--client', 'cursor', '--token-env', 'napi_s3cret'], 'not its value'],
    [[...NEON, '--client', 'claude-desktop', '--token-env', 'KEY'], 'cannot hold a hosted server'],
    [['--client', 'windsurf', '--scope', 'project'], 'no project file'],
  ])('%j is refused', async (args, message) => {
    const { code, stdout, stderr } = await project().url(...args);
    expect([code, stdout, stderr.includes('s3cret')]).toEqual([1, '', false]);
    expect(stderr).toContain(message);
  });

  const bearer = (name) => ({ headers: { Authorization: `Bearer ${reference(name)}` } });
  test.each([
    ['claude-code', 'mcpServers', { type: 'http', url: NEON_URL, ...bearer('KEY') }],
    ['cursor', 'mcpServers', { url: NEON_URL, ...bearer('env:KEY') }],
    ['vscode', 'servers', { type: 'http', url: NEON_URL, ...bearer('env:KEY') }],
    ['codex', 'mcp_servers', { url: NEON_URL, bearer_token_env_var: 'KEY' }],
    ['gemini', 'mcpServers', { httpUrl: NEON_URL, ...bearer('KEY') }],
    ['windsurf', 'mcpServers', { serverUrl: NEON_URL, ...bearer('env:KEY') }],
  ])("%s gets Neon's URL in its own format", async (client, key, entry) => {
    const { stdout } = await project().url(...NEON, '--client', client, '--token-env', 'KEY');
    expect((client === 'codex' ? parseToml : JSON.parse)(stdout)).toEqual({ [key]: { 'neon-agent': entry } });
  });

  test("Supabase's URL stands beside one serve entry for each role", async () => {
    const roles = { agent: { read: ['public.*'] }, second: { read: ['public.*'] } };
    const { url } = project({}, JSON.stringify({ version: 1, roles }));
    expect(JSON.parse((await url('--project-ref', REF, '--client', 'cursor')).stdout).mcpServers).toEqual({
      'supabase-hosted': { url: expect.stringMatching(/features=docs$/) },
      'agentrole-agent': SERVE,
      'agentrole-second': { ...SERVE, args: ['serve', '--connection', 'second'] },
    });
  });

  test("a password's variable is passed by reference, where the client can", async () => {
    const { url } = project({}, policyText({ password: { env: 'SHOP' } }));
    const { stdout } = await url('--client', 'vscode');
    expect(JSON.parse(stdout).servers['agentrole-agent']).toEqual({
      type: 'stdio',
      ...SERVE,
      env: { SHOP: reference('env:SHOP') },
    });
    expect((await url('--client', 'codex')).stdout).toContain('env_vars = [ "SHOP" ]');
    expect((await url('--client', 'claude-desktop')).stderr).toContain('Claude Desktop cannot pass on');
  });

  test("a project's own copy of agentrole is named by a relative path", async () => {
    const { url } = project({ 'node_modules/agentrole/dist/cli.cjs': '' });
    const { command, args } = JSON.parse((await url('--client', 'cursor')).stdout).mcpServers['agentrole-agent'];
    expect([command, args[0]]).toEqual(['node', `${reference('workspaceFolder')}/node_modules/agentrole/dist/cli.cjs`]);
  });

  test('--write keeps comments, other servers, line ends, the link and the mode', async () => {
    const before =
      '\ufeff// top\r\n{\r\n\t"servers": {\r\n\t\t"other": {\r\n\t\t\t"command": "x"\r\n\t\t}, // mine\r\n\t},\r\n}\r\n';
    const { url, read, cwd } = project({ 'real.json': before, '.vscode/keep': '' });
    symlinkSync('../real.json', join(cwd, '.vscode/mcp.json'));
    chmodSync(join(cwd, 'real.json'), 0o600);
    expect(await url('--client', 'vscode', '--write')).toMatchObject({ code: 0, stdout: '' });
    const after = read('real.json');
    expect(after.replace(/\t\t"agentrole-agent".*?\r\n\t\t},\r\n/s, '')).toBe(before);
    expect(after).not.toMatch(/[^\r]\n/);
    expect(parseJson(after.slice(1)).servers['agentrole-agent']).toEqual({ type: 'stdio', ...SERVE });
    expect(lstatSync(join(cwd, '.vscode/mcp.json')).isSymbolicLink()).toBe(true);
    expect(statSync(join(cwd, 'real.json')).mode & 0o777).toBe(0o600);
    expect((await url('--client', 'vscode', '--write')).stderr).toContain('is up to date');
  });

  test('--write changes only what is ours in a TOML entry', async () => {
    const entry = (args) => `# top\nmodel = "m"\n\n[mcp_servers."agentrole-agent"] # ours\ncommand = "agentrole"
args = ${args} # why\nstartup_timeout_sec = 20\n\n# next\n[mcp_servers.other]\ncommand = "x#y"`;
    const file = '.codex/config.toml';
    const { url, read } = project({ [file]: entry('[\n  "serve", "--connection", "a#b",\n  "--max-rows", "9",\n]') });
    expect((await url('--client', 'codex', '--write')).stderr).toContain('Updated agentrole-agent');
    const updated = entry('[ "serve", "--connection", "agent", "--max-rows", "9" ]');
    expect(read(file)).toBe(updated);
    await url(...NEON, '--client', 'codex', '--write');
    expect(read(file)).toBe(`${updated}\n\n[mcp_servers.neon-agent]\nurl = "${NEON_URL}"\n`);
  });

  test.each(['', '\n', '// nothing yet', '{}'])('--write fills a file that holds %j', async (content) => {
    const { url, read } = project({ '.mcp.json': content });
    await url('--client', 'claude-code', '--write');
    expect(parseJson(read('.mcp.json'))).toEqual({ mcpServers: { 'agentrole-agent': SERVE } });
    expect(read('.mcp.json').includes('// nothing yet')).toBe(content.includes('//'));
  });

  test.each([
    ['.mcp.json', '{ "mcpServers": { "a": s3cret } }'],
    ['.mcp.json', '[]'],
    ['.mcp.json', '{ "mcpServers": [] }'],
    ['.mcp.json', '{ "mcpServers": {}, "mcpServers": {} }'],
    ['.mcp.json', '{ "mcpServers": { "agentrole-agent": { "command": "other" } } }'],
    ['.mcp.json', Buffer.from('\ufeff{}', 'utf16le')],
    ['.codex/config.toml', 'token = s3cret'],
    ['.codex/config.toml', 'mcp_servers = { a = { command = "x" } }'],
  ])('--write leaves alone a %s that it cannot edit (%#)', async (file, content) => {
    const { url, cwd } = project({ [file]: content });
    const { code, stderr } = await url('--client', file === '.mcp.json' ? 'claude-code' : 'codex', '--write');
    expect([code, stderr.includes('was left as it is'), stderr.includes('s3cret')]).toEqual([1, true, false]);
    expect(readFileSync(join(cwd, file))).toEqual(Buffer.from(content));
  });
});

describe('with a database', () => {
  test('Neon is detected, and wider entries are pointed out without their secrets', async () => {
    const { db } = await desk(server, {}, { kind: 'neon' });
    const mcpServers = {
      admin: { command: 'x', args: ['--dsn', db.url.replace('127.0.0.1', 'localhost')] },
      parts: {
        command: 'x',
        env: { PGHOST: 'localhost', PGPORT: `${server.port}`, PGUSER: 'app', PGPASSWORD: PASSWORD },
      },
      variable: { command: 'x', env: { DSN: reference('DATABASE_URL') } },
      account: { url: 'https://mcp.neon.tech/mcp', headers: { Authorization: `Bearer ${PASSWORD}` } },
      wide: { url: `${NEON_URL}&category=schema` },
      pinned: { url: NEON_URL },
      own: { command: 'x', args: [db.urlOf('agent')] },
      elsewhere: { command: 'x', args: [server.url('app', 'other')] },
      project: { url: 'https://mcp.neon.tech/mcp?projectId=another-1' },
    };
    const { url } = project({ '.mcp.json': JSON.stringify({ mcpServers }) });
    expect((await url('--db', db.url)).stdout).toBe(`${NEON_URL}\n`);
    const { stderr } = await url('--db', db.url, '--client', 'claude-code', '--write');
    const named = [...stderr.matchAll(/Not pinned: "(\w+)"/g)].map(([, name]) => name);
    expect(named).toEqual(['admin', 'parts', 'variable', 'account', 'wide']);
    expect(stderr).not.toContain(PASSWORD);
  });

  test("wider entries that Claude Code keeps for one project in the user's file are pointed out too", async () => {
    const { db } = await desk(server);
    const { url, home } = project();
    const mcpServers = { admin: { command: 'x', args: [db.url] }, own: { command: 'x', args: [db.urlOf('agent')] } };
    writeFileSync(join(home, '.claude.json'), JSON.stringify({ projects: { '/shop': { mcpServers }, '/other': {} } }));
    const { stderr } = await url('--db', db.url, '--client', 'claude-code', '--scope', 'user', '--write');
    expect(stderr.match(/Not pinned: "[^"]+"/g)).toEqual(['Not pinned: "admin (project /shop)"']);
  });

  test("a desktop client's entry starts the server with no PATH, and holds no password", async () => {
    const { db } = await desk(server);
    const { url, home } = project();
    const { password } = new URL((await url('--db', db.url, '--postgres')).stdout);
    expect(await db.as('agent', 'SELECT 1 AS one', password)).toEqual([{ one: 1 }]);
    await url('--db', db.url, '--client', 'claude-desktop', '--write');
    const file = readdirSync(home, { recursive: true }).find((name) => name.endsWith('claude_desktop_config.json'));
    const text = readFileSync(join(home, file), 'utf8');
    for (const secret of [password, PASSWORD]) expect(text).not.toContain(secret);
    const entry = JSON.parse(text).mcpServers['agentrole-agent'];
    expect(entry.args).toEqual([CLI, 'serve', '--connection', `agent@127.0.0.1:${server.port}/shop`]);
    const { rows } = await connectTo({ launch: { ...entry, env: { ...entry.env, PATH: '', HOME: home } } });
    expect(await rows('SELECT current_user')).toEqual([['agent']]);
  });

  test('an open route blocks, and nothing is printed or written', async () => {
    const { db } = await desk(server);
    await db.superuser('GRANT SELECT ON integration_tokens TO PUBLIC');
    const { url, cwd } = project();
    for (const flags of [[], ['--client', 'claude-code', '--write']])
      expect(await url('--db', db.url, ...flags)).toMatchObject({ code: 3, stdout: '' });
    expect(readdirSync(cwd)).toEqual(['agentrole.yaml']);
  });
});

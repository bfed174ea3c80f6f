import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { PASSWORD, SUPPORT_DESK, useServer } from '../support/postgres.js';
import { DEFINER, POLICY, project, roleExists } from './support.js';

const server = useServer();
const desk = () => server.fixture('plain', { schema: SUPPORT_DESK, appAccess: true });
const SECRET = 'agent-Pa55word-of-its-own';

test("a role's whole life: exit codes, streams, and no password anywhere", async () => {
  const db = await desk();
  const { run, cwd } = project(db);
  const step = async (line: string, code: number, stdout: string, password = SECRET) => {
    const result = await run(line, { AGENTROLE_PASSWORD: password });
    expect(result, line).toMatchObject({ code, stdout: expect.stringContaining(stdout) });
    expect(result.stderr, line).toContain(`Connected to shop on 127.0.0.1:${server.port} as admin`);
    expect(result.stdout, line).not.toContain('Connected to');
    for (const secret of [SECRET, PASSWORD, 'SCRAM-SHA', '\x1b'])
      expect(result.stdout + result.stderr, line).not.toContain(secret);
    return result;
  };
  const read = (password = SECRET) => db.as('support_agent', 'SELECT count(*)::int FROM orders', password);

  await step('check', 2, 'The role does not exist.');
  await step('plan', 0, 'withheld: phone (hidden)');
  await step('plan --exit-code --out saved.plan --format sql', 2, 'COMMIT;');
  await step('plan --format markdown', 0, '+ public.customers');
  expect(readFileSync(join(cwd, 'saved.plan'), 'utf8')).not.toContain(SECRET);
  expect(await roleExists(db)).toBe(false);
  const applied = await step('apply --yes --plan saved.plan', 0, 'Logged in as support_agent');
  expect(applied.stderr).toMatch(/agentrole url.*\n$/);
  expect(await read()).toEqual([{ count: 3 }]);
  await step('plan --exit-code', 0, 'No changes');
  await step('apply', 0, 'No changes');
  for (const format of ['text', 'json', 'sarif', 'html']) await step(`check --format ${format}`, 0, 'agent');
  await step('audit support_agent', 0, 'cannot change data');
  await step('audit', 2, 'admin can change data');

  await step('disable', 0, 'support_agent is disabled');
  await expect(read()).rejects.toThrow('not permitted to log in');
  await step('enable', 0, 'support_agent is enabled');
  await step('rotate', 1, '');
  await step('rotate', 0, 'Logged in with it', `${SECRET}-2`);
  await step('detach --dry-run', 0, 'DROP VIEW');
  expect(await read(`${SECRET}-2`)).toEqual([{ count: 3 }]);
  await step('detach --yes', 0, 'Detached');
  await expect(read(`${SECRET}-2`)).rejects.toThrow('permission denied');
  await step('destroy --dry-run', 0, 'DROP ROLE support_agent;');
  expect(await roleExists(db)).toBe(true);
  await step('destroy --yes', 0, 'Dropped support_agent');
  expect(await roleExists(db)).toBe(false);
  await step('destroy', 0, 'Nothing to destroy');
});

test('JSON is all that is on stdout, and carries a version', async () => {
  const { run } = project(await desk());
  for (const command of ['plan', 'apply --yes', 'check', 'audit support_agent']) {
    const { code, stdout } = await run(`${command} --format json`);
    expect([code, JSON.parse(stdout)]).toMatchObject([0, { version: 1, command: command.split(' ')[0] }]);
  }
});

test('a blocked plan exits 3 and gives the fix, who must run it, and an accept entry that works', async () => {
  const db = await desk();
  await db.superuser(DEFINER);
  const { run, cwd } = project(db);
  expect(await run('plan')).toMatchObject({ code: 3, stdout: expect.stringContaining('Blocked') });
  expect(await run('plan --format sql')).toMatchObject({ code: 3, stderr: expect.stringContaining('accept:') });
  expect(JSON.parse((await run('apply --yes --format json')).stdout)).toMatchObject({ outcome: 'blocked', ok: false });

  const { code, stdout, stderr } = await run('apply --yes');
  expect([code, stdout, await roleExists(db)]).toEqual([3, '', false]);
  expect(stderr).toMatch(
    /have .*cluster_admin.* run:\n[\s\S]*REVOKE EXECUTE ON ROUTINE public.peek\(integer, text\) FROM PUBLIC;/,
  );
  const entry = /^accept:\n( .*\n)+/m.exec(stderr)?.[0] ?? '';
  expect(parse(entry).accept[0].finding).toBe('definer-function:public.peek(integer, text)');
  writeFileSync(join(cwd, 'agentrole.yaml'), POLICY + entry);
  expect((await run('apply --yes')).code).toBe(0);
});

test('check tells wider from narrower, and the catalog from what was tried', async () => {
  const db = await desk();
  const { run } = project(db);
  await run('apply --yes');
  await db.as(
    db.owner,
    'GRANT SELECT ON integration_tokens TO support_agent; REVOKE ALL ON products FROM support_agent',
  );
  const { code, stdout } = await run('check');
  expect(code).toBe(2);
  expect(stdout).toMatch(
    /from the catalog[\s\S]*Wider than the policy\n.*integration_tokens[\s\S]*Narrower than the policy\n.*products/,
  );
  expect(stdout).toMatch(/tried by logging in[\s\S]*Allowed, but should be refused: .*integration_tokens/);
});

test('destroy previews what it must do in another database', async () => {
  const db = await desk();
  const { run } = project(db);
  await run('apply --yes');
  await server.superuser('SET ROLE support_agent; SELECT lo_create(0)', 'postgres');
  expect((await run('destroy --dry-run')).stdout).toMatch(
    /First, in database postgres\n[\s\S]*DROP OWNED[\s\S]*Then, in database shop/,
  );
});

test('.env is read as people save it, real variables win, and its CI is no confirmation', async () => {
  const db = await desk();
  const { run, cwd } = project(db);
  writeFileSync(join(cwd, '.env'), `\ufeffDATABASE_URL="${db.urlOf('app')}"\r\n# a comment\r\nexport CI=true\r\n`);
  expect((await run('audit', { DATABASE_URL: undefined })).stderr).toContain('as app');
  expect((await run('audit')).stderr).toContain('as admin');
  expect((await run('apply')).stderr).toContain('Not confirmed');
  expect(await roleExists(db)).toBe(false);
});

test('colour and width follow the environment', async () => {
  const { run } = project(await desk());
  expect((await run('plan', { FORCE_COLOR: '1' })).stdout).toContain('\x1b[');
  expect((await run('plan', { FORCE_COLOR: '1', NO_COLOR: '1' })).stdout).not.toContain('\x1b[');
  const prose = (await run('plan', { COLUMNS: '40' })).stdout.split('\n').filter((line) => !/;$|^ *--/.test(line));
  expect(prose.filter((line) => line.length > 40)).toEqual([]);
});

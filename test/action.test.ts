import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { DEFINER, POLICY, roleExists } from './cli/support.js';
import { filesIn, ROOT, read } from './docs/support.js';
import { folderWith } from './support/cli.js';
import { SUPPORT_DESK, useServer } from './support/postgres.js';

const server = useServer();
const ACTION = parse(read('action.yml'));
const CHECKOUT = 'action.yml action scripts src migrations templates package.json package-lock.json tsconfig.json';
const AGENT_PASSWORD = 'a-password-for-the-agent';

const checkout = folderWith();
const temp = folderWith();
const NPM = { npm_config_prefer_offline: 'true', NODE_ENV: 'production' };

/** Fails on any expression that is more than a name that we know. */
const fill = (text, values) =>
  String(text).replace(/\$\{\{ (.*?) }}/g, (_, name) => values[name] ?? expect.fail(`Unknown expression: ${name}`));
const fillAll = (map = {}, values = {}) =>
  Object.fromEntries(Object.entries(map).map(([name, text]) => [name, fill(text, values)]));

/** Runs the Action's steps as a runner does. */
function act(given, workspace, env = {}) {
  const values = {};
  for (const [name, input] of Object.entries(ACTION.inputs))
    values[`inputs.${name}`] = given[name] ?? input.default ?? '';
  const files = folderWith({ output: '', summary: '' });
  let [code, log] = [0, ''];
  for (const step of ACTION.runs.steps) {
    if (code !== 0) throw new Error(log);
    const { status, stdout, stderr } = spawnSync(
      step.shell,
      ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run],
      {
        encoding: 'utf8',
        cwd: resolve(workspace, fill(step['working-directory'] ?? '.', values)),
        env: {
          ...process.env,
          ...NPM,
          AGENTROLE_CONFIG_DIR: undefined,
          CI: 'true',
          RUNNER_TEMP: temp,
          GITHUB_ACTION_PATH: checkout,
          GITHUB_WORKSPACE: workspace,
          GITHUB_OUTPUT: join(files, 'output'),
          GITHUB_STEP_SUMMARY: join(files, 'summary'),
          ...env,
          ...fillAll(step.env, values),
        },
      },
    );
    [code, log] = [status, log + stdout + stderr];
    for (const [, name, value] of readFileSync(join(files, 'output'), 'utf8').matchAll(/^([\w-]+)=(.*)$/gm)) {
      values[`steps.${step.id}.outputs.${name}`] = value;
    }
  }
  const outputs = Object.fromEntries(
    Object.entries(ACTION.outputs).map(([name, { value }]) => [name, fill(value, values)]),
  );
  const report = outputs.report && readFileSync(outputs.report, 'utf8');
  return { code, log, outputs, report, summary: readFileSync(join(files, 'summary'), 'utf8') };
}

/** An example workflow's calls to the Action, each ready to run. */
function callsOf(example, db, workspace) {
  const values = {
    'secrets.ADMIN_DATABASE_URL': db.url,
    'steps.owner.outputs.url': db.url,
    'secrets.AGENT_PASSWORD': AGENT_PASSWORD,
  };
  return Object.values(parse(read(`examples/ci/${example}.yml`)).jobs)
    .flatMap(({ steps }) => steps.filter(({ uses }) => uses === './tools/agentrole'))
    .map((step) => () => act(fillAll(step.with, values), workspace, fillAll(step.env, values)));
}

beforeAll(() => {
  for (const name of CHECKOUT.split(' ')) cpSync(join(ROOT, name), join(checkout, name), { recursive: true });
});

const ACTIONLINT = process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, 'actionlint')));

test.runIf(ACTIONLINT)('actionlint passes the workflows and their use of the Action', () => {
  const workflows = [...filesIn('.github/workflows', '.yml'), ...filesIn('examples/ci', '.yml')].filter(
    (file) => !file.includes('gitlab'),
  );
  const repository = folderWith({
    'action.yml': read('action.yml'),
    'tools/agentrole/action.yml': read('action.yml'),
    ...Object.fromEntries(workflows.map((file) => [`.github/workflows/${file.replaceAll('/', '-')}`, read(file)])),
  });
  mkdirSync(join(repository, '.git'));
  const lint = () => spawnSync('actionlint', { cwd: repository, encoding: 'utf8' });
  expect(lint()).toMatchObject({ status: 0, stdout: '' });
  writeFileSync(
    join(repository, '.github/workflows/x.yml'),
    read('examples/ci/plan.yml').replace('command:', 'comand:'),
  );
  expect(lint().stdout).toContain('"comand" is not defined');
});

test('no script has an expression written into it', () => {
  const workflows = [...filesIn('.github/workflows', '.yml'), ...filesIn('examples/ci', '.yml')];
  const jobs = workflows.flatMap((file) => Object.values(parse(read(file)).jobs ?? {}));
  const steps = [ACTION.runs, ...jobs].flatMap((job) => job.steps);
  expect(steps.filter(({ run }) => run?.includes('${{'))).toEqual([]);
});

test('the example workflows plan, deploy and check', { timeout: 300_000 }, async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const workspace = folderWith({ 'agentrole.yaml': POLICY });
  const [plan, detach, apply, check] = ['plan', 'deploy', 'nightly'].flatMap((name) => callsOf(name, db, workspace));
  const agentReads = () => db.as('support_agent', 'SELECT email FROM customers WHERE id = 1', AGENT_PASSWORD);

  const planned = plan();
  expect(planned).toMatchObject({ code: 0, outputs: { 'exit-code': '0', changes: 'true' }, summary: planned.report });
  expect(planned.report).toMatch(/^### agentrole plan/);
  expect(await roleExists(db)).toBe(false);
  const built = statSync(join(checkout, 'dist/cli.cjs')).mtimeMs;

  expect(detach()).toMatchObject({ code: 0 });
  const applied = apply();
  expect(applied).toMatchObject({ code: 0, summary: expect.stringContaining('### agentrole apply: done') });
  for (const secret of [AGENT_PASSWORD, db.url]) expect(JSON.stringify(applied)).not.toContain(secret);

  const migration = 'ALTER TABLE customers ALTER email TYPE varchar(200)';
  await expect(db.as(db.owner, migration)).rejects.toThrow('used by a view');
  expect(detach()).toMatchObject({ code: 0 });
  await db.as(db.owner, migration);
  expect(apply()).toMatchObject({ code: 0 });
  expect(await agentReads()).toEqual([{ email: 'c***@example.com' }]);
  expect(plan()).toMatchObject({ code: 0, outputs: { changes: 'false' } });
  expect(check()).toMatchObject({ code: 0 });

  await db.as(db.owner, DEFINER);
  const drifted = check();
  expect(drifted).toMatchObject({ code: 2, outputs: { 'exit-code': '2' } });
  expect(drifted.summary).toContain('definer-function:public.peek');
  expect(JSON.parse(drifted.report).runs[0].results[0].ruleId).toBe('definer-function');

  await db.superuser(DEFINER.replace('peek', 'theirs'));
  expect(plan()).toMatchObject({ code: 3, outputs: { changes: '' }, report: expect.stringContaining(': blocked') });
  expect(statSync(join(checkout, 'dist/cli.cjs')).mtimeMs).toBe(built);
});

test('the preview workflow applies on a branch', async () => {
  const db = await server.fixture('neon', { schema: SUPPORT_DESK });
  const calls = callsOf('neon-preview', db, folderWith({ 'agentrole.yaml': POLICY }));
  expect(calls.map((call) => call().code)).toEqual([0, 0]);
  expect(await roleExists(db)).toBe(true);
});

test('inputs reach the command as text', async () => {
  const db = await server.fixture('plain', { schema: `${SUPPORT_DESK}; CREATE TABLE "a\`\`\`b" (id int)` });
  const config = `a "b" $(touch ran); c.yaml`;
  const workspace = folderWith({ [`my db/${config}`]: POLICY });
  const where = { 'database-url': db.url, 'working-directory': 'my db' };
  const args = ' --out=a plan.json\r\n\n--exit-code\n';
  expect(act({ ...where, command: 'plan', config, role: 'support_agent', args }, workspace)).toMatchObject({
    code: 2,
    outputs: { changes: 'true' },
  });
  expect(['ran', 'a plan.json'].map((name) => existsSync(join(workspace, 'my db', name)))).toEqual([false, true]);

  const audited = act({ ...where, command: 'audit', role: 'app', format: 'json' }, workspace);
  expect(JSON.parse(audited.report).role).toBe('app');
  expect(act({ ...where, command: 'plan', format: 'text' }, workspace).summary).toContain('\n````text\n');
});

test.each([
  [{ command: 'url' }, 'command must be one of'],
  [{ 'database-url': '' }, 'database-url is empty'],
  [{ args: '--format=json' }, 'Use the inputs'],
  [{ config: 'missing.yaml' }, 'missing.yaml'],
  [{ format: 'sarif' }, 'sarif'],
])('%j fails and changes nothing', async (inputs, message) => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const workspace = folderWith({ 'agentrole.yaml': POLICY });
  const result = act({ command: 'apply', 'database-url': db.url, ...inputs }, workspace, { DATABASE_URL: db.url });
  expect(result).toMatchObject({ code: 1, outputs: { 'exit-code': '1', report: '' } });
  for (const text of [result.log, result.summary]) expect(text).toContain(message);
  expect(await roleExists(db)).toBe(false);
});

import MarkdownIt from 'markdown-it';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { project } from '../cli/support.js';
import { useServer } from '../support/postgres.js';
import { browse, CHROMIUM, sarifResults } from './support.js';

const NAMES = [
  '<img src=x onerror=alert(1)>',
  '</details></script><b id=evil>',
  'a|b `c` ``` @octocat #1',
  'x\n```\n# evil\n[a](b) {0}',
  '\x1b[31mred\x07\x9b\u202e\r',
  '::error::evil',
  'y\n::stop-commands::evil',
  'z ::warning::evil ##[error]evil ##vso[a]',
  `it's: "quoted" # \\`,
];

const server = useServer();
const outputs: Record<string, string> = {};
const logs: string[] = [];
const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;
const each = (sql: (name: string) => string) => NAMES.map((name) => sql(quoted(name))).join(';');

beforeAll(async () => {
  const columns = NAMES.map((name) => `${quoted(name)} text`).join();
  const db = await server.fixture('plain', {
    schema: each((name) => `CREATE TABLE ${name} (${columns}, password text)`),
  });
  const { run } = project(db, 'version: 1\nroles:\n  agent:\n    read: [public.*, "gone\\n::error::evil"]\n');
  async function record(label: string, line: string, code: number, COLUMNS?: string) {
    const result = await run(line, { COLUMNS });
    expect(result.code, `${line}: ${result.stderr}`).toBe(code);
    outputs[label] = result.stdout;
    logs.push(result.stderr);
  }
  for (const format of ['text', 'json', 'markdown', 'sql'])
    await record(`plan ${format}`, `plan --format ${format}`, 0);
  await record('plan narrow', 'plan', 0, '20');
  await record('apply', 'apply --yes', 0);
  await db.as(
    db.owner,
    each((name) => `GRANT INSERT ON ${name} TO agent, PUBLIC`),
  );
  await db.superuser(
    each((name) => `CREATE FUNCTION ${name}() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1'`),
  );
  for (const format of ['text', 'markdown']) await record(`blocked ${format}`, `plan --format ${format}`, 3);
  await record('blocked apply', 'apply --yes', 3, '20');
  for (const format of ['text', 'json', 'sarif', 'html']) {
    await record(`check ${format}`, `check --format ${format}`, 2);
    await record(`audit ${format}`, `audit --format ${format}`, 2);
  }
  await record('destroy', 'destroy --dry-run', 0);
});

test('no output holds a control character or a command to a CI runner', () => {
  for (const [label, text] of [...Object.entries(outputs), ['stderr', logs.join('')]]) {
    expect(text.replaceAll('\n', ''), label).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    expect(text, label).not.toMatch(/^\s*::/m);
    // The script must keep each name's meaning, so it is spelled as Postgres reads it.
    if (label !== 'plan sql') expect(text, label).not.toMatch(/##(vso)?\[/);
  }
});

test('JSON gives the names back exactly, and SARIF stays valid', () => {
  expect(JSON.parse(outputs['plan json']).roles[0].reads[0].columns).toEqual(NAMES);
  for (const command of ['check', 'audit'])
    expect(sarifResults(outputs[`${command} sarif`]).length).toBeGreaterThan(NAMES.length);
});

test("the accept entries parse to the findings' ids", () => {
  const { accept } = parse(/^accept:\n( .*\n)+/m.exec(outputs['blocked text'])?.[0] ?? '');
  const { findings } = JSON.parse(outputs['check json']).roles[0];
  const ids = findings.filter(({ rule }) => rule === 'definer-function').map(({ id }) => id);
  expect(ids).toHaveLength(NAMES.length);
  expect(accept.map(({ finding }) => finding).sort()).toEqual(ids.sort());
});

test.each(['plan markdown', 'blocked markdown'])('%s has names only inside code', (label) => {
  const page = new MarkdownIt({ html: true, linkify: true }).render(outputs[label]);
  expect(page).toContain('@octocat');
  expect(page.replace(/<code[^>]*>[^<]*<\/code>/g, '')).not.toMatch(/evil|octocat|img|quoted/);
});

test.runIf(CHROMIUM).each(['check html', 'audit html'])('%s shows names as text', async (label) => {
  const { page, problems } = await browse(outputs[label]);
  for (const row of await page.locator('#map summary').all()) await row.click();
  expect(await page.locator('#map').innerText()).toContain(NAMES[0]);
  expect(await page.locator('img, #evil').count()).toBe(0);
  expect(problems).toEqual([]);
});

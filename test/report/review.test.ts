import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { accessMap } from '../../src/report/access-map.js';
import { DEFINER, POLICY, project } from '../cli/support.js';
import { applyFor, checkFor } from '../support/agent.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';
import { browse, CHROMIUM, sarifResults } from './support.js';

const server = useServer();

async function drifted() {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const shop = project(db);
  await shop.run('apply --yes');
  await db.as(db.owner, `${DEFINER}; GRANT INSERT ON ticket_replies TO support_agent`);
  return { db, ...shop };
}

test('SARIF points into the policy file, and its fingerprints outlast an edit', async () => {
  const { run, cwd } = await drifted();
  const results = async (env = {}) =>
    sarifResults((await run('check --format sarif', { GITHUB_WORKSPACE: undefined, ...env })).stdout);
  const before = await results();
  expect(before.find(({ ruleId }) => ruleId === 'definer-function')).toMatchObject({
    level: 'error',
    message: { text: expect.stringContaining('REVOKE EXECUTE') },
    locations: [{ physicalLocation: { artifactLocation: { uri: 'agentrole.yaml' }, region: { startLine: 3 } } }],
  });
  writeFileSync(join(cwd, 'agentrole.yaml'), `# A comment.\n${POLICY}`);
  const after = await results({ GITHUB_WORKSPACE: dirname(cwd) });
  expect(after.map((each) => each.partialFingerprints)).toEqual(before.map((each) => each.partialFingerprints));
  expect(after[0].locations[0].physicalLocation.artifactLocation.uri).toMatch(/^cwd-\w+\/agentrole.yaml$/);
});

test.runIf(CHROMIUM)('the map shows each kind of access, opens to columns and has a dark side', async () => {
  const { run } = await drifted();
  const { page, problems } = await browse((await run('check --format html')).stdout);
  const rows = await page.locator('#map summary').allInnerTexts();
  expect(rows.map((text) => text.trim().replace(/\s+/g, ' '))).toEqual([
    'public.ticket_replies writable whole',
    'public.customers masked some columns',
    'public.orders filtered',
    'public.products whole',
    'public.tickets whole',
    'public.integration_tokens hidden',
  ]);
  await page.click('[data-level=masked]');
  expect(await page.innerText('#shown')).toBe('1 of 6 shown');
  await page.click('#map summary:has-text("public.customers")');
  await expect.poll(() => page.innerText('#map')).toMatch(/email\s+masked[\s\S]*phone\s+hidden/);
  expect(await page.innerText('main')).toMatch(/definer-function:public.peek[\s\S]*REVOKE EXECUTE/);

  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  expect(problems).toEqual([]);
  await expect(page.addScriptTag({ content: 'document.title = "changed"' })).rejects.toThrow('Content Security Policy');
});

test
  .runIf(CHROMIUM)
  .each([
    'GRANT SELECT (email) ON customers TO support_agent',
    'CREATE OR REPLACE VIEW support_agent.customers AS SELECT id, name, email, created_at FROM public.customers',
  ])('the map does not call a column masked after: %s', async (sql) => {
  const { db, run } = await drifted();
  await db.as(db.owner, sql);
  const { page } = await browse((await run('check --format html')).stdout);
  const row = await page.innerText('#map summary:has-text("public.customers")');
  expect(row).toContain('beyond policy');
  expect(row).not.toContain('masked');
});

test("audit says what Supabase's read-only user leaves open, and ends with the guards", async () => {
  const db = await server.fixture('supabase', {
    schema: `${SUPPORT_DESK} ALTER TABLE orders ENABLE ROW LEVEL SECURITY; GRANT INSERT (body) ON tickets TO anon`,
  });
  const { code, stdout } = await project(db, null).run('audit supabase_read_only_user');
  expect(code).toBe(2);
  for (const text of ['public.integration_tokens.token', 'public.orders with BYPASSRLS', 'body (by anon)'])
    expect(stdout).toContain(text);
  expect(stdout).toMatch(/read_only=true, stops writes at most. The agent can still read .*secret columns/);
  expect(stdout).toMatch(
    /\nGuards.*\n +No writes +database privilege.*\n( .*\n)* +Secrets withheld +nothing.*\n( .*\n)+$/,
  );
});

test("the map does not hold an extension's reference data against the policy", async () => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  await db.superuser('CREATE EXTENSION pg_stat_statements');
  await applyFor(db);
  const { ok, roles } = await checkFor(db);
  expect(ok).toBe(true);
  expect(accessMap(roles).find(({ table }) => table === 'public.pg_stat_statements').cells[0].levels).toEqual([
    'whole',
  ]);
});

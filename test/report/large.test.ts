import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from 'vitest';
import { project } from '../cli/support.js';
import { useServer } from '../support/postgres.js';
import { browse, CHROMIUM, sarifResults } from './support.js';

const server = useServer();
let shop: ReturnType<typeof project>;
const lines = (text: string) => text.split('\n').length;

beforeAll(async () => {
  const db = await server.fixture('plain', {
    schema: `DO $$ BEGIN FOR i IN 1..1100 LOOP
      EXECUTE format('CREATE TABLE t%s (id int, title_%s varchar(80), password_hash varchar(80))', i, i);
      IF i <= 500 THEN EXECUTE format('ALTER TABLE t%s ENABLE ROW LEVEL SECURITY', i); END IF;
    END LOOP; END $$`,
  });
  shop = project(db, 'version: 1\nroles:\n  agent:\n    read:\n      public.*: { rows: all }\n');
});

test('a slow reader gets the whole plan, whose end stays short', async () => {
  const { child, done } = shop.start('plan');
  child.stdout.pause();
  await sleep(1500);
  child.stdout.resume();
  const { code, stdout } = await done;
  expect([code, stdout.match(/^ {2}GRANT SELECT \(/gm)?.length]).toEqual([0, 1100]);
  const end = stdout.slice(stdout.indexOf('Row security:'));
  expect(end).toMatch(/Held back on 500 tables[\s\S]*agent gains 1,100 tables; 1,100 columns withheld.\n$/);
  expect(lines(end)).toBeLessThan(15);
});

test('a closed pipe changes neither the exit code nor stderr', async () => {
  const { child, done } = shop.start('plan --exit-code');
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 2, stderr: expect.stringMatching(/^Connected to .*\n$/) });
});

test('Markdown fits a comment, with access first and the SQL folded', async () => {
  const { stdout } = await shop.run('plan --format markdown');
  expect(stdout.length).toBeLessThanOrEqual(60_000);
  expect(stdout).toMatch(
    /^### .*\n\n.*gains 1,100 tables[\s\S]*Held back on 500[\s\S]*<summary>SQL[\s\S]*more lines.*\n```\n\n<\/details>\n$/,
  );
});

test("an owner's audit stays short, and its SARIF complete", async () => {
  const { stdout } = await shop.run('audit');
  expect(stdout).toContain('It can change 1,100 tables');
  expect(lines(stdout)).toBeLessThan(90);
  const results = sarifResults((await shop.run('audit --format sarif')).stdout);
  expect(results.filter(({ ruleId }) => ruleId === 'table-write')).toHaveLength(1100);
});

test.runIf(CHROMIUM)('the page finds one table among them by a column', async () => {
  const { page, problems } = await browse((await shop.run('audit --format html')).stdout);
  await page.fill('#search', 'TITLE_777');
  expect(await page.innerText('#shown')).toBe('1 of 1,100 shown');
  await page.click('#map details:not([hidden]) summary');
  await expect.poll(() => page.innerText('#map')).toMatch(/public.t777[\s\S]*password_hash\s+secret/);
  expect(problems).toEqual([]);
});

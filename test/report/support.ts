import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { folderWith } from '../support/cli.js';

const schemaFile = createRequire(import.meta.url).resolve('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(
  JSON.parse(readFileSync(schemaFile, 'utf8')),
);

/** The results of a log that meets the schema and what GitHub asks beyond it. */
export function sarifResults(text: string) {
  const log = JSON.parse(text);
  validate(log);
  expect(validate.errors).toBeNull();
  const [{ tool, results }] = log.runs;
  for (const { ruleId, ruleIndex, locations } of results) {
    expect(tool.driver.rules[ruleIndex]).toMatchObject({ id: ruleId, help: { text: expect.any(String) } });
    expect(locations[0].physicalLocation.artifactLocation.uri).toMatch(/^[^/:]+(\/|$)/);
    expect(locations[0].physicalLocation.region.startLine).toBeGreaterThan(0);
  }
  expect(new Set(results.map((each) => each.partialFingerprints.primaryLocationLineHash)).size).toBe(results.length);
  return results;
}

export const CHROMIUM = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
  .find(existsSync);

/** `problems` gathers script errors, refusals by the page's own policy, dialogs and requests. */
export async function browse(markup: string) {
  const browser = await chromium.launch({ executablePath: CHROMIUM });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ offline: true });
  const file = join(folderWith(), 'report.html');
  writeFileSync(file, markup);
  const { href } = pathToFileURL(file);
  const problems: string[] = [];
  page.on('console', (message) => problems.push(message.text()));
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('dialog', (dialog) => problems.push(dialog.message()) && dialog.dismiss());
  page.on('request', (request) => request.url() !== href && problems.push(request.url()));
  await page.goto(href);
  return { page, problems };
}

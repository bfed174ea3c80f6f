import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { transform } from 'rolldown/utils';
import { afterAll, expect, test } from 'vitest';
import * as library from '../../src/index.js';
import { POLICY } from '../cli/support.js';
import { folderWith, PACKAGE } from '../support/cli.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';
import { run } from '../support/processes.js';
import { blocksOf, ROOT, read, spansOf } from './support.js';

const server = useServer();
const page = read('docs/library.md');
const examples = blocksOf(page, 'ts');

// Inside the built package, where "agentrole" resolves to it.
const folder = mkdtempSync(join(PACKAGE, 'examples-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test('every export is on the page', () => {
  const named = spansOf(page).map((span) => span.split('(')[0]);
  expect(Object.keys(library).filter((name) => !named.includes(name))).toEqual([]);
});

test('the examples type-check', async () => {
  const files = examples.map((code, at) => {
    writeFileSync(join(folder, `${at}.ts`), code);
    return `${at}.ts`;
  });
  const compilerOptions = {
    noEmit: true,
    emitDeclarationOnly: false,
    declaration: false,
    rootDir: ROOT,
    paths: { agentrole: [join(ROOT, 'src/index.ts')] },
  };
  const config = { extends: join(ROOT, 'tsconfig.json'), compilerOptions, files };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
  expect(await run(join(ROOT, 'node_modules/.bin/tsc'), ['--project', folder]).catch(String)).toBe('');
});

test.each(examples)('example %$ prints what it says', async (example) => {
  const db = await server.fixture('plain', { schema: SUPPORT_DESK });
  const file = join(folder, 'example.js');
  writeFileSync(file, (await transform('example.ts', example)).code);
  const options = { cwd: folderWith({ 'agentrole.yaml': POLICY }), env: { ...process.env, DATABASE_URL: db.url } };
  options.env.FORCE_COLOR = '0';
  expect(await run(process.execPath, [file], options)).toContain(/\/\/ prints: (.*)/.exec(example)[1]);
});

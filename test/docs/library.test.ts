import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { transform } from 'rolldown/utils';
import { afterAll, expect, test } from 'vitest';
import { closure } from '../../src/collections.js';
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

test("the published types need no package's types but Node's", async () => {
  const types = folderWith({});
  await run(join(ROOT, 'node_modules/.bin/tsc'), ['--noCheck', '--outDir', types], { cwd: ROOT });
  const importsOf = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/(?:from |import\()['"]([^'"]+)/g)].map(([, name]) => name);
  const files = closure([join(types, 'index.d.ts')], (file) =>
    importsOf(file)
      .filter((name) => name.startsWith('.'))
      .map((name) => join(dirname(file), name.replace(/js$/, 'd.ts'))),
  );
  expect(files.size).toBeGreaterThan(20);
  expect([...files].flatMap(importsOf).filter((name) => !/^(\.|node:)/.test(name))).toEqual([]);
});

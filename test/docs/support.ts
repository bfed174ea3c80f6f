import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import MarkdownIt from 'markdown-it';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/bundle.js';
import { COMMANDS } from '../../src/cli/commands.js';

export { ROOT };

export const read = (file) => readFileSync(join(ROOT, file), 'utf8');

export const filesIn = (folder, ending) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name}`);

export const PAGES = ['README.md', ...filesIn('docs', '.md')];

export const tokensOf = (text) =>
  new MarkdownIt({ html: true }).parse(text, {}).flatMap((token) => [token, ...(token.children ?? [])]);

export const blocksOf = (text, language) =>
  tokensOf(text)
    .filter(({ type, info }) => type === 'fence' && info === language)
    .map(({ content }) => content);

export const spansOf = (text) =>
  tokensOf(text)
    .filter(({ type }) => type === 'code_inline')
    .map(({ content }) => content);

/** From this heading to the next of any level. */
export function section(page, heading) {
  const found = read(page)
    .split(/^##+ /m)
    .find((part) => part.startsWith(`${heading}\n`));
  if (!found) throw new Error(`${page} has no section "${heading}".`);
  return found;
}

export function program() {
  const root = new Command('agentrole');
  for (const register of COMMANDS) register(root);
  return root;
}

/** `vitest --update` rewrites what stands between the page's two markers. */
export async function expectGenerated(page, name, text) {
  const between = new RegExp(`(<!-- generated: ${name} -->\n).*(<!-- end: ${name} -->)`, 's');
  expect(read(page)).toMatch(between);
  await expect(read(page).replace(between, (_, start, end) => `${start}${text}\n${end}`)).toMatchFileSnapshot(
    join(ROOT, page),
  );
}

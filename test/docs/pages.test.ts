import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { parsePolicy } from '../../src/policy/parse.js';
import { blocksOf, filesIn, PAGES, ROOT, read, spansOf, tokensOf } from './support.js';

const anchorsOf = (page) =>
  tokensOf(read(page)).flatMap(({ type }, at, tokens) =>
    type === 'heading_open'
      ? tokens[at + 1].content
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-')
      : [],
  );

/** A page may show only a role's keys, or only `accept`. */
function wholePolicy(block) {
  if (block.startsWith('    ')) return `roles:\n  agent:\n${block}`;
  return /^roles:/m.test(block) ? block : `roles: { agent: { read: [public.*] } }\n${block}`;
}

describe.each(PAGES)('%s', (page) => {
  test('its links lead somewhere', () => {
    const links = tokensOf(read(page)).flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? []);
    const broken = links.filter((link) => {
      if (link.startsWith('https://')) return false;
      const [path, anchor] = link.split('#');
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
    });
    const paths = spansOf(read(page)).filter((span) => /^(src|test|bench)\/[\w./-]*$/.test(span));
    expect([...broken, ...paths.filter((path) => !existsSync(join(ROOT, path)))]).toEqual([]);
  });

  const policies = blocksOf(read(page), 'yaml').filter((block) => !block.startsWith('- uses:'));
  test.each(policies)('policy %$ is valid', async (block) => {
    expect((await parsePolicy(wholePolicy(block), page)).roles).not.toEqual([]);
  });
});

test('the README links to every page', () => {
  expect(PAGES.slice(1).filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});

test('the install commands name the file that npm pack writes', () => {
  const named = PAGES.flatMap((page) => read(page).match(/agentrole-[\d.]+\.tgz/g) ?? []);
  expect(new Set(named)).toEqual(new Set([`agentrole-${JSON.parse(read('package.json')).version}.tgz`]));
});

test("ci.md lists the Action's inputs and outputs", () => {
  const { inputs, outputs } = parse(read('action.yml'));
  const listed = [...read('docs/ci.md').matchAll(/^\| `([\w-]+)` \|/gm)].map(([, name]) => name);
  expect(listed).toEqual(Object.keys({ ...inputs, ...outputs }));
});

describe('findings.md', () => {
  const source = [...filesIn('src/access', '.ts'), ...filesIn('src/plan', '.ts')].map(read).join('\n');
  const all = (pattern, text = source) => [...text.matchAll(pattern)].flatMap(([, ...ids]) => ids.filter(Boolean));
  const documented = spansOf(read('docs/findings.md'));

  // Ids that the source puts together from a variable, by the text that does so.
  const COMPUTED = {
    'kind}-create`': ['schema-create', 'database-create'],
    '{change}-rls:': ['enable-rls', 'force-rls'],
    'rule = what': ['condition', 'mask'],
    'rule: kind.rule': [],
  };

  test('has every rule', () => {
    expect(Object.keys(COMPUTED).filter((text) => !source.includes(text))).toEqual([]);
    const unread = all(/(\brule: (?!string\b|'|\w+ \? ').*)/g);
    expect(unread.filter((line) => !Object.keys(COMPUTED).some((text) => line.includes(text)))).toEqual([]);

    const rules = [
      ...all(/\brule: (?:\w+ \? '([\w-]+)' : )?'([\w-]+)'/g),
      ...all(/\b(?:observation|report)\(\s*'([\w-]+)'/g),
      ...Object.values(COMPUTED).flat(),
    ];
    expect(rules).toEqual(expect.arrayContaining(['table-read', 'implicit-definer', 'view-owner']));
    expect(rules.filter((rule) => rule !== 'residual' && !documented.includes(rule))).toEqual([]);
  });

  test('has every residual', () => {
    const ids = all(/(?:residual\(|^ {2}\[)'([\w-]+)'/gm, read('src/access/rules/residual.ts'));
    expect(documented.filter((span) => span.startsWith('residual:')).sort()).toEqual(
      ids.map((id) => `residual:${id}`).sort(),
    );
  });
});

import { readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { policyJsonSchema } from '../../src/policy/json-schema.js';
import { parse, refusal, role, roleFile, withoutPositions } from './support.js';

const reference = readFileSync(new URL('../../docs/policy.md', import.meta.url), 'utf8');
const examples = [...reference.matchAll(/```yaml\n(.*?)```/gs)].map((match) => match[1]);
const [FULL] = examples;

test('every example in the reference is valid', async () => {
  expect(examples.length).toBeGreaterThan(1);
  for (const example of examples) expect((await parse(example)).roles).not.toEqual([]);
});

test('reads every key, with positions', async () => {
  const policy = await parse(FULL);
  expect(policy).toMatchObject({
    origin: 'file',
    rls: 'auto',
    roleCount: 1,
    accept: [{ reason: 'returns published products only' }],
  });
  expect(policy.roles[0]).toMatchObject({
    name: 'support_agent',
    read: [
      { name: { text: 'public.products', at: { file: 'agentrole.yaml', line: 6, column: 7 } } },
      { name: { text: 'reporting.*' } },
      { rows: 'all' },
      { rows: { text: "region = 'EU'", columns: ['region'], at: { line: 9, column: 30 } } },
      {
        columns: [{ text: 'id' }, { text: 'name' }, { text: 'email' }],
        masks: [{ column: { text: 'email' }, mask: 'email' }],
      },
    ],
    hide: [{ optional: false }, { name: { text: 'public.*.phone' } }],
    limits: { connections: 10, statementTimeout: 30_000, expires: '2030-06-30T00:00:00.000Z' },
    password: { env: 'SUPPORT_AGENT_PASSWORD' },
  });
});

test.each([
  ['a BOM', (text) => `\uFEFF${text}`],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['document markers', (text) => `---\n${text}---\n`],
  ['no-break spaces', (text) => text.replace(/^ +|(?<=^\s*\w+:) /gm, (spaces) => '\u00A0'.repeat(spaces.length))],
  [
    'upper-case keys',
    (text) => text.replace(/\b(roles|read|hide|rows|mask|env|statementTimeout|reason):/g, (key) => key.toUpperCase()),
  ],
  ['upper-case values', (text) => text.replace(/\b(auto|all|secrets)\b/g, (word) => word.toUpperCase())],
  ['snake_case keys', (text) => text.replace('statementTimeout', 'statement_timeout')],
])('%s changes nothing', async (_, change) => {
  expect(withoutPositions(await parse(change(FULL)))).toEqual(withoutPositions(await parse(FULL)));
});

test.each(['read: a.b', 'read: [a.b]', 'read:\n  a.b:', 'read:\n  - a.b:\n  -', 'read: { a.b: {} }'])(
  '%j reads one table',
  async (body) => {
    expect(withoutPositions((await role(body)).read)).toEqual([{ name: { text: 'a.b' }, masks: [], view: false }]);
  },
);

test('empty values mean the defaults, and never a default read', async () => {
  const expected = {
    name: 'agent',
    read: [],
    hide: [],
    withhold: ['secrets'],
    limits: { connections: 10, statementTimeout: 30_000 },
    log: false,
    harden: false,
  };
  expect(withoutPositions(await role(''))).toEqual(expected);
  expect(withoutPositions(await role('read:\nhide:\nwithhold:\n  -\nlimits:\npassword:\nlog:'))).toEqual(expected);
});

test('withhold means what it lists', async () => {
  expect((await role('withhold: []')).withhold).toEqual([]);
  expect((await role('withhold: personal')).withhold).toEqual(['personal']);
});

test('a role overrides the top-level switches', async () => {
  const { roles } = await parse('log: yes\nharden: true\nroles: { a: , b: { harden: false } }');
  expect(roles.map(({ log, harden }) => [log, harden])).toEqual([
    [true, true],
    [true, false],
  ]);
});

test('anchors, merge keys and aliases in lists', async () => {
  const { roles } = await parse(
    'roles:\n  a: &a\n    read: x.*\n    hide: &h [x.y]\n  b:\n    hide: [*h, x.z]\n    <<: *a',
  );
  expect(withoutPositions(roles[1])).toMatchObject({
    read: [{ name: { text: 'x.*' } }],
    hide: [{ name: { text: 'x.y' } }, { name: { text: 'x.z' } }],
  });
});

test('names that look like other YAML types stay as typed', async () => {
  const [rule] = (await role('read: { t: { columns: [007, true, 1e3], mask: { constructor: redact } } }')).read;
  expect(rule.columns.map((column) => column.text)).toEqual(['007', 'true', '1e3']);
  expect(rule.masks[0].column.text).toBe('constructor');
});

test('times and dates', async () => {
  expect((await role('limits: { statementTimeout: 1.5 min, expires: 2030-06-30T18:00+02:00 }')).limits).toMatchObject({
    statementTimeout: 90_000,
    expires: '2030-06-30T16:00:00.000Z',
  });
});

describe('refusals', () => {
  test.each([
    ['hdie: [a.b]', ':3:5  agent: unknown key "hdie". Did you mean "hide"?'],
    ['read: { t: { colums: [a] } }', 'Did you mean "columns"?'],
    ['read:\n  - t: { row: all }', 'Did you mean "rows"?'],
    ['read:\n  t:\n    rows:', ':5:9  rows: write all, or'],
    ['read: { t: { rows: " " } }', 'rows: write all, or'],
    ['read: { t: { columns: } }', 'columns: list at least one'],
    ['read: { t: { columns: [] } }', 'columns: list at least one'],
    ["read: { t: { columns: ['*'] } }", 'is a pattern'],
    ['read: { t: { mask: { a: } } }', 'expected redact, email'],
    ['read: { t: { mask: { a: redcat } } }', 'Did you mean "redact"?'],
    ['read: { t: { mask: { a: { sql: "1, 2" } } } }', 'sql: expected exactly one'],
    ['read: { t: { mask: { __proto__: redact } } }', `'"__proto__"'`],
    ['read:\n  t:\n  rows: a = 1', 'rows: expected nothing after the table name'],
    ['read:\n  - t:\n    rows:', 'its own dash'],
    ['read:\n  t:\n    rows: ! deleted', 'in SQL, write NOT'],
    ['read: [a.b.c]', 'write a.b: { columns: [c] }'],
    ['read: a.b, c.d', 'several names'],
    ['read: { a..b: }', 'empty part'],
    ['hide:\n  - *.users', "single quotes: '*.users'"],
    ['read:\n  *.users:', "single quotes: '*.users'"],
    ['hide: [*]', 'single quotes'],
    ['hide:\n  - "A b".c', 'Put the whole value in single quotes'],
    ['hide: [a]\nhide: [b]', ':4:5  this key is given twice; the first is on line 3'],
    ['Hide: [a]\nhide: [b]', '"hide" is given twice'],
    ['Hide: [a]\nHIDE: [b]', '"hide" is given twice'],
    ['withhold: [secret]', 'Did you mean "secrets"?'],
    ['limits: { statementTimeout: 30 }', 'with its unit'],
    ['limits: { expires: 2030-02-30 }', 'expected a date'],
    ['limits: { connections: 0 }', '1 or more'],
  ])('%j', async (body, message) => {
    expect(await refusal(parse(roleFile(body)))).toContain(message);
  });

  test.each([
    ['', 'name at least one role'],
    ['roles: {}', 'name at least one role'],
    ['roles:\n\ta:', ':2:1  YAML does not allow a tab'],
    ['version: 2\nroles: { a: }', 'version 1 only'],
    ['roles: { a: }\n---\nroles: { b: }', 'a second YAML document'],
    ['```yaml\nroles: { a: }\n```', 'Markdown code fence'],
    ['roles: { pg_x: }', 'reserves'],
    ['roles: { PUBLIC: }', 'reserves'],
    [`roles: { ${'é'.repeat(32)}: }`, '63 bytes'],
    ['roles: { a: }\naccept: [{ finding: x }]', 'reason: say why'],
    ['roles: &r { a: *r }', 'no such anchor'],
    ['roles: { a: }\n"\\e[2J": 1', '\\u001b[2J'],
  ])('%j', async (text, message) => {
    expect(await refusal(parse(text))).toContain(message);
  });

  test('come all at once, in file order', async () => {
    const message = await refusal(parse(roleFile('red: x\nread: { t: { rows: "1;" }, a.b.c: }\nlog: 2\nlog: 3')));
    expect(message.split('\n').map((line) => line.split('  ')[0].replace('agentrole.yaml:', ''))).toEqual([
      '3:5',
      '4:24',
      '4:32',
      '5:10',
      '6:5',
    ]);
  });

  test.each([
    'X',
    '{ X }',
    '{ value: X }',
    '{ env: X! }',
    '[X]',
    '*X',
    '!X',
    '|X',
    '"X',
    '"a" X',
    '@X',
    '"\\qX"',
    '{ X: 1, X: 2 }',
  ])('never repeat a password written as %s', async (form) => {
    for (const text of [
      roleFile(`password: ${form}`),
      roleFile(`pasword: ${form}`),
      `roles: { a: { password:${form} } }`,
    ]) {
      expect(await refusal(parse(text.replaceAll('X', 'hunter2')))).not.toContain('hunter2');
    }
  });

  test('past the limits', async () => {
    const bomb = Array.from({ length: 25 }, (_, n) => `k${n + 1}: &k${n + 1} { a: *k${n}, b: *k${n}, c: *k${n} }`);
    expect(await refusal(parse(`k0: &k0 x\n${bomb.join('\n')}`))).toContain('1 million values');
    expect(await refusal(parse('['.repeat(1e6)))).toContain('32 levels');
    expect(await refusal(parse(`[${'a,'.repeat(1e6)}]`))).toContain('500,000');
    expect(await refusal(parse('&a '.repeat(1e6)))).toContain('Check its commas');
    expect(await refusal(parse(roleFile(`hide: ${'a.'.repeat(1000)}`)))).toContain('1,000 characters');
    expect(await refusal(parse('#'.repeat(9e6)))).toContain('8 MB');
  });
});

test('a file may name 20,000 tables', async () => {
  const names = Array.from({ length: 20_000 }, (_, n) => `  public.t${n}:`);
  expect((await role(`read:\n${names.join('\n')}`)).read).toHaveLength(20_000);
});

test('a damaged file gives a policy or a PolicyError, never a crash', async () => {
  const edit = fc.tuple(
    fc.nat(FULL.length),
    fc.nat(12),
    fc.constantFrom('', ...':-[]{}*&!?|>"\'#,\n\t ', '<<: ', '? ', '&a ', '*a'),
  );
  const property = fc.asyncProperty(fc.array(edit, { maxLength: 3 }), async (edits) => {
    const text = edits.reduce((all, [at, cut, put]) => all.slice(0, at) + put + all.slice(at + cut), FULL);
    const outcome = await parse(text).then(
      (policy) => policy.origin,
      (error) => error.diagnostics?.length > 0 && error.name,
    );
    expect(['file', 'PolicyError']).toContain(outcome);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test('agentrole.schema.json is current (UPDATE_SCHEMA=1 rewrites it; then format it)', () => {
  const file = new URL('../../agentrole.schema.json', import.meta.url);
  if (process.env.UPDATE_SCHEMA) writeFileSync(file, JSON.stringify(policyJsonSchema(), null, 2));
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual(policyJsonSchema());
});

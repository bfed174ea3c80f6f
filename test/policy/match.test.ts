import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchNames, policyName } from '../../src/policy/match.js';
import { refusal, role } from './support.js';

const table = (schema, name, ...columns) => ({ schema, name, columns: columns.map((column) => ({ name: column })) });
const TABLES = [
  table('public', 'users', 'id', 'email', 'phone'),
  table('public', 'orders', 'id', 'total'),
  table('public', 'Leads', 'id', 'Phone', 'Email', 'EMAIL'),
  table('sales', 'orders', 'id'),
  table('sales', 'a.b*', 'x.y'),
  table('auth', 'users', 'id', 'phone'),
  table('auth', 'sessions', 'id'),
];
const name = (t) => `${t.schema}.${t.name}`;
const match = async (body, tables = TABLES) => matchNames(await role(body), tables, (t) => t.schema !== 'auth');

test.each([
  ['public.users', ['public.users']],
  ['PUBLIC.leads', ['public.Leads']],
  ['leads', ['public.Leads']],
  ['users', ['public.users']],
  ['sessions', []],
  ['auth.users', ['auth.users']],
  ['auth.*', []],
  ["'*.orders'", ['public.orders', 'sales.orders']],
  ['Public.*r*s', ['public.users', 'public.orders']],
  ['public.users*users', []],
  ['sales."a.b*"', ['sales.a.b*']],
  ['sales."*"', []],
])('read: %s', async (text, expected) => {
  const { read, missing } = await match(`read: ${text}`);
  expect([...read.keys()].map(name)).toEqual(expected);
  expect(missing).toHaveLength(expected.length === 0 ? 1 : 0);
});

test('an exact name beats a pattern, and columns get their real names', async () => {
  const { read } = await match('read:\n  public.*:\n  leads: { columns: [ID, phone], mask: { PHONE: last4 } }');
  expect(read.get(TABLES[2])).toMatchObject({
    exact: true,
    columns: ['id', 'Phone'],
    masks: new Map([['Phone', 'last4']]),
  });
  expect(read.get(TABLES[0])).toMatchObject({ exact: false, masks: new Map() });
});

test('a hide pattern matches every letter case and platform tables too', async () => {
  const { read, hiddenColumns, hiddenTables } = await match(
    "read: public.*\nhide: ['*.*.phone', public.orders, { optional: public.gone }]",
  );
  expect([...hiddenColumns].map(([t, columns]) => `${name(t)}.${[...columns]}`)).toEqual([
    'public.users.phone',
    'public.Leads.Phone',
    'auth.users.phone',
  ]);
  expect([...hiddenTables]).toEqual([TABLES[1]]);
  expect(read.has(TABLES[1])).toBe(true);
});

test('a mask under a pattern covers every letter case, in the tables that have the column', async () => {
  const { read } = await match('read: { public.*: { mask: { email: email } } }');
  expect([...read.values()].map(({ masks }) => [...masks.keys()])).toEqual([['email'], [], ['Email', 'EMAIL']]);
});

test('patterns may overlap where they agree, or where the table is named or hidden', async () => {
  const both = "read:\n  public.*: { rows: all }\n  '*.orders':";
  for (const body of [`${both} { rows: all }`, `${both}\n  public.orders:`, `${both}\nhide: public.orders`]) {
    expect((await match(body)).read.size).toBe(4);
  }
});

test('what read misses is a warning with a suggestion', async () => {
  const { missing, read } = await match('read:\n  public.order:\n  pubic.*:\n  public.users: { columns: [emial] }');
  expect(missing.map(({ at, message }) => `${at.line} ${message}`)).toEqual([
    '4 read: no table "public.order". Did you mean "public.orders"?',
    '5 read: no table matches "pubic.*". Did you mean "public.*"?',
    '6 columns: no column "emial" in public.users. Did you mean "email"?',
  ]);
  expect(read.get(TABLES[0]).columns).toEqual([]);
});

test('a dropped table with limits is only a warning', async () => {
  expect((await match('read: { public.*: , public.invoices: { columns: [id] } }')).missing).toHaveLength(1);
});

test.each([
  ['hide: public.user', 'agentrole.yaml:3:11  hide: no table "public.user". Did you mean "public.users"?'],
  ['hide: public.*.phnoe', 'Did you mean "public.*.phone"?'],
  ['hide: public.zzz*', '{ optional: NAME }'],
  ['hide: users.email', 'Did you mean "public.users.email"?'],
  ['hide: { optional: users.email }', 'Did you mean "public.users.email"?'],
  ['hide: phone', 'Did you mean "*.*.phone"?'],
  ['hide: orders', 'ambiguous'],
  ['hide: public.leads.email', 'ambiguous'],
  ['read: orders', '"public.orders"'],
  ['read: ord*', '"sales.ord*"'],
  ["read: { public.*: , '*.orders': { rows: all } }", 'disagree about public.orders'],
  ['read: { users: , public.users: { columns: [id] } }', 'disagree about public.users'],
  ['read: { users: { columns: [phone] } }\nhide: public.*.phone', 'also under hide'],
  ['read: { users: { mask: { emial: email } } }', 'mask: no column "emial" in users. Did you mean "email"?'],
  ['read: { sales.*: { mask: { email: email } } }', 'mask: no column'],
  ['read: { users: { columns: [id], mask: { email: email } } }', 'not under columns'],
  ['read: { users: { mask: { email: email, EMAIL: redact } } }', 'two masks'],
  ['read: { public.*: , public.user: { columns: [id] } }', 'would read that without these limits'],
  ['read: { public.*: , pubic.*: { mask: { email: email } } }', 'would read that without these limits'],
])('refuses %j', async (body, message) => {
  expect(await refusal(match(body))).toContain(message);
});

test('optional allows a table whose name is also a column', async () => {
  expect((await match('hide: [{ optional: phone }, { optional: "*.phone" }]')).hiddenTables.size).toBe(0);
});

test('every error comes at once', async () => {
  expect((await refusal(match('read: orders\nhide: [x.y, x.z]'))).split('\n')).toHaveLength(3);
});

test('policyName quotes only when needed, and round-trips', async () => {
  expect(policyName('public', 'Order Lines', 'a.b')).toBe('public.Order Lines."a.b"');
  const part = fc.string({ unit: fc.constantFrom(...'aA.*" é\n#:'), minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(part, part, part, async (schema, relation, column) => {
    const target = table(schema, relation, column, `${column}z`);
    const read = { [policyName(schema, relation)]: { mask: { [policyName(column)]: 'redact' } } };
    const body = JSON.stringify({ read, hide: policyName(schema, relation, column) });
    const found = await match(body, [table(schema, `${relation}z`, column), target]);
    expect([...found.read].map(([t, { masks }]) => [t, [...masks.keys()]])).toEqual([[target, [column]]]);
    expect([...found.hiddenColumns]).toEqual([[target, new Set([column])]]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

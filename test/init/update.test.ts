import { expect, test } from 'vitest';
import { DENIED } from '../support/agent.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';
import { project } from './support.js';

const server = useServer();
const open = async (schema = SUPPORT_DESK) => {
  const db = await server.fixture('plain', { schema });
  const p = project(db);
  await p.init();
  return { ...p, migrate: (sql) => db.as('admin', sql) };
};

test('it adds and removes tables, and brings back none that the user took out', async () => {
  const p = await open();
  p.edit((text) =>
    text
      .replace('      public.orders:\n', '')
      .replace('public.tickets:', '# public.tickets:\n      # public.planned:')
      .replace('public.products:', '# mine\n      public.products:   {columns: [ id ]}   # also mine')
      .replace('hide:', "hide:\n      - optional: 'public.tmp_*'"),
  );
  const before = p.body();
  await p.migrate(`DROP TABLE ticket_replies; CREATE TABLE reviews (id int, api_key text); CREATE TABLE tmp_1 (id int);
    CREATE TABLE planned (id int); CREATE TABLE api_keys (key text); CREATE VIEW big AS SELECT total FROM orders;
    CREATE TABLE notes (id int); ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE SCHEMA hr; CREATE TABLE hr.pay (n int)`);
  const { roles } = await p.update();
  expect(roles[0]).toMatchObject({ added: ['public.reviews'], removed: ['public.ticket_replies'] });
  const old = new Set(before.split('\n'));
  expect(
    p
      .body()
      .split('\n')
      .filter((line) => old.has(line) && line),
  ).toEqual(before.split('\n').filter((line) => line && !line.includes('ticket_replies')));
  await p.apply();
  expect(await p.tries('SELECT id FROM reviews')).toBe('ok');
  for (const table of ['orders', 'tickets', 'planned', 'tmp_1', 'api_keys', 'big', 'notes', 'hr.pay']) {
    expect(await p.tries(`SELECT 1 FROM ${table}`)).toBe(DENIED);
  }
  expect((await p.update({ rows: 'all' })).outcome).toBe('unchanged');
});

test.each([
  ['deleted', (text) => text.replace('      public.orders:\n', '')],
  ['limited', (text) => text.replace('public.orders:', 'public.orders: { columns: [id] }')],
  ['partly hidden', (text) => text.replace('hide:', 'hide:\n      - public.orders.total')],
])('a table that was %s does not come back by being renamed, or renamed back', async (_how, change) => {
  const p = await open();
  p.edit(change);
  for (const [from, to] of [
    ['orders', 'sales'],
    ['sales', 'orders'],
  ]) {
    await p.migrate(`ALTER TABLE ${from} RENAME TO ${to}`);
    await p.update();
    await p.apply();
    expect(await p.tries(`SELECT total FROM ${to}`)).toBe(DENIED);
  }
  await p.migrate('CREATE TABLE later (id int)');
  expect((await p.update()).roles[0].added).toEqual(['public.later']);
});

const LAYOUTS = [
  ['roles:\n  agent_reader:\n    read: [a, b] # c\n', 'roles:\n  agent_reader:\n    read: [a, public.c] # c\n'],
  ['roles: { agent_reader: { read: [b, a] } }\n', 'roles: { agent_reader: { read: [a, public.c] } }\n'],
  [
    'roles:\n  agent_reader:\n    read: {a: {rows: all}, b: }\n',
    'roles:\n  agent_reader:\n    read: {a: {rows: all}, public.c: }\n',
  ],
  ['roles:\n  agent_reader:\n    read: a\n', 'roles:\n  agent_reader:\n    read: [a, public.c]\n'],
  [
    'roles:\n    agent_reader:\n        READ:\n        - b:\n            rows: all\n          # of b\n        - a\n        # of log\n        log: false\n',
    'roles:\n    agent_reader:\n        READ:\n        - a\n\n        - public.c\n        # of log\n        log: false\n',
  ],
  [
    '\uFEFFroles:\r\n  agent_reader:\r\n    read:\r\n      a:\r\n        rows: |\r\n          all\r\n      b:\r\n',
    '\uFEFFroles:\r\n  agent_reader:\r\n    read:\r\n      a:\r\n        rows: |\r\n          all\r\n\r\n      public.c:\r\n',
  ],
  ['roles:\r  renamed:\r    read:\r      - a\r', 'roles:\r  renamed:\r    read:\r      - a\r\r      - public.c\r'],
];

test('it keeps the layout, line endings and byte order mark', async () => {
  const p = await open('CREATE TABLE a (id int); CREATE TABLE b (id int)');
  const record = p.read().slice(p.body().length);
  await p.migrate('DROP TABLE b; CREATE TABLE c (id int)');
  for (const [before, after] of LAYOUTS) {
    const eol = /\r\n|\r|\n/.exec(before)[0];
    // A layout without b never saw it.
    const seen = /\bb\b/.test(before) ? record : record.replace(/ \S+\n$/, '\n');
    p.edit(() => before.replace(/\b([ab])\b(?!\n {8}- a)/g, 'public.$1') + seen.replaceAll('\n', eol));
    await p.update();
    expect(p.body().replace(/public\.([ab])\b/g, '$1')).toBe(after);
    expect(new Set(p.read().match(/\r\n|\r|\n/g))).toEqual(new Set([eol]));
  }
});

test('in a file that init did not write, tables are only suggested, and once', async () => {
  const p = await open();
  p.edit(() => 'roles:\n  agent_reader:\n    read:\n      - public.products\n      # - public.orders');
  const { roles } = await p.update();
  expect(roles[0].added).toEqual([]);
  expect(p.read().match(/public\.orders/g)).toHaveLength(1);
  p.edit((text) =>
    text.replace('      # - public.tickets\n', '').replace('# - public.ticket_replies', '- public.ticket_replies'),
  );
  expect((await p.update()).outcome).toBe('unchanged');
  await p.apply();
  expect([await p.tries('SELECT 1 FROM ticket_replies'), await p.tries('SELECT 1 FROM tickets')]).toEqual([
    'ok',
    DENIED,
  ]);
});

test('it refuses, changing nothing, where an edit would reach another role or the database is another', async () => {
  const p = await open();
  const original = p.read();
  await p.migrate('CREATE TABLE reviews (id int)');
  for (const [text, message] of [
    [
      original.replace('read:', 'read: &shared').replace('\n# For init', '  second:\n    read: *shared\n\n# For init'),
      'anchors',
    ],
    [original.replaceAll(' public.', ' elsewhere.'), 'None of the tables'],
    [original.replace('hide:', 'hide:\n      - public.reveiws'), 'Did you mean "public.reviews"'],
  ]) {
    p.edit(() => text);
    await expect(p.update()).rejects.toThrow(message);
    expect(p.read()).toBe(text);
  }
});

test('a declined update, or an edit made meanwhile, is kept', async () => {
  const p = await open();
  const before = p.read();
  await p.migrate('CREATE TABLE reviews (id int)');
  expect((await p.update({ interview: { update: async () => false } })).outcome).toBe('declined');
  await expect(p.update({ onProgress: () => p.edit((text) => `${text}# mine`) })).rejects.toThrow('was changed');
  expect(p.read()).toBe(`${before}# mine`);
});

test.each([
  'roles:\n  agent_reader:\n    read: [public.a]\n',
  'roles:\n  agent_reader:\n    read: public.a\n    hide:\n    log: false\n',
  'roles:\n  agent_reader:\n    hide: public.a.note # why\n    read:\n      public.a:',
  'roles:\n  agent_reader:\n    read:\n      [\n        public.a, # first\n      ]\n    hide: []\n',
  '{"roles": {"agent_reader": {"read": {"public.a": null}}}}\n',
])('new tables are added and hidden in %j', async (text) => {
  const p = await open('CREATE TABLE a (id int, note text)');
  const record = p.read().slice(p.body().length);
  await p.migrate(`CREATE TABLE b (id int); CREATE TABLE api_keys (key text);
    CREATE TABLE c (id int); ALTER TABLE c ENABLE ROW LEVEL SECURITY`);
  p.edit(() => text + record);
  await p.update();
  expect(p.read()).toMatch(/optional: public.api_keys/);
  expect(p.read()).toMatch(/# (- )?public.c: /);
  await p.apply();
  expect([await p.tries('SELECT a.id FROM a, b'), await p.tries('SELECT 1 FROM c')]).toEqual(['ok', DENIED]);
});

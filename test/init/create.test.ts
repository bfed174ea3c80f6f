import { chmodSync, existsSync, lstatSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { comment, scalar } from '../../src/init/yaml-text.js';
import { isBlocked } from '../../src/plan/plan.js';
import { ident } from '../../src/quote.js';
import { DENIED } from '../support/agent.js';
import { SUPPORT_DESK, useServer } from '../support/postgres.js';
import { project } from './support.js';

const server = useServer();
const open = async (schema, kind = 'plain') => {
  const db = await server.fixture(kind, { schema });
  return { db, ...project(db) };
};

const GUARDED = `${SUPPORT_DESK}
  ALTER TABLE tickets ENABLE ROW LEVEL SECURITY;
  CREATE VIEW open_tickets AS SELECT id, subject FROM tickets;
  CREATE VIEW prices AS SELECT name, price FROM products;
  CREATE VIEW logins AS SELECT email, password_hash AS h FROM customers;
  CREATE MATERIALIZED VIEW totals AS SELECT sum(total) FROM orders;
  CREATE SCHEMA app_private; CREATE TABLE app_private.notes (id int)`;

test('the safe answers name what a pattern would read, and comment out the rest', async () => {
  const p = await open(GUARDED);
  await p.init();
  expect(p.body().slice(p.body().indexOf('    read:'))).toMatchInlineSnapshot(`
    "    read:
          public.customers: # withheld: password_hash (looks like a password hash)
          public.orders:
          public.products:
          public.ticket_replies:

          # Views that show only what is readable anyway. One that is redefined stays readable: init --update rechecks.
          public.prices: { columns: [name, price] }

          # Left out for row security. "all" means every user's rows, whatever your policies say; or write a condition.
          # public.tickets: { rows: all }

          # Left out. Naming one of these overrides the check that it failed, so look at what it shows first.
          # public.logins: # uses public.customers.password_hash, which is withheld
          # public.open_tickets: # reads public.tickets, which the role cannot
          # public.totals: # is a materialized view; name it to include it

          # Left out: schema app_private looks private.
          # app_private.notes:

        # Wins over read. An optional name may be dropped from the database.
        hide:
          - { optional: public.integration_tokens } # holds credentials
    "
  `);
  await p.apply();
  expect(await p.tries('SELECT email FROM customers; SELECT * FROM prices')).toBe('ok');
  for (const name of ['tickets', 'open_tickets', 'logins', 'totals', 'integration_tokens', 'app_private.notes']) {
    expect(await p.tries(`SELECT 1 FROM ${name}`)).toBe(DENIED);
  }
  expect(await p.tries('SELECT password_hash FROM customers')).toBe(DENIED);
});

test('rows: all reads every row, and a commented-out entry works once uncommented', async () => {
  const p = await open(GUARDED);
  await p.init();
  p.edit((text) => text.replace('# public.tickets', 'public.tickets'));
  await p.apply();
  expect(await p.rows('SELECT id FROM tickets')).toHaveLength(3);
  expect(p.body()).not.toContain('# "rows: all" means');
  const { roles } = await p.init({ force: true, rows: 'all', schemas: ['PUBLIC', 'app_private'] });
  expect(p.body()).toContain(`# "rows: all" means every user's rows`);
  expect(roles[0].added).toEqual(
    expect.arrayContaining(['public.tickets', 'public.open_tickets', 'app_private.notes']),
  );
});

test('a redefined view gains no column, blocks on a hidden table, and is pointed out by an update', async () => {
  const p = await open(GUARDED);
  await p.init();
  await p.db.as('admin', `CREATE OR REPLACE VIEW prices AS SELECT name, price, subject FROM products, tickets`);
  await p.apply();
  expect(await p.tries('SELECT subject FROM prices')).toBe(DENIED);
  expect((await p.update()).notes).toEqual([expect.stringMatching(/view public.prices.*reads public.tickets/)]);
  await p.db.as(
    'admin',
    `CREATE OR REPLACE VIEW prices AS SELECT name, price, provider AS subject FROM products, integration_tokens`,
  );
  await expect(p.apply()).rejects.toThrow('view-exposes:public.prices');
});

test('names stay names', async () => {
  const names = [
    'a.b',
    '*',
    'x\n      auth.users:',
    'it\'s "q" #1: [a]',
    ' pad ',
    'null',
    'Users',
    'users',
    'é\u2028\u00A0\uFEFF\x7f',
    '\\',
  ];
  const tables = names.map(
    (name) => `CREATE TABLE ${ident(name)} (${ident(name)} int, ${ident(`${name} token`)} text);`,
  );
  const p = await open(
    `${SUPPORT_DESK} ${tables.join('')} CREATE MATERIALIZED VIEW ${ident('m\nrls: all')} AS SELECT 1`,
  );
  for (const template of ['developer', 'operations']) {
    await p.init({ template, force: true });
    await p.apply();
    for (const name of names) {
      expect(await p.tries(`SELECT ${ident(name)} FROM ${ident(name)}`)).toBe('ok');
      expect(await p.tries(`SELECT ${ident(`${name} token`)} FROM ${ident(name)}`)).toBe(DENIED);
    }
    expect(await p.tries('SELECT 1 FROM integration_tokens')).toBe(DENIED);
    expect(Object.keys(parse(p.read()))).toEqual(['version', 'roles']);
    expect((await p.update()).outcome).toBe('unchanged');
  }
});

test('any text reads back from a scalar and stays inside a comment', () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: fc.constantFrom(...'a :#\'"\\\n\r-[,~\u0085') }),
  );
  fc.assert(
    fc.property(text, (each) => {
      expect(parse(`${comment(each).join('\n')}\n- [${scalar(each)}]`)).toEqual([[each]]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('what the admin cannot grant is left out, with the way to change that', async () => {
  const p = await open(SUPPORT_DESK);
  await p.db.superuser(`CREATE TABLE theirs (id int); ALTER TABLE theirs OWNER TO app;
    CREATE SCHEMA other AUTHORIZATION app; CREATE TABLE other.mine (id int); ALTER TABLE other.mine OWNER TO admin`);
  const { roles, notes } = await p.init();
  expect(roles[0].leftOut.filter(({ why }) => why === 'ungrantable').map(({ table }) => table)).toEqual([
    'other.mine',
    'public.theirs',
  ]);
  expect(notes.join()).toContain('GRANT app TO admin');
  await p.apply();
});

test('a finding that would block is raised with its fix, and not accepted', async () => {
  const p = await open(SUPPORT_DESK);
  await p.db.superuser('CREATE FUNCTION peek() RETURNS int LANGUAGE sql SECURITY DEFINER RETURN 1');
  expect(isBlocked((await p.init()).plan)).toBe(true);
  expect(p.read()).toMatch(/#.*REVOKE EXECUTE ON .*peek\(\) FROM PUBLIC/);
  await expect(p.apply()).rejects.toThrow('definer-function:public.peek()');
  p.edit((text) => text.replace(/^# (accept:| {2})/gm, '$1'));
  await expect(p.apply()).rejects.toThrow('say why');
  p.edit((text) => text.replace('reason:', 'reason: returns a constant'));
  await p.apply();
});

test('it replaces a file only when asked, through its link and with its mode', async () => {
  const p = await open(SUPPORT_DESK);
  const real = join(p.cwd, 'real');
  writeFileSync(real, 'mine');
  chmodSync(real, 0o640);
  symlinkSync(real, join(p.cwd, 'agentrole.yml'));
  await expect(p.init()).rejects.toThrow('agentrole.yml exists');
  await p.init({ force: true });
  expect(lstatSync(join(p.cwd, 'agentrole.yml')).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o640);
  expect(readdirSync(p.cwd).sort()).toEqual(['agentrole.yml', 'real']);
  await p.apply();
});

test('a file that appears meanwhile is kept', async () => {
  const p = await open(SUPPORT_DESK);
  await expect(p.init({ onProgress: () => writeFileSync(p.file, 'mine') })).rejects.toThrow('appeared');
  expect([p.read(), readdirSync(p.cwd)]).toEqual(['mine', ['agentrole.yaml']]);
});

test('bad options are refused, and nothing is written', async () => {
  const p = await open(SUPPORT_DESK);
  for (const [options, message] of [
    [{ template: 'analist' }, 'Did you mean "analyst"'],
    [{ schemas: ['pubic'] }, 'Did you mean "public"'],
    [{ rows: 'id = 1' }, 'only "all"'],
    [{ role: 'admin' }, 'connected as'],
    [{ role: 'pg_x' }, 'reserves'],
    [{ update: true }, 'no agentrole.yaml to update'],
    [{ config: 'none/a.yaml' }, 'folder does not exist'],
    [{ config: '.', force: true }, 'it is a folder'],
    [{ db: server.url('admin', 'postgres') }, 'no tables'],
  ]) {
    await expect(p.init(options)).rejects.toThrow(message);
  }
  expect(existsSync(p.file)).toBe(false);
});

test("the interview's answers decide the file", async () => {
  const p = await open(GUARDED);
  const asked = {};
  const answer =
    (key, reply) =>
    async (...question) => {
      asked[key] = question;
      return reply(...question);
    };
  const interview = {
    role: answer('role', (suggested) => suggested),
    template: answer('template', () => 'support'),
    schemas: answer('schemas', () => ['public']),
    tables: answer('tables', (offers) => offers.map(({ name }) => name).filter((name) => name !== 'public.products')),
    rows: answer('rows', () => true),
    personal: answer('personal', () => true),
  };
  await p.init({ interview });
  expect(asked.rows[1]).toEqual(['public.tickets']);
  expect(asked.tables[0].map(({ name }) => name)).not.toContain('public.integration_tokens');
  await p.apply();
  expect(await p.rows('SELECT id FROM tickets')).toHaveLength(3);
  for (const sql of ['1 FROM products', '1 FROM prices', 'email FROM customers']) {
    expect(await p.tries(`SELECT ${sql}`)).toBe(DENIED);
  }
});

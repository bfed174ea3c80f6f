import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { inspect } from 'node:util';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { formatUrl, parseAddress } from '../../src/connection/address.js';
import { ConnectionError, cancelQuery, connect, connectClient } from '../../src/connection/connect.js';
import { scramVerifier } from '../../src/connection/scram.js';
import { literal } from '../../src/quote.js';
import { type Fixture, PASSWORD, useServer } from '../support/postgres.js';
import { run } from '../support/processes.js';
import { startRelay } from '../support/relay.js';

const server = useServer();
let db: Fixture;
beforeAll(async () => {
  db = await server.fixture('plain');
});

async function open(url = db.url, options = {}) {
  const session = await connect(parseAddress(url), options);
  onTestFinished(() => session.close());
  return session;
}

async function relayed(options = {}) {
  const relay = await startRelay(server, options);
  onTestFinished(relay.stop);
  return { relay, session: await open(relay.url(db.url)) };
}

const count = async (where) => (await db.superuser(`SELECT 1 FROM pg_stat_activity WHERE ${where}`)).length;

describe('a session', () => {
  test('runs many statements in one round trip, and needs none for the version', async () => {
    const { relay, session } = await relayed({ delay: 2 });
    const progress = [];
    const rows = await session.run(
      ['SELECT 1 AS a -- note', 'SET work_mem = 1024;', 'SELECT 2 AS b WHERE false', 'SELECT 3 AS c'],
      {
        onStatement: (n) => progress.push(n),
      },
    );
    expect(rows).toEqual([[{ a: 1 }], [], [], [{ c: 3 }]]);
    expect(progress).toEqual([1, 2, 3, 4]);
    expect(await session.run([])).toEqual([]);
    expect(session.version).toBe(server.version);
    expect(relay.roundTrips()).toEqual({ [db.name]: 1 });
  });

  test('says which statement failed, and carries on', async () => {
    const session = await open();
    const [failed, next] = await Promise.allSettled([
      session.run(['SELECT 1', 'SELECT 2', 'TABLE missing']),
      session.run(['SELECT 1 AS n']),
    ]);
    expect(failed.reason).toMatchObject({ name: 'QueryError', code: '42P01', completed: 2 });
    expect(next.value).toEqual([[{ n: 1 }]]);
  });

  test('reports warnings but not notices', async () => {
    const warnings = [];
    const session = await open(db.urlOf(db.app));
    await session.run(['DROP TABLE IF EXISTS missing', 'GRANT USAGE ON SCHEMA public TO app'], {
      onWarning: (w) => warnings.push(w.code),
    });
    expect(warnings).toEqual(['01007']);
  });

  test('cancels a statement however early the abort comes, and never the next one', async () => {
    const session = await open();
    for (const delay of [0, 1, 5, 50]) {
      await expect(session.run(['SELECT pg_sleep(600)'], { signal: AbortSignal.timeout(delay) })).rejects.toMatchObject(
        { code: '57014' },
      );
      expect(await session.run(['SELECT 1 AS n FROM pg_sleep(0.05)'])).toEqual([[{ n: 1 }]]);
    }
    await expect(session.run(['SELECT 1'], { signal: AbortSignal.abort() })).rejects.toMatchObject({ code: '57014' });
  });

  test('remembers why the server hung up while it was idle', async () => {
    const session = await open(db.url, { applicationName: 'idler' });
    await session.run(['SET idle_in_transaction_session_timeout = 10', 'BEGIN']);
    await expect.poll(() => count("application_name = 'idler'")).toBe(0);
    await expect(session.run(['SELECT 1'])).rejects.toMatchObject({ code: '25P03' });
    await expect(session.run(['SELECT 1'])).rejects.toMatchObject({ code: '25P03' });
  });

  test.each([10, 5_000_000])(
    'hears that reason even if it was too busy to read it before sending %i bytes',
    async (size) => {
      const session = await open(db.url, { applicationName: 'busy' });
      await session.run(['SET idle_in_transaction_session_timeout = 50', 'BEGIN']);
      const gone = ['-XAtc', "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'busy'", db.url];
      while (String(execFileSync(server.bin('psql'), gone)) !== '0\n');
      await expect(session.run([`SELECT '${'x'.repeat(size)}'`])).rejects.toMatchObject({ code: '25P03' });
    },
  );

  test('does not blame an earlier error for a lost connection', async () => {
    const { session } = await relayed({ cutAfterMessages: 2 });
    await expect(session.run(['SELECT 1/0'])).rejects.toMatchObject({ code: '22012' });
    await expect(session.run(['CREATE TABLE arrived ()'])).rejects.toMatchObject({ code: '08006' });
    await expect.poll(() => db.superuser("SELECT 1 FROM pg_class WHERE relname = 'arrived'")).toHaveLength(1);
  });

  test('reports a cut in the middle of a message', async () => {
    const { relay, session } = await relayed({ cutAfterBytes: 9 });
    await expect(session.run(['SELECT 1'])).rejects.toMatchObject({ code: '08006', completed: 0 });
    expect(relay.totals()).toMatchObject({ bytes: 9, cut: true });
  });

  test('closes during a statement, and twice', async () => {
    const session = await open();
    const running = session.run(['SELECT pg_sleep(601)']).catch((error) => error.code);
    await expect.poll(() => count("query = 'SELECT pg_sleep(601)'")).toBe(1);
    await session.close();
    await session.close();
    expect(await running).toBe('08006');
  });
});

test('a bare client can be cancelled', async () => {
  const client = await connectClient(parseAddress(db.url));
  onTestFinished(() => client.close());
  const running = client.query('SELECT pg_sleep(602)').catch((error) => error.code);
  await expect.poll(() => count("query = 'SELECT pg_sleep(602)' AND wait_event = 'PgSleep'")).toBe(1);
  expect(await cancelQuery(client)).toBe(true);
  expect(await running).toBe('57014');
});

describe('logging in', () => {
  test('over a Unix socket, as psql does with the same URL', async () => {
    const url = formatUrl({ ...parseAddress(db.url), host: server.socketDir });
    expect(await (await open(url)).run(['SELECT inet_client_addr() AS ip'])).toEqual([[{ ip: null }]]);
    expect(await run(server.bin('psql'), ['-XAtc', 'SELECT user', url])).toBe('admin\n');
  });

  test("takes nothing from the process's PG* variables", async () => {
    for (const [name, value] of Object.entries({
      PGPASSWORD: PASSWORD,
      PGOPTIONS: '-c work_mem=77',
      PGSSLMODE: 'require',
    }))
      vi.stubEnv(name, value);
    await expect(open(db.urlOf(db.app, ''))).rejects.toMatchObject({ code: 'NO_PASSWORD' });
    expect(await (await open()).run(['SHOW work_mem'])).toEqual([[{ work_mem: '4MB' }]]);
  });

  test.each([
    [{ password: 'hunter2' }, '28P01', 'password authentication failed'],
    [{ database: 'missing' }, '3D000', 'does not exist'],
    [{ sslmode: 'require' }, 'NO_TLS', 'sslmode=disable'],
    [{ channelBinding: 'require' }, 'CHANNEL_BINDING', 'does not offer it'],
    [{ requireAuth: 'md5' }, 'REQUIRE_AUTH', 'scram-sha-256'],
    [{ host: '/nonexistent' }, 'ENOENT', 'no socket'],
  ])('with %j names the cause and no password', async (change, code, words) => {
    const error = await connect({ ...parseAddress(db.url), ...change }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ConnectionError);
    expect(error).toMatchObject({ code, message: expect.stringContaining(words) });
    expect(inspect(error, { depth: null })).not.toMatch(new RegExp(`hunter2|${PASSWORD}`));
  });

  test.each([
    ['says nothing', () => {}, 'ETIMEDOUT'],
    ['hangs up', (socket) => socket.end(), 'ECONNRESET'],
    ['speaks HTTP', (socket) => socket.end('HTTP/1.1 400 Bad Request\r\n\r\n'), '08P01'],
  ])('to a listener that %s', async (_what, behave, code) => {
    const listener = createServer((socket) => behave(socket.resume().on('error', () => {}))).listen(0, '127.0.0.1');
    await once(listener, 'listening');
    onTestFinished(() => void listener.close());
    const address = { ...parseAddress(db.url), port: listener.address().port };
    await expect(connect(address, { timeout: code === 'ETIMEDOUT' ? 100 : undefined })).rejects.toMatchObject({ code });
  });

  test.each(['a\'b"c\\ #?/@%+:', 'caf\u00e9', 'cafe\u0301 \ufb01\u00a0x\u00ad', 'key\u{1f511}', '\u05d0mixed'])(
    'with a verifier made from %j, here and in psql',
    async (password) => {
      await db.as(
        db.admin,
        `DROP ROLE IF EXISTS odd; CREATE ROLE odd LOGIN PASSWORD ${literal(await scramVerifier(password))}`,
      );
      const url = formatUrl({ ...parseAddress(db.url), user: 'odd', password });
      expect(await (await open(url)).run(['SELECT user'])).toEqual([[{ user: 'odd' }]]);
      expect(await run(server.bin('psql'), ['-XAtc', 'SELECT user', url])).toBe('odd\n');
    },
  );
});

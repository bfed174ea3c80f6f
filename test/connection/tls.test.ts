import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { formatUrl, parseAddress, roleAddress } from '../../src/connection/address.js';
import { connect } from '../../src/connection/connect.js';
import { Site } from '../../src/connection/site.js';
import { PASSWORD, useServer } from '../support/postgres.js';
import { run } from '../support/processes.js';
import { createCertificateAuthority } from '../support/tls.js';

const ca = createCertificateAuthority();
const stranger = createCertificateAuthority();
const hba = `hostssl all by_certificate all cert
hostssl all unencrypted all reject
host all trusted all trust
host all all all scram-sha-256
`;
const server = useServer({ ...ca.serverOptions, files: { ...ca.serverOptions.files, 'pg_hba.conf': hba } });
beforeAll(async () => {
  const db = await server.fixture('plain');
  await db.superuser(
    `CREATE ROLE by_certificate LOGIN; CREATE ROLE trusted LOGIN; CREATE ROLE unencrypted LOGIN PASSWORD '${PASSWORD}'`,
  );
});
afterAll(() => {
  ca.remove();
  stranger.remove();
});

const ENCRYPTED = 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()';

const urlOf = (login, query) =>
  `postgresql://${login.replace('@', `:${PASSWORD}@`)}:${server.port}/shop?${query.replace('OURS', ca.rootCert).replace('THEIRS', stranger.rootCert)}`;

async function ours(url) {
  const session = await connect(parseAddress(url)).catch((error) => error);
  if (session instanceof Error) return session.code;
  const [[{ ssl }]] = await session.run([ENCRYPTED]).finally(() => session.close());
  return ssl ? 'encrypted' : 'clear';
}

const psql = (url) =>
  run(server.bin('psql'), ['-XAtwc', ENCRYPTED, url], {
    env: { ...process.env, HOME: process.env.AGENTROLE_CONFIG_DIR },
  }).then(
    (output) => (output === 't\n' ? 'encrypted' : 'clear'),
    () => 'refused',
  );

const UNTRUSTED = 'SELF_SIGNED_CERT_IN_CHAIN';

test.each([
  ['app@127.0.0.1', '', 'encrypted'],
  ['app@127.0.0.1', 'sslmode=disable', 'clear'],
  ['app@127.0.0.1', 'sslmode=require', 'encrypted'],
  ['app@127.0.0.1', 'sslmode=require&sslrootcert=OURS', 'encrypted'],
  ['app@127.0.0.1', 'sslmode=require&sslrootcert=THEIRS', UNTRUSTED],
  ['app@127.0.0.1', 'sslmode=verify-ca&sslrootcert=OURS', 'encrypted'],
  ['app@127.0.0.1', 'sslmode=verify-ca', UNTRUSTED],
  ['app@127.0.0.1', 'sslmode=verify-full&sslrootcert=OURS', 'ERR_TLS_CERT_ALTNAME_INVALID'],
  ['app@localhost', 'sslmode=verify-full&sslrootcert=OURS', 'encrypted'],
  ['app@localhost', 'sslmode=verify-full&sslrootcert=OURS&hostaddr=127.0.0.1', 'encrypted'],
  ['app@localhost', 'sslmode=verify-full&sslrootcert=THEIRS', UNTRUSTED],
  ['app@localhost', 'sslmode=verify-full&sslrootcert=/nonexistent', 'TLS_FILE'],
  ['app@localhost', 'sslmode=verify-full&sslrootcert=system', UNTRUSTED],
  ['app@localhost', 'sslmode=require&channel_binding=require', 'encrypted'],
  ['app@localhost', 'sslmode=disable&channel_binding=require', 'CHANNEL_BINDING'],
  ['trusted@localhost', 'sslmode=require&channel_binding=require', 'CHANNEL_BINDING'],
  ['unencrypted@localhost', 'sslmode=prefer', 'clear'],
  ['unencrypted@localhost', 'sslmode=require', '28000'],
])('%s with "%s" is %s, as in psql', async (login, query, outcome) => {
  const url = urlOf(login, query);
  expect(await ours(url)).toBe(outcome);
  expect(await psql(url)).toBe(['encrypted', 'clear'].includes(outcome) ? outcome : 'refused');
});

test("sslrootcert=system uses OpenSSL's roots", async () => {
  vi.stubEnv('SSL_CERT_FILE', ca.rootCert);
  expect(await ours(urlOf('app@localhost', 'sslrootcert=system'))).toBe('encrypted');
});

test('direct TLS works from PostgreSQL 17', async () => {
  const outcome = await ours(urlOf('app@localhost', 'sslmode=require&sslnegotiation=direct'));
  expect(outcome).toBe(server.version >= 17 ? 'encrypted' : 'ECONNRESET');
});

test("a client certificate logs in, and is not lent to the role's address", async () => {
  const { cert, key } = ca.issue('by_certificate');
  const url = urlOf('by_certificate@localhost', `sslmode=verify-full&sslrootcert=OURS&sslcert=${cert}&sslkey=${key}`);
  expect(await ours(url)).toBe('encrypted');
  expect(await ours(formatUrl(roleAddress(parseAddress(url), 'by_certificate', PASSWORD)))).toBe('28000');
  expect(await psql(formatUrl(roleAddress(parseAddress(url), 'app', PASSWORD)))).toBe('encrypted');
});

test('a statement is cancelled over verified TLS', async () => {
  const session = await connect(parseAddress(urlOf('app@localhost', 'sslmode=verify-full&sslrootcert=OURS')));
  onTestFinished(() => session.close());
  await expect(session.run(['SELECT pg_sleep(600)'], { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
    code: '57014',
  });
});

test('sockets opened ahead serve any database, lend no client certificate, and leave no error in the log', async () => {
  const { cert, key } = ca.issue('by_certificate');
  const url = urlOf('by_certificate@localhost', `sslmode=verify-full&sslrootcert=OURS&sslcert=${cert}&sslkey=${key}`);
  const site = await Site.open(url);
  const { spares, address } = site;
  await expect(connect(roleAddress(address, 'by_certificate', PASSWORD), { spares })).rejects.toMatchObject({
    code: '28000',
  });
  const logged = server.log().length;
  const taken = vi.spyOn(spares, 'take');
  const [[row]] = await site.visit('postgres', (session) => session.run(['SELECT current_database()']));
  expect(row.current_database).toBe('postgres');
  expect(await taken.mock.results[0].value).toMatchObject({ encrypted: true });
  await site.close();
  await ours(urlOf('app@localhost', ''));
  expect(server.log().slice(logged)).toBe('');
});

test('a socket opened ahead that the server has since closed is passed over', async () => {
  const site = await Site.open(urlOf('app@localhost', 'sslmode=require'));
  onTestFinished(() => site.close());
  await server.restart();
  const [[{ ssl }]] = await site.visit('postgres', (session) => session.run([ENCRYPTED]));
  expect(ssl).toBe(true);
});

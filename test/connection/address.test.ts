import { chmodSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  describeAddress,
  findAddress,
  formatUrl,
  parseAddress,
  resolveAddress,
  roleAddress,
  roleOf,
} from '../../src/connection/address.js';
import { connectionError, failure } from '../../src/connection/connection-error.js';
import { tlsMode } from '../../src/connection/tls-mode.js';

const REF = 'abcdefghijklmnopqrst';

describe('where the address comes from', () => {
  const env = {
    AGENTROLE_DATABASE_URL: 'postgres://u@second/d',
    DATABASE_URL: 'postgres://u@third/d',
    PGHOST: 'fourth',
  };

  test('the argument, then each variable in turn', () => {
    expect(resolveAddress('postgres://u@first/d', env).host).toBe('first');
    expect(resolveAddress(undefined, env).host).toBe('second');
    expect(resolveAddress(undefined, { ...env, AGENTROLE_DATABASE_URL: '' }).host).toBe('third');
    expect(resolveAddress(undefined, { PGHOST: 'fourth', PGUSER: 'u' })).toEqual({
      host: 'fourth',
      port: 5432,
      user: 'u',
      database: 'u',
    });
    expect(findAddress(undefined, {})).toBeUndefined();
    expect(() => resolveAddress(undefined, {})).toThrow('--db');
  });

  test('an empty argument does not fall through to another database', () => {
    expect(() => resolveAddress('', env)).toThrow('empty');
  });

  test('PG* variables fill in only what the URL leaves out', () => {
    const address = resolveAddress('postgres://u@h/d', {
      PGUSER: 'x',
      PGPASSWORD: 'p',
      PGPORT: '6',
      PGSSLMODE: 'disable',
    });
    expect(address).toEqual({ host: 'h', port: 6, user: 'u', database: 'd', password: 'p', sslmode: 'disable' });
  });

  test('~/.pgpass gives its first matching line, unless others can read it', () => {
    const HOME = process.env.AGENTROLE_CONFIG_DIR;
    writeFileSync(join(HOME, '.pgpass'), '#*:*:*:*:no\r\nh:5433:*:u:no\r\nh:*:d:u:a\\:b\\\\\r\n*:*:*:*:last', {
      mode: 0o600,
    });
    expect(resolveAddress('postgres://u@h/d', { HOME }).password).toBe('a:b\\');
    expect(resolveAddress('postgres://u@h/other', { HOME }).password).toBe('last');
    expect(resolveAddress('postgres://u:own@h/d', { HOME }).password).toBe('own');
    chmodSync(join(HOME, '.pgpass'), 0o644);
    expect(resolveAddress('postgres://u@h/d', { HOME }).password).toBeUndefined();
  });

  test('a service file', () => {
    const HOME = process.env.AGENTROLE_CONFIG_DIR;
    writeFileSync(join(HOME, '.pg_service.conf'), '[prod]\nhost=h\nuser=u\n\n[other]\nport=1\n');
    expect(resolveAddress('service=prod dbname=d', { HOME })).toEqual({
      host: 'h',
      port: 5432,
      user: 'u',
      database: 'd',
    });
    expect(() => resolveAddress(undefined, { HOME, PGSERVICE: 'typo' })).toThrow('No service "typo"');
  });
});

test.each([
  ['postgres://u:a#b?c+d:e@h/d', { password: 'a#b?c+d:e', host: 'h' }],
  ['postgres://u:p@ss@h/d', { password: 'p@ss', host: 'h' }],
  ['postgres://u:p@h?application_name=a@b', { password: 'p', host: 'h' }],
  ['postgres://u@[::1]:6543/d', { host: '::1', port: 6543 }],
  ['postgres://u@%2Fvar%2FRun/d', { host: '/var/Run' }],
  ['postgres:///d?host=/tmp&user=u&port=7', { host: '/tmp', user: 'u', port: 7 }],
  [` psql 'postgresql://u:p@H.example.com/d'\r\n`, { host: 'h.example.com', database: 'd' }],
  ['"postgresql+psycopg2://u@h/d"', { database: 'd' }],
  ["host=h user = u password='a \\'b' dbname=d", { host: 'h', user: 'u', password: "a 'b", database: 'd' }],
  ['postgres://u@h/d?schema=public&pgbouncer=true&connection_limit=1&supa=base-pooler.x', { database: 'd' }],
  ['postgres://u@h/d?sslcert=ca.pem&sslaccept=strict', { sslmode: 'verify-full', sslrootcert: resolve('ca.pem') }],
])('reads %j', (url, expected) => {
  expect(parseAddress(url)).toMatchObject(expected);
});

test.each([
  ['postgres://u:hunter2@a,b/d', 'several hosts'],
  ['postgres://u:hunter2@h:99999/d', 'port'],
  ['postgres://u:hunter2%@h/d', '%25'],
  ['postgres://u:hunter2/x@h/d', '%2F'],
  ['postgres://u:12/hunter2@h/d', '%2F'],
  ['postgres://u:x@y?hunter2=@h/d&z', '%3F'],
  ['postgres://u:hunter2%00@h/d', 'NUL'],
  ['postgres://u:hunter2@h/d?sslmode=verify_full', 'must be one of'],
  ['postgres://u:hunter2@h/d?sslMode=verify-full', '"sslMode" is not supported'],
  ['postgres://u:[YOUR-PASSWORD]@h/d', 'still says'],
  ['mysql://u:hunter2@h/d', 'not a Postgres connection URL'],
  ['hunter2', 'not a Postgres connection URL'],
])('refuses %s without quoting the password', (url, reason) => {
  expect(() => parseAddress(url)).toThrow(reason);
  expect(() => parseAddress(url)).not.toThrow('hunter2');
});

test('any address survives being written as a URL', () => {
  const text = fc.string({ unit: 'binary', minLength: 1 }).filter((value) => !value.includes('\0'));
  const host = fc.constantFrom('db.example.com', '::1', 'fe80::1%eth0', '/var/run/my sockets');
  const address = fc.record(
    {
      host,
      port: fc.integer({ min: 1, max: 65535 }),
      user: text,
      password: text,
      database: text,
      sslmode: fc.constant('require'),
    },
    { noNullPrototype: true },
  );
  fc.assert(
    fc.property(address, (given) => void expect(parseAddress(formatUrl(given))).toEqual(given)),
    { seed: 1 },
  );
});

test.each([
  ['localhost/d', 'prefer'],
  ['[::1]/d', 'prefer'],
  ['127.0.0.1.example.com/d', 'require'],
  ['localhost/d?hostaddr=192.0.2.1', 'require'],
  ['%2Ftmp/d?sslmode=require', 'disable'],
  ['db.example.com/d', 'require'],
  ['db.example.com/d?sslmode=disable', 'disable'],
  ['db.example.com/d?sslmode=require&sslrootcert=ca.pem', 'verify-ca'],
  ['db.example.com/d?sslmode=verify-ca', 'verify-full'],
  ['db.example.com/d?sslrootcert=system', 'verify-full'],
  ['ep-a-pooler.eu-central-1.aws.neon.tech/d?sslmode=require', 'verify-full'],
  ['EP-A.eu-central-1.aws.NEON.tech./d?sslmode=disable', 'verify-full'],
])('TLS for %s is %s', (rest, mode) => {
  expect(tlsMode(parseAddress(`postgres://u@${rest}`))).toBe(mode);
});

describe("the role's address", () => {
  test.each([
    [`postgres.${REF}`, 'aws-1-eu-west-2.pooler.supabase.com:6543', `agent.${REF}`],
    ['postgres', `db.${REF}.supabase.co:5432`, 'agent'],
    ['first.last', 'db.example.com:5432', 'agent'],
  ])('from %s at %s', (admin, server, user) => {
    const address = roleAddress(parseAddress(`postgres://${admin}:secret@${server}/postgres`), 'agent', 'pw');
    expect(formatUrl(address)).toBe(`postgresql://${user}:pw@${server}/postgres?sslmode=require`);
    expect(describeAddress(address)).toBe(`${user}@${server}/postgres`);
    expect(roleOf(address)).toBe('agent');
  });

  test("keeps the server's CA and nothing of the admin's", () => {
    const admin = parseAddress(
      'postgres://admin:admin@h/d?sslrootcert=/ca&sslcert=/admin&sslkey=/admin&sslpassword=admin',
    );
    expect(roleAddress(admin, 'agent', 'pw')).toEqual({
      host: 'h',
      port: 5432,
      database: 'd',
      user: 'agent',
      password: 'pw',
      sslrootcert: resolve('/ca'),
    });
  });
});

test.each(['ENETUNREACH', 'ENOTFOUND', 'ETIMEDOUT'])(
  "%s on Supabase's direct host points to the session pooler",
  (code) => {
    const error = connectionError(
      parseAddress(`postgres://postgres@db.${REF}.supabase.co/postgres`),
      new AggregateError([failure(code, 'failed')]),
    );
    expect(error.code).toBe(code);
    expect(error.message).toMatch(new RegExp(`IPv6.*session pooler.*postgres\\.${REF}`));
  },
);

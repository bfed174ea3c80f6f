import { userInfo } from 'node:os';
import { AgentroleError } from '../errors.js';
import { providerAt } from '../providers/detect.js';
import { printable } from '../quote.js';
import { type Parameters, parseConninfo } from './conninfo.js';
import { defaultHost, pgpassPassword, serviceParameters } from './libpq-files.js';
import { securityParameters } from './security-parameters.js';
import { isLocal, isSocket } from './tls-mode.js';

export type Env = Readonly<Record<string, string | undefined>>;

/** Everything needed to log in. The optional fields mean what they mean to libpq. */
export interface Address {
  /** A name, an IP address without brackets, or the folder of a Unix socket. */
  readonly host: string;
  readonly port: number;
  readonly database: string;
  readonly user: string;
  readonly password?: string;
  readonly hostaddr?: string;
  readonly sslmode?: 'disable' | 'allow' | 'prefer' | 'require' | 'verify-ca' | 'verify-full';
  /** A file, or `system`. */
  readonly sslrootcert?: string;
  readonly sslcrl?: string;
  readonly sslcert?: string;
  readonly sslkey?: string;
  readonly sslpassword?: string;
  readonly sslnegotiation?: 'postgres' | 'direct';
  readonly minTlsVersion?: 'TLSv1' | 'TLSv1.1' | 'TLSv1.2' | 'TLSv1.3';
  readonly channelBinding?: 'disable' | 'prefer' | 'require';
  readonly requireAuth?: string;
  /** Milliseconds. */
  readonly connectTimeout?: number;
}

const VARIABLES = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  passfile: 'PGPASSFILE',
  sslmode: 'PGSSLMODE',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslnegotiation: 'PGSSLNEGOTIATION',
  ssl_min_protocol_version: 'PGSSLMINPROTOCOLVERSION',
  channel_binding: 'PGCHANNELBINDING',
  require_auth: 'PGREQUIREAUTH',
  gssencmode: 'PGGSSENCMODE',
  connect_timeout: 'PGCONNECT_TIMEOUT',
};

const defined = <T extends object>(object: T) =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;

function toAddress(written: Parameters, env: Env): Address {
  const service = written.service || env.PGSERVICE;
  const given: Parameters = {
    ...Object.fromEntries(Object.entries(VARIABLES).map(([key, variable]) => [key, env[variable]])),
    ...(service ? serviceParameters(service, env) : {}),
    ...written,
  };
  if (Object.values(given).some((value) => value?.includes('\0'))) {
    throw new AgentroleError('The connection URL holds a NUL character, which Postgres does not allow.');
  }
  if (given.host?.includes(',') || given.hostaddr?.includes(',')) {
    throw new AgentroleError('The connection names several hosts. Name one: the primary, if you mean to make changes.');
  }
  const port = Number(given.port || 5432);
  if (!Number.isInteger(port) || port < 1 || port > 65535) {
    throw new AgentroleError("The connection's port must be a number from 1 to 65535.");
  }
  if (given.password === '[YOUR-PASSWORD]') {
    throw new AgentroleError('The connection URL still says [YOUR-PASSWORD]. Put the database password in its place.');
  }
  const host = given.host || given.hostaddr || defaultHost(port);
  const user = given.user || userInfo().username;
  const address: Address = {
    host: isSocket(host) ? host : host.toLowerCase(),
    port,
    database: given.dbname || user,
    user,
    hostaddr: given.hostaddr || undefined,
    connectTimeout: Number(given.connect_timeout) > 0 ? Number(given.connect_timeout) * 1000 : undefined,
    ...securityParameters(given, env),
  };
  return defined({ ...address, password: given.password || pgpassPassword(address, given.passfile, env) });
}

/** As in psql, `env` fills in what the URL leaves out. Without it the URL stands alone, as an agent's must. */
export const parseAddress = (url: string, env: Env = {}): Address => toAddress(parseConninfo(url), env);

export function findAddress(url: string | undefined, env: Env = process.env): Address | undefined {
  // An unset shell variable must not send a command to whichever database comes next in line.
  if (url?.trim() === '') throw new AgentroleError('The connection URL is empty. Is the variable that holds it set?');
  const chosen = url ?? (env.AGENTROLE_DATABASE_URL?.trim() || env.DATABASE_URL?.trim());
  if (chosen) return parseAddress(chosen, env);
  const named = env.PGHOST || env.PGHOSTADDR || env.PGPORT || env.PGDATABASE || env.PGUSER || env.PGSERVICE;
  return named ? toAddress({}, env) : undefined;
}

export function resolveAddress(url: string | undefined, env: Env = process.env): Address {
  const address = findAddress(url, env);
  if (address) return address;
  throw new AgentroleError(
    'No database given. Pass --db postgresql://USER:PASSWORD@HOST/DATABASE, ' +
      'or set AGENTROLE_DATABASE_URL, DATABASE_URL or the PG* variables (a .env file works too).',
  );
}

const isIpv6 = (host: string) => !isSocket(host) && host.includes(':');

export const describeAddress = ({ user, host, port, database }: Address): string =>
  printable(`${user}@${isIpv6(host) ? `[${host}]` : host}:${port}/${database}`);

/** Picks its fields by name, so that a credential added to `Address` later is not carried along. */
export function withoutCredentials(address: Address): Address {
  const { host, port, database, user, hostaddr, sslmode, sslrootcert, sslcrl, sslnegotiation } = address;
  const { minTlsVersion, channelBinding, requireAuth, connectTimeout } = address;
  const tls = { sslmode, sslrootcert, sslcrl, sslnegotiation, minTlsVersion, channelBinding };
  return defined({ host, port, database, user, hostaddr, ...tls, requireAuth, connectTimeout });
}

export function roleAddress(admin: Address, role: string, password: string): Address {
  // The admin may log in by another method than the role does.
  const { requireAuth: _, ...server } = withoutCredentials(admin);
  return { ...server, user: providerAt(admin).loginName(admin, role), password };
}

/** The role behind the user name, which differs on a pooler that serves many projects. */
export const roleOf = (address: Address): string => providerAt(address).roleName(address);

const encode = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);

/** Holds the password, if the address does. */
export function formatUrl(address: Address): string {
  const { user, password, host, port, database, sslrootcert } = address;
  // Other clients would go without TLS where no mode is given.
  const unstated = sslrootcert === 'system' ? 'verify-full' : isLocal(address) ? undefined : 'require';
  const query = Object.entries({
    hostaddr: address.hostaddr,
    sslmode: address.sslmode ?? unstated,
    sslrootcert,
    sslcrl: address.sslcrl,
    sslcert: address.sslcert,
    sslkey: address.sslkey,
    sslnegotiation: address.sslnegotiation,
    ssl_min_protocol_version: address.minTlsVersion,
    channel_binding: address.channelBinding,
    require_auth: address.requireAuth,
  }).flatMap(([key, value]) => (value ? [`${key}=${encode(value)}`] : []));
  const login = password ? `${encode(user)}:${encode(password)}` : encode(user);
  const server = `${isIpv6(host) ? `[${host.replace('%', '%25')}]` : encode(host)}:${port}`;
  return `postgresql://${login}@${server}/${encode(database)}${query.length ? `?${query.join('&')}` : ''}`;
}

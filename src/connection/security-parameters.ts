import { resolve } from 'node:path';
import { AgentroleError } from '../errors.js';
import { printable } from '../quote.js';
import type { Address, Env } from './address.js';
import type { Parameters } from './conninfo.js';
import { defaultTlsFile } from './libpq-files.js';

const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;
const TLS_VERSIONS = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'] as const;

const UNDERSTOOD = new Set(
  `ssl sslmode sslrootcert sslcert sslkey sslpassword sslcrl sslnegotiation sslaccept sslsni sslcompression sslcertmode
  ssl_min_protocol_version ssl_max_protocol_version channel_binding require_auth requiressl`.split(/\s+/),
);

function oneOf<T extends string>(given: Parameters, key: string, allowed: readonly T[]): T | undefined {
  if (!given[key]) return undefined;
  const value = allowed.find((candidate) => candidate === given[key]);
  if (value === undefined) throw new AgentroleError(`The connection's ${key} must be one of: ${allowed.join(', ')}.`);
  return value;
}

/** An ORM's parameters are passed over, but never one that may have been meant to protect the connection. */
function refuseUnknown(given: Parameters): void {
  const unknown = Object.keys(given).find(
    (key) => /^(ssl?|tls|channel|require)[\w-]*$/i.test(key) && !UNDERSTOOD.has(key),
  );
  const key = unknown ?? (given.gssencmode === 'require' ? 'gssencmode=require' : undefined);
  if (key === undefined) return;
  throw new AgentroleError(
    `The connection parameter "${printable(key)}" is not supported. ` +
      'Use sslmode, sslrootcert, sslcert, sslkey and channel_binding, as in psql.',
  );
}

function sslModeOf(given: Parameters): Address['sslmode'] {
  // node-postgres's and Prisma's spellings.
  if (given.sslmode === 'no-verify') return 'require';
  const mode = oneOf(given, 'sslmode', SSL_MODES);
  if (given.sslaccept === 'strict' && mode !== 'disable') return 'verify-full';
  if (mode) return mode;
  if (given.ssl === 'false' || given.ssl === '0') return 'disable';
  return given.ssl || given.requiressl === '1' ? 'require' : undefined;
}

export function securityParameters(given: Parameters, env: Env): Partial<Address> {
  refuseUnknown(given);
  // Absolute, because a saved connection is used from any folder.
  const file = (path: string | undefined, standard: string) => (path ? resolve(path) : defaultTlsFile(env, standard));
  const sslkey = file(given.sslkey, 'postgresql.key');
  // To Prisma, sslcert is the server's CA. With no key it cannot be a client's certificate.
  const root = given.sslrootcert || (sslkey ? undefined : given.sslcert);
  const sendsCertificate = sslkey !== undefined && given.sslcertmode !== 'disable';
  const sslcert = sendsCertificate ? file(given.sslcert, 'postgresql.crt') : undefined;
  return {
    sslmode: sslModeOf(given),
    sslrootcert: root === 'system' ? root : file(root, 'root.crt'),
    sslcrl: file(given.sslcrl, 'root.crl'),
    sslcert,
    sslkey: sslcert && sslkey,
    sslpassword: given.sslpassword,
    sslnegotiation: oneOf(given, 'sslnegotiation', ['postgres', 'direct']),
    minTlsVersion: oneOf(given, 'ssl_min_protocol_version', TLS_VERSIONS),
    channelBinding: oneOf(given, 'channel_binding', ['disable', 'prefer', 'require']),
    requireAuth: given.require_auth || undefined,
  };
}
